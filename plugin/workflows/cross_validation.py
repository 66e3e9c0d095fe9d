"""Methods side by side, on the same folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ..bridge.engine import Engine
from ..core.chips import NO_BAG, Bounds, Chips
from ..core.classes import NETWORK_METHODS, NO_DATA
from ..core.meanings import Matcher, check_numbering
from ..core.names import feature_set_names, method_names
from ..core.text import UserError, tr
from ..geo.bags import SceneBags, bounds_of
from ..geo.class_raster import ClassRaster
from ..geo.labels import NO_LABELS
from ..geo.sampling import TRAINING_BYTES, Truth, sample_chips
from .progress import Progress


@dataclass(frozen=True)
class Design:
    methods: list[int]
    feature_sets: list[int]
    by_scene: bool
    folds: int
    noise: float
    effort: int
    seed: int
    device: int


def cross_validate(
    engine: Engine,
    scenes: Sequence[SceneBags],
    truths: Sequence[ClassRaster],
    matcher: Matcher,
    design: Design,
    progress: Progress,
) -> list[dict[str, Any]]:
    rng, classes = np.random.default_rng(design.seed), list(scenes[0].classes)
    bounds = bounds_of([bag for found in scenes for bag in found.bags])
    sizes = [len(found.bags) for found in scenes]
    groups = len(scenes) if design.by_scene else sum(sizes)
    if groups < 2:
        raise UserError(tr("There is only one scene or bag to hold out. Add more."))
    folds = min(design.folds, groups)
    fold_of = rng.permutation(groups) % folds
    fold_of = np.repeat(fold_of, sizes) if design.by_scene else fold_of

    progress.step(tr("Reading the scenes"), 0.02)
    matched = _matched(truths, scenes, matcher, progress)
    chips = sample_chips(
        scenes, [NO_LABELS] * len(scenes), design.seed, progress, TRAINING_BYTES, matched
    )
    if not (matcher.answers or all(truth.names for truth in truths)):
        _check_fit(chips, bounds, classes)
    shared = {"bounds": bounds, "taught": bounds.noisy(design.noise, rng), "classes": classes}
    unlabelled = replace(chips, label=np.full_like(chips.label, NO_DATA))
    engine.call("hold", progress, chips=unlabelled, truth=chips.label, **shared)

    contenders = [
        (method, features)
        for method in design.methods
        for features in ([0] if method in NETWORK_METHODS else design.feature_sets)
    ]
    scores: list[dict[str, Any]] = []
    for (method, features), fold in product(contenders, range(folds)):
        name = method_names()[method]
        name += "" if method in NETWORK_METHODS else f", {feature_set_names()[features].lower()}"
        title = tr("{method}, fold {fold} of {folds}", method=name, fold=fold + 1, folds=folds)
        progress.step(title, 0.02 + 0.98 * (len(scores) + 1) / (len(contenders) * folds))
        settings = {
            "method": method,
            "features": features,
            "effort": design.effort,
            "seed": design.seed,
        }
        score = engine.call(
            "score_fold",
            progress,
            held_out=fold_of == fold,
            settings=settings,
            device=design.device,
        )
        scores.append({"method": name, "fold": fold + 1, **score})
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
        matched[same[0]] = truth, matcher.table(truth.classes(progress), classes, truth.name)
    return matched


def _check_fit(chips: Chips, bounds: Bounds, classes: list[str]) -> None:
    """A truth that has only numbers may be numbered otherwise than the chart's classes."""
    known, charted = (chips.label != NO_DATA) & (chips.bag != NO_BAG), bounds.central()
    pairs = chips.bag[known].astype(np.int64) * len(classes) + chips.label[known]
    counts = np.bincount(pairs, minlength=charted.size).reshape(charted.shape)
    sizes = counts.sum(1, keepdims=True)
    # The most pixels that each class of the chart (rows) can share with each of the truth.
    shared = np.minimum((charted * sizes)[:, :, None], counts[:, None, :]).sum(0)
    check_numbering(shared, int(sizes.sum()), dict(enumerate(classes)), tr("The truth"))
