"""What every way of fitting a network returns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from torch import Tensor


@dataclass(frozen=True)
class Fit:
    curve: list[tuple[int, float, float]]  # round, training loss, proportion error
    kept_round: int
    points: Tensor  # a sample of each bag's pixels
    logits: Tensor  # the network's, at those points
    usual_shares: np.ndarray  # per bag, over all of training: wrong bags are learnt in the end
    held_out: np.ndarray  # (bags + 1,) true for validation bags
