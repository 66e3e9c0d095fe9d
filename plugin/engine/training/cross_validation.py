"""One fold of a cross-validation."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch

from ...core.chart_scores import chart_scores, partial_errors
from ...core.chips import Bounds, Chips
from ...core.classes import ICE_AND_WATER, NO_DATA, STAGES
from ...core.protocol import Folds, FoldScore, Settings
from ...core.reporting import Reporter, Silent
from ...core.shards import Shard
from ..device import Device
from ..inference.classifier import Classifier
from ..inference.probing import logits_at
from ..models.model import Model
from ..proportions.samples import shares_of
from .dataset import Dataset, Survey
from .train import device_for, train

_TEST_PIXELS = 30_000
_TEST_PIXELS_IN_A_BAG = 300  # on average, where there are many bags


@dataclass(frozen=True)
class _Part:
    """A shard with only the bags in a mask."""

    shard: Shard
    bags: np.ndarray
    with_truth: bool

    def read(self) -> Chips:
        chips = self.shard.read().with_only(self.bags)
        return (
            chips if self.with_truth else replace(chips, label=np.full_like(chips.label, NO_DATA))
        )


def score_fold(
    folds: Folds, held_out: np.ndarray, settings: Settings, device: Device, reporter: Reporter
) -> tuple[Model, FoldScore]:
    """Train outside the mask `held_out`, and score a uniform sample of the pixels inside it."""
    taught, hidden = folds.noisy_bounds, held_out[:, None]
    blind = Bounds(np.where(hidden, 0, taught.lower), np.where(hidden, 1, taught.upper))
    device = device_for(settings.method, device)
    training = [_Part(shard, ~held_out, with_truth=False) for shard in folds.shards]
    model, _ = train(training, blind, folds.classes, settings, device, reporter)

    testing = [_Part(shard, held_out, with_truth=True) for shard in folds.shards]
    survey = Survey(testing, len(folds.classes))
    pairs = zip(survey.scenes.values(), survey.blocks)
    conversions = [model.radiometry.conversion(*pair, Silent(), training=True) for pair in pairs]
    dataset = Dataset(survey, folds.bounds, model.radiometry, conversions, device)
    if not dataset.sizes.any():
        return model, FoldScore(0, None, None)
    classifier = Classifier(model, conversions[0], device)
    won, expected, accuracy = _tested(classifier, dataset, np.random.default_rng(settings.seed))
    score = FoldScore(
        pixels=int(dataset.sizes.sum()),
        proportion_error=dataset.proportion_error(won),
        accuracy=accuracy,
        partial_errors=partial_errors(dataset.bounds, expected).tolist(),
    )
    if tuple(folds.classes) in (ICE_AND_WATER, STAGES):
        score = replace(score, **vars(chart_scores(dataset.bounds, expected, dataset.sizes)))
    return model, score


def _tested(
    classifier: Classifier, dataset: Dataset, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float | None]:
    """Give each bag's shares by class and by probability, and the accuracy where there is truth."""
    wanted = max(_TEST_PIXELS, _TEST_PIXELS_IN_A_BAG * np.count_nonzero(dataset.sizes))
    amounts, right = np.zeros((2, *dataset.bounds.lower.shape)), [torch.zeros(0, dtype=torch.bool)]
    for samples in dataset.in_parts():
        points = samples.draw(wanted * samples.sizes / dataset.sizes.sum(), rng)
        if len(points):
            logits, true = logits_at(classifier, samples, points, Silent()), samples.label[points]
            right.append((logits.argmax(1) == true)[true != NO_DATA].cpu())
            shares = samples.shares(points, logits), samples.expected_shares(points, logits)
            amounts += np.nan_to_num(shares) * samples.sizes[:, None]
        del samples
    known = torch.cat(right).float()
    return shares_of(amounts[0]), shares_of(amounts[1]), float(known.mean()) if len(known) else None
