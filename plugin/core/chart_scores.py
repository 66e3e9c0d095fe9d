"""Scoring mapped shares against a chart's, where there is no truth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .chips import Bounds
from .classes import STAGES
from .scoring import per_class

DOMINANT = 0.65  # The challenge and its files name a stage only if it is this much of the ice.


@dataclass(frozen=True)
class ChartScores:
    """The first two are the AutoICE challenge's. Each is None where the chart cannot give it."""

    concentration_r2: float | None
    stage_f1: float | None


def chart_scores(charted: Bounds, mapped: np.ndarray, pixels: np.ndarray) -> ChartScores:
    """Each row is so many `pixels` that share their charted and mapped shares (rows, classes).

    As in the challenge, a range of concentration is left out, as is ice with no dominant stage.
    """
    least, most = 1 - charted.upper[:, 0], 1 - charted.lower[:, 0]
    tenths = np.rint(10 * np.where(least < 0.01, least, most))  # Open water is 0, and 9+ is 10.
    known = (most - least < 0.101) & (pixels > 0) & np.isfinite(mapped[:, 0])
    own, weights = np.rint(10 * (1 - mapped[known, 0])), pixels[known]
    r2 = f1 = None
    if len(set(tenths[known])) > 1:
        spread = np.cov(tenths[known], aweights=weights, ddof=0)
        r2 = float(1 - np.average((own - tenths[known]) ** 2, weights=weights) / spread)
    if mapped.shape[1] == len(STAGES):
        central = charted.central()[known]
        stage = np.where(tenths[known] > 0, central[:, 1:].argmax(1) + 1, 0)
        has_stage = (stage == 0) | (
            central[:, 1:].max(1) >= DOMINANT * central[:, 1:].sum(1) - 1e-9
        )
        found = np.where(own > 0, mapped[known, 1:].argmax(1) + 1, 0)
        matrix = np.zeros((len(STAGES), len(STAGES)))
        np.add.at(matrix, (found[has_stage], stage[has_stage]), weights[has_stage])
        if matrix.any():
            f1 = float(np.average(np.nan_to_num(per_class(matrix)[:, 2]), weights=matrix.sum(0)))
    return ChartScores(r2, f1)


def partial_errors(charted: Bounds, mapped: np.ndarray) -> np.ndarray:
    """Give each class's mean distance, over the polygons, from what the chart allows."""
    seen = np.isfinite(mapped[:, 0])
    return np.abs(mapped - mapped.clip(charted.lower, charted.upper))[seen].mean(0)
