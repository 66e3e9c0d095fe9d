"""Agreement between a map and the truth. Matrices have the map in rows and the truth in columns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_Z_95 = 1.96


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


@dataclass(frozen=True)
class Estimates:
    """Each is a pair: the estimate, and the half-width of its 95% interval."""

    matrix: np.ndarray  # shares of the whole area
    overall: tuple[float, float]
    users: tuple[np.ndarray, np.ndarray]
    producers: tuple[np.ndarray, np.ndarray]
    areas: tuple[np.ndarray, np.ndarray]


def area_adjusted(counts: np.ndarray, mapped_areas: np.ndarray) -> Estimates:
    """Olofsson et al. (2014), for points drawn at random within each mapped class, two or more."""
    weights, drawn = mapped_areas / mapped_areas.sum(), counts.sum(1, keepdims=True)
    rates = counts / np.maximum(drawn, 1)
    variances = rates * (1 - rates) / np.maximum(drawn - 1, 1)
    matrix, weighted = weights[:, None] * rates, weights[:, None] ** 2 * variances
    shares, own = matrix.sum(0), np.diag(weighted)
    with np.errstate(invalid="ignore", divide="ignore"):
        producers = np.diag(matrix) / shares
        spread = ((1 - producers) ** 2 * own + producers**2 * (weighted.sum(0) - own)) / shares**2
    total = mapped_areas.sum()
    return Estimates(
        matrix,
        (float(np.trace(matrix)), float(_Z_95 * np.sqrt(own.sum()))),
        (np.diag(rates), _Z_95 * np.sqrt(np.diag(variances))),
        (producers, _Z_95 * np.sqrt(spread)),
        (total * shares, total * _Z_95 * np.sqrt(weighted.sum(0))),
    )
