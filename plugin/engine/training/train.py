"""From shards and bounds to a model, whichever the method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain

import numpy as np
import torch

from ...core.chips import Bounds
from ...core.enums import NETWORK_METHODS, Method
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.protocol import (
    Checkpoints,
    ClassAreas,
    Settings,
    TrainingData,
    TrainingRecord,
    TrainingSummary,
)
from ...core.reporting import Reporter
from ...core.shards import Shard
from ..device import Device, plain_cpu
from ..imagery.radiometry import learn_radiometry
from ..models.model import Model, new_network
from ..models.patch_network import PatchNetwork
from ..models.texture import TextureMachine
from ..models.unet import UNet
from ..proportions.samples import CountedBags
from .checkpoint import Checkpoint
from .dataset import Dataset, Survey
from .linear import fit_linear
from .published import fit_published
from .unet.loop import fit_unet


def device_for(method: Method, device: Device) -> Device:
    """Only the networks gain from a GPU or from 16 bits."""
    return device if method in NETWORK_METHODS else plain_cpu()


def train(
    shards: Sequence[Shard],
    bounds: Bounds,
    classes: list[str],
    settings: Settings,
    device: Device,
    reporter: Reporter,
    start: Model | None = None,
    checkpoints: tuple[str, float] = ("", 0),
) -> tuple[Model, TrainingRecord]:
    """Learn a model, or carry on from `start`, whose classes, method and scaling it then keeps.

    `checkpoints` are a folder and the seconds between them.
    """
    torch.manual_seed(settings.seed)
    survey = Survey(shards, len(classes))
    scenes, blocks = list(survey.scenes.values()), survey.blocks
    if not scenes:
        raise _uninformative()
    if start is None:
        method, known = Method(settings.method), np.zeros(len(classes), bool)
        radiometry, conversions = learn_radiometry(scenes, blocks, reporter)
        shape = len(radiometry.centre), len(classes)
        is_network = method in NETWORK_METHODS
        network = (
            new_network(method, *shape) if is_network else TextureMachine(*shape, settings.features)
        )
        if isinstance(network, UNet):
            network.load_pretrained()
    else:
        method, known, network = start.method, np.array(start.learnt), start.to_build_on()
        conversions = [
            start.radiometry.conversion(scene, some, reporter, training=True)
            for scene, some in zip(scenes, blocks)
        ]
        seen = torch.cat([read(some) for read, some in zip(conversions, blocks)])
        radiometry = start.radiometry.remembering(seen)

    device = device_for(method, device)
    reporter.info(device.explanation)
    labelled = np.sum(survey.labelled, 0)
    learnt = _learnable_classes(bounds, classes, known | (labelled > 0), reporter)
    dataset = Dataset(survey, bounds.restricted(learnt), radiometry, conversions, device)
    if not dataset.sizes.any():
        raise _uninformative()
    weights = [array.numpy().copy() for array in network.cpu().state_dict().values()]
    inputs = chain(
        (part for shard in shards for part in vars(shard.read()).values()),
        [*vars(dataset.bounds).values(), *weights, settings, device.where],
    )
    checkpoint, adapting = Checkpoint(*checkpoints, inputs), start is not None
    network.to(device.where)
    if isinstance(network, UNet):
        fit = fit_unet(network, dataset, settings, reporter, checkpoint, adapting=adapting)
    else:  # These learn from so few pixels that one working set is plenty.
        samples, rng = dataset.working_set(0, settings.seed), np.random.default_rng(settings.seed)
        if isinstance(network, PatchNetwork):
            fit = fit_published(network, samples, rng, reporter, checkpoint, adapting=adapting)
        elif labelled.any():
            raise UserError(tr("The baselines learn from bags alone. Leave the labels out."))
        else:
            fit = fit_linear(network, method, samples, rng, reporter)
    checkpoint.discard()

    summary = TrainingSummary(
        scenes=len(scenes),
        bags=int(np.count_nonzero(dataset.sizes)),
        labelled_pixels=int(labelled.sum()),
        seed=settings.seed,
        proportion_error=dataset.proportion_error(fit.shares),
        chart_error=dataset.chart_error(fit.shares),
        areas=_areas(dataset, fit.shares),
    )
    values = list(range(len(classes)))
    model = Model(
        method, network.cpu().eval(), classes, values, learnt.tolist(), radiometry, asdict(summary)
    )
    model.labels.update(start.labels if start else {})
    record = TrainingRecord(
        summary=summary,
        learnt=model.learnt,
        curve=np.array(fit.curve).reshape(-1, 3),
        kept_round=fit.kept_round,
        shares=fit.shares[:-1],
        usual_shares=fit.usual_shares[:-1],
        held_out=fit.held_out[:-1],
    )
    return model, record


def train_on(
    data: TrainingData,
    settings: Settings,
    device: Device,
    reporter: Reporter,
    start: Model | None,
    checkpoints: Checkpoints,
) -> tuple[Model, TrainingRecord]:
    """Train as the plugin asks, and note in the model where it learnt."""
    how = settings, device, reporter, start, (checkpoints.folder, checkpoints.seconds)
    model, record = train(data.shards, data.bounds, data.classes, *how)
    return model.with_origin(data.labels, at_sea=data.at_sea), record


def _uninformative() -> UserError:
    return UserError(
        tr(
            "No bag says anything about the pixels in it: the scene shows too little of each "
            "polygon. Use a scene that covers more of the chart."
        )
    )


def _areas(bags: CountedBags, shares: np.ndarray) -> ClassAreas:
    among = np.isfinite(shares[:, 0])
    tables = bags.bounds.lower, bags.bounds.upper, shares
    weights = bags.sizes[among] / max(int(bags.sizes[among].sum()), 1)
    return ClassAreas(*((weights @ table[among]).tolist() for table in tables))


def _learnable_classes(
    bounds: Bounds, classes: list[str], known: np.ndarray, reporter: Reporter
) -> np.ndarray:
    """Mark the classes that are `known`, or that some bag holds. Unstaged ice names none."""
    certain = known | (bounds.lower > 0).any(0)
    specific = (bounds.upper[:, 1:] == 0).any(1)
    learnt = certain | (bounds.upper[specific] > 0).any(0)
    for k in np.flatnonzero(learnt & ~certain)[::-1]:
        twins = learnt & ~certain & (bounds.upper == bounds.upper[:, [k]]).all(0)
        if learnt[k] and twins.sum() > 1:
            learnt[:k] &= ~twins[:k]
            reporter.warn(
                tr(
                    "The chart never tells apart {names}; the map calls them all {name}.",
                    names=listed(np.array(classes)[twins]),
                    name=classes[k],
                )
            )
    if learnt.sum() < 2:
        raise UserError(
            tr(
                "The bags are sure of only one class ({found}), so there is nothing to tell "
                "apart. Add a scene or polygons that hold another class.",
                found=listed(np.array(classes)[learnt]) or tr("none"),
            )
        )
    return learnt
