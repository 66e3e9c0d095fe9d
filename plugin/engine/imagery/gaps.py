"""Filling no-data before a network sees it: one NaN would spoil its whole receptive field."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

REACH = 8


def fill_gaps(pixels: Tensor) -> Tensor:
    """Replace NaN in (n, bands, h, w) by the mean of valid pixels within REACH, else by zero.

    A scene-wide mean would make dark water look like ice along every edge.
    """
    missing = pixels[:, :1].isnan()
    return fill(pixels, missing) if missing.any() else pixels


def fill(pixels: Tensor, missing: Tensor) -> Tensor:
    """The same for the pixels that `missing` (n, 1, h, w) marks."""
    known = pixels.masked_fill(missing, 0)
    sums = torch.cat([known, (~missing).to(known.dtype)], 1)
    side = 2 * REACH + 1
    for axis, padding in ((2, (0, 0, REACH + 1, REACH)), (3, (REACH + 1, REACH))):
        running = functional.pad(sums, padding).cumsum(axis)
        length = sums.shape[axis]
        sums = running.narrow(axis, side, length) - running.narrow(axis, 0, length)
    means = torch.where(sums[:, -1:] > 0.5, sums[:, :-1] / sums[:, -1:], 0)
    return torch.where(missing, means, known)
