"""Agreement between a map and the truth. Matrices have the map in rows and the truth in columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

_Z_95 = 1.96


def uncertainty(probabilities: np.ndarray) -> np.ndarray:
    """For (classes, ...), give 0 where one class is certain and 1 where the two likeliest tie."""
    second, first = np.partition(probabilities, -2, axis=0)[-2:]
    return 1 - (first - second)


def confusion(mapped: np.ndarray, truth: np.ndarray, classes: int) -> np.ndarray:
    pairs = mapped.astype(np.int64) * classes + truth
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def accuracy(matrix: np.ndarray) -> float:
    return float(np.trace(matrix) / matrix.sum())


def kappa(matrix: np.ndarray) -> float:
    """Cohen's. Agreement on a single class is no better than chance, so it scores 0."""
    shares = matrix / matrix.sum()
    chance = float(shares.sum(0) @ shares.sum(1))
    return (accuracy(matrix) - chance) / (1 - chance) if chance < 1 else 0.0


def per_class(matrix: np.ndarray) -> np.ndarray:
    """Rows of user's accuracy, producer's accuracy, F1 and IoU; NaN where undefined."""
    right, mapped, true = np.diag(matrix), matrix.sum(1), matrix.sum(0)
    with np.errstate(invalid="ignore"):
        scores = (
            right / mapped,
            right / true,
            2 * right / (mapped + true),
            right / (mapped + true - right),
        )
    return np.stack(scores, 1)


class Estimate(NamedTuple):
    """A value with two 95% intervals: the normal one, and one that holds for few points."""

    value: np.ndarray
    margin: np.ndarray  # the normal interval's half-width, which is 0 where all points agree
    low: np.ndarray
    high: np.ndarray

    def interval(self, most: float = 1) -> np.ndarray:
        """Give ends that cover both, but for an end of the normal one that is out of range."""
        below, above = self.value - self.margin, self.value + self.margin
        low = np.where(below > 0, np.fmin(self.low, below), self.low)
        high = np.where(above < most, np.fmax(self.high, above), self.high)
        return np.clip([low, high], 0, most)


@dataclass(frozen=True)
class Estimates:
    matrix: np.ndarray  # shares of the whole area
    overall: Estimate
    users: Estimate
    producers: Estimate
    areas: Estimate


def area_adjusted(counts: np.ndarray, mapped_areas: np.ndarray) -> Estimates:
    """Olofsson et al. (2014), for points drawn at random within each mapped class, two or more."""
    weights, drawn = mapped_areas / mapped_areas.sum(), np.maximum(counts.sum(1), 1)
    rates = counts / drawn[:, None]
    variances = rates * (1 - rates) / np.maximum(drawn - 1, 1)[:, None]
    matrix, weighted = weights[:, None] * rates, weights[:, None] ** 2 * variances
    shares, own = matrix.sum(0), np.diag(weighted)
    with np.errstate(invalid="ignore", divide="ignore"):
        producers = np.diag(matrix) / shares
        spread = ((1 - producers) ** 2 * own + producers**2 * (weighted.sum(0) - own)) / shares**2
        # Each stratum's interval is Wilson's, and their reaches are added in quadrature.
        low, high = _wilson(rates, drawn[:, None])
        below, above = ((weights[:, None] * (end - rates)) ** 2 for end in (low, high))
        right, missed = np.diag(matrix), shares - np.diag(matrix)
        fewest, most = right - np.diag(below) ** 0.5, right + np.diag(above) ** 0.5
        less, more = ((side.sum(0) - np.diag(side)).clip(0) ** 0.5 for side in (below, above))
        found = fewest / (fewest + missed + more), most / (most + missed - less)

    def summed(value: Any, variance: Any, down: Any, up: Any, scale: float = 1) -> Estimate:
        parts = value, _Z_95 * variance**0.5, value - down**0.5, value + up**0.5
        return Estimate(*(scale * part for part in parts))

    return Estimates(
        matrix,
        summed(np.trace(matrix), own.sum(), np.trace(below), np.trace(above)),
        Estimate(np.diag(rates), _Z_95 * np.diag(variances) ** 0.5, np.diag(low), np.diag(high)),
        Estimate(producers, _Z_95 * spread**0.5, *found),
        summed(shares, weighted.sum(0), below.sum(0), above.sum(0), mapped_areas.sum()),
    )


def _wilson(share: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pull = _Z_95**2 / points
    middle, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (middle - half) / (1 + pull), (middle + half) / (1 + pull)
