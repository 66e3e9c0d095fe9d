"""One fold of a cross-validation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core.chips import Bounds, Chips
from ..core.classes import NO_DATA
from ..core.reporting import Reporter, Silent
from .classifier import Classifier
from .device import Device
from .probing import logits_at
from .samples import Samples, blocks_by_scene
from .training import Settings, device_for, train

_TEST_PIXELS = 30_000


def score_fold(
    chips: Chips,
    truth: np.ndarray,
    bounds: Bounds,
    taught: Bounds,
    held_out: np.ndarray,
    classes: list[str],
    settings: Settings,
    device: Device,
    reporter: Reporter,
) -> dict[str, float | None]:
    """Train on `taught` outside the mask `held_out`, and score inside it against `bounds`.

    `truth` is shaped like the chips' labels. Scores come from a uniform sample of pixels.
    """
    hidden = held_out[:, None]
    blind = Bounds(np.where(hidden, 0, taught.lower), np.where(hidden, 1, taught.upper))
    device = device_for(settings.method, device)
    model, _ = train(chips.with_only(~held_out), blind, classes, settings, device, reporter)

    testing = replace(chips, label=truth).with_only(held_out)
    pairs = zip(testing.scenes, blocks_by_scene(testing))
    readings = [model.radiometry.reading(*pair, Silent(), training=True) for pair in pairs]
    samples = Samples(testing, bounds, model.radiometry, readings, device)
    wanted = _TEST_PIXELS * samples.sizes / max(int(samples.sizes.sum()), 1)
    points = samples.draw(wanted, np.random.default_rng(settings.seed))
    if not len(points):
        return {"pixels": 0, "proportion_error": None, "accuracy": None}
    logits = logits_at(Classifier(model, readings[0], device), samples, points, Silent())
    true = samples.label[points]
    right = (logits.argmax(1) == true)[true != NO_DATA]
    return {
        "pixels": int(samples.sizes.sum()),
        "proportion_error": samples.proportion_error(samples.shares(points, logits)),
        "accuracy": float(right.float().mean()) if len(right) else None,
    }
