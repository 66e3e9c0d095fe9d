"""From chips and bounds to a model, whichever the method."""

from __future__ import annotations

from dataclasses import asdict

import numpy as np
import torch

from ...core.chips import Bounds, Chips
from ...core.classes import NO_DATA
from ...core.enums import NETWORK_METHODS, Method
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.protocol import ClassAreas, Settings, TrainingRecord, TrainingSummary
from ...core.reporting import Reporter
from ..device import Device, plain_cpu
from ..imagery.radiometry import learn_radiometry
from ..models.model import Model, new_network
from ..models.texture import TextureMachine
from ..models.unet import UNet
from ..proportions.samples import Samples, blocks_by_scene
from .checkpoint import Checkpoint
from .linear import fit_linear
from .published import fit_published
from .unet.loop import fit_unet


def device_for(method: Method, device: Device) -> Device:
    """Only the networks gain from a GPU or from 16 bits."""
    return device if method in NETWORK_METHODS else plain_cpu()


def train(
    chips: Chips,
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
    rng = np.random.default_rng(settings.seed)
    blocks = blocks_by_scene(chips)
    if start is None:
        method, known = Method(settings.method), np.zeros(len(classes), bool)
        radiometry, conversions = learn_radiometry(chips.scenes, blocks, reporter)
        shape = chips.pixels.shape[1], len(classes)
        is_network = method in NETWORK_METHODS
        network = (
            new_network(method, *shape) if is_network else TextureMachine(*shape, settings.features)
        )
    else:
        method, known, network = start.method, np.array(start.learnt), start.to_build_on()
        conversions = [
            start.radiometry.conversion(scene, some, reporter, training=True)
            for scene, some in zip(chips.scenes, blocks)
        ]
        seen = torch.cat([read(some) for read, some in zip(conversions, blocks)])
        radiometry = start.radiometry.remembering(seen)

    device = device_for(method, device)
    reporter.info(device.explanation)
    learnt = _learnable_classes(chips, bounds, classes, known, reporter)
    bounds = bounds.restricted(learnt)
    samples = Samples(chips, bounds, radiometry, conversions, device)
    if not samples.sizes.any():
        raise UserError(
            tr(
                "No bag says anything about the pixels in it: the scene shows too little of each "
                "polygon. Use a scene that covers more of the chart."
            )
        )
    weights = [array.numpy().copy() for array in network.cpu().state_dict().values()]
    inputs = [*vars(chips).values(), *vars(bounds).values(), *weights, settings, device.where]
    checkpoint, pretrained = Checkpoint(*checkpoints, inputs), start is not None
    network.to(device.where)
    if isinstance(network, UNet):
        effort = settings.effort
        fit = fit_unet(network, samples, rng, reporter, checkpoint, effort, pretrained=pretrained)
    elif isinstance(network, TextureMachine):
        if len(samples.labelled):
            raise UserError(tr("The baselines learn from bags alone. Leave the labels out."))
        fit = fit_linear(network, method, samples, rng, reporter)
    else:
        fit = fit_published(network, samples, rng, reporter, checkpoint, pretrained=pretrained)
    checkpoint.discard()

    summary = TrainingSummary(
        scenes=len(chips.scenes),
        bags=int(np.count_nonzero(samples.sizes)),
        labelled_pixels=len(samples.labelled),
        seed=settings.seed,
        proportion_error=samples.proportion_error(fit.shares),
        chart_error=samples.chart_error(fit.shares),
        areas=_areas(samples, fit.shares),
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


def _areas(samples: Samples, shares: np.ndarray) -> ClassAreas:
    among = np.isfinite(shares[:, 0])
    tables = samples.bounds.lower, samples.bounds.upper, shares
    weights = samples.sizes[among] / max(int(samples.sizes[among].sum()), 1)
    return ClassAreas(*((weights @ table[among]).tolist() for table in tables))


def _learnable_classes(
    chips: Chips, bounds: Bounds, classes: list[str], known: np.ndarray, reporter: Reporter
) -> np.ndarray:
    """A mask of the classes that some bag or label holds. Ice of unknown stage names none."""
    labelled = np.bincount(chips.label[chips.label != NO_DATA], minlength=len(classes)) > 0
    certain = known | labelled | (bounds.lower > 0).any(0)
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
