"""Methods side by side, on the same folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, product

import numpy as np

from ..bridge.engine import Engine
from ..core import protocol
from ..core.chips import NO_BAG, Bounds
from ..core.classes import ICE_AND_WATER, NO_DATA, STAGES
from ..core.enums import NETWORK_METHODS, DeviceChoice, Effort, FeatureSet, Method, Split
from ..core.errors import UserError
from ..core.i18n import tr
from ..core.meanings import Matcher, check_numbering
from ..core.names import feature_set_names, method_names
from ..core.shards import Shard
from ..geo.raster.class_raster import ClassRaster
from ..geo.samples.bags import SceneBags, bounds_of
from ..geo.samples.chips import Truth, sample_chips
from ..geo.samples.labels import NO_LABELS
from ..report.accuracy import MethodScore
from .chart_scoring import edge_distance
from .progress import Progress
from .sharding import budget_for, stored


@dataclass(frozen=True)
class Design:
    methods: list[Method]
    feature_sets: list[FeatureSet]
    split: Split
    folds: int
    noise: float
    effort: Effort
    seed: int
    device: DeviceChoice


def cross_validate(
    engine: Engine,
    scenes: Sequence[SceneBags],
    truths: Sequence[ClassRaster],
    matcher: Matcher,
    design: Design,
    progress: Progress,
) -> list[MethodScore]:
    rng, classes = np.random.default_rng(design.seed), list(scenes[0].classes)
    bounds = bounds_of([bag for found in scenes for bag in found.bags])
    sizes = [len(found.bags) for found in scenes]
    by_scene = design.split == Split.SCENES
    groups = len(scenes) if by_scene else sum(sizes)
    if groups < 2:
        raise UserError(tr("There is only one scene or bag to hold out. Add more."))
    folds = min(design.folds, groups)
    fold_of_groups = rng.permutation(groups) % folds
    fold_of = np.repeat(fold_of_groups, sizes) if by_scene else fold_of_groups

    progress.step(tr("Reading the scenes"), 0.02)
    matched = _matched(truths, scenes, matcher, progress)
    budget = budget_for(design.methods, design.effort, len(scenes))
    chips = sample_chips(scenes, [NO_LABELS] * len(scenes), design.seed, progress, budget, matched)
    contenders = [
        (method, features)
        for method in design.methods
        for features in (
            [FeatureSet.ONE_WINDOW] if method in NETWORK_METHODS else design.feature_sets
        )
    ]
    scores: list[MethodScore] = []
    with engine.workspace() as folder:
        shards = stored(chips, folder)
        if not (matcher.answers or all(truth.names for truth in truths)):
            _check_fit(shards, bounds, classes)
        shared = protocol.Folds(shards, bounds, bounds.noisy(design.noise, rng), classes)
        for (method, features), fold in product(contenders, range(folds)):
            name = method_names()[method]
            if method not in NETWORK_METHODS:
                name += f", {feature_set_names()[features].lower()}"
            title = tr("{method}, fold {fold} of {folds}", method=name, fold=fold + 1, folds=folds)
            progress.step(title, 0.02 + 0.98 * (len(scores) + 1) / (len(contenders) * folds))
            settings = protocol.Settings(method, design.effort, design.seed, features)
            job = protocol.ScoreFold(shared, fold_of == fold, settings, design.device)
            tested, edge = engine.call(job, progress), None
            # An edge needs the whole of a scene, which the baselines are too slow to map.
            if by_scene and method in NETWORK_METHODS and tuple(classes) in (ICE_AND_WATER, STAGES):
                unseen = list(compress(scenes, fold_of_groups == fold))
                edge = edge_distance(engine, tested.model, unseen, design.device, progress.quiet())
            scores.append(MethodScore(name, fold + 1, tested.score, edge))
    return scores


def _matched(
    truths: Sequence[ClassRaster], scenes: Sequence[SceneBags], matcher: Matcher, progress: Progress
) -> list[Truth | None]:
    matched: list[Truth | None] = [None] * len(scenes)
    classes = dict(enumerate(scenes[0].classes))
    for truth in truths:
        same = [n for n, found in enumerate(scenes) if truth.grid.coincides_with(found.scene.grid)]
        if len(same) != 1 or matched[same[0]]:
            raise UserError(
                tr(
                    "{name} must share its grid with exactly one scene, and no other truth.",
                    name=truth.name,
                )
            )
        matched[same[0]] = truth, matcher.table(truth.present(progress), classes, truth.name)
    return matched


def _check_fit(shards: Sequence[Shard], bounds: Bounds, classes: list[str]) -> None:
    """A truth that has only numbers may be numbered otherwise than the chart's classes."""
    charted = bounds.central()
    counts = np.zeros(charted.shape, np.int64)
    for chips in (shard.read() for shard in shards):
        known = (chips.label != NO_DATA) & (chips.bag != NO_BAG)
        pairs = chips.bag[known].astype(np.int64) * len(classes) + chips.label[known]
        counts += np.bincount(pairs, minlength=charted.size).reshape(charted.shape)
    sizes = counts.sum(1, keepdims=True)
    # The most pixels that each class of the chart (rows) can share with each of the truth.
    shared = np.minimum((charted * sizes)[:, :, None], counts[:, None, :]).sum(0)
    check_numbering(shared, int(sizes.sum()), dict(enumerate(classes)), tr("The truth"))
