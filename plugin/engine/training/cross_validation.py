"""One fold of a cross-validation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.chart_scores import chart_scores, partial_errors
from ...core.chips import Bounds
from ...core.classes import ICE_AND_WATER, NO_DATA, STAGES
from ...core.protocol import FoldScore, HoldFolds, Settings
from ...core.reporting import Reporter, Silent
from ..device import Device
from ..inference.classifier import Classifier
from ..inference.probing import logits_at
from ..proportions.samples import Samples, blocks_by_scene
from .train import device_for, train

_TEST_PIXELS = 30_000


def score_fold(
    folds: HoldFolds, held_out: np.ndarray, settings: Settings, device: Device, reporter: Reporter
) -> FoldScore:
    """Train outside the mask `held_out`, and score a uniform sample of the pixels inside it."""
    chips, taught = folds.chips, folds.noisy_bounds
    hidden = held_out[:, None]
    blind = Bounds(np.where(hidden, 0, taught.lower), np.where(hidden, 1, taught.upper))
    device = device_for(settings.method, device)
    model, _ = train(chips.with_only(~held_out), blind, folds.classes, settings, device, reporter)

    testing = replace(chips, label=folds.truth).with_only(held_out)
    pairs = zip(testing.scenes, blocks_by_scene(testing))
    conversions = [model.radiometry.conversion(*pair, Silent(), training=True) for pair in pairs]
    samples = Samples(testing, folds.bounds, model.radiometry, conversions, device)
    wanted = _TEST_PIXELS * samples.sizes / max(int(samples.sizes.sum()), 1)
    points = samples.draw(wanted, np.random.default_rng(settings.seed))
    if not len(points):
        return FoldScore(0, None, None)
    logits = logits_at(Classifier(model, conversions[0], device), samples, points, Silent())
    true = samples.label[points]
    right = (logits.argmax(1) == true)[true != NO_DATA]
    expected = samples.expected_shares(points, logits)
    scores = chart_scores(samples.bounds, expected, samples.sizes)
    return FoldScore(
        concentration_r2=scores.concentration_r2
        if tuple(folds.classes) in (ICE_AND_WATER, STAGES)
        else None,
        stage_f1=scores.stage_f1 if tuple(folds.classes) == STAGES else None,
        partial_errors=partial_errors(samples.bounds, expected).tolist(),
        pixels=int(samples.sizes.sum()),
        proportion_error=samples.proportion_error(samples.shares(points, logits)),
        accuracy=float(right.float().mean()) if len(right) else None,
    )
