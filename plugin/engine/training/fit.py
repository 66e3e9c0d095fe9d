"""What every way of fitting a network returns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Fit:
    curve: list[tuple[int, float, float]]  # round, training loss, proportion error
    kept_round: int
    shares: np.ndarray  # (bags + 1, classes), as the model maps them
    usual_shares: np.ndarray  # the same over all of training: wrong bags are learnt in the end
    held_out: np.ndarray  # (bags + 1,) true for validation bags
