"""Grey-level co-occurrence statistics of every window at once.

The matrix is symmetric, and pools horizontal and vertical pairs.
"""

from __future__ import annotations

import torch
from torch import Tensor

LEVELS = 16
_RANGE = 3.0  # standard deviations each side of the mean

_LOW, _HIGH = torch.triu_indices(LEVELS, LEVELS)
_PAIRS = len(_LOW)
_CODE = torch.zeros(LEVELS, LEVELS, dtype=torch.long)
_CODE[_LOW, _HIGH] = _CODE[_HIGH, _LOW] = torch.arange(_PAIRS)
_MOMENTS = torch.stack(
    [(_HIGH - _LOW) ** 2, _HIGH + _LOW, _HIGH**2 + _LOW**2, _HIGH != _LOW], 1
).float()


def grey_levels(standardised: Tensor) -> Tensor:
    return ((standardised + _RANGE) * (LEVELS / (2 * _RANGE))).long().clamp(0, LEVELS - 1)


def glcm_statistics(levels: Tensor, window: int, step: int) -> Tensor:
    """Entropy, contrast and correlation (n, 3, h - window + 1, w - window + 1) of (n, h, w)."""
    counts = _pair_counts(levels, window, step).float()
    pairs = 2 * window * (window - step)
    squared_step, level_sum, square_sum, unequal = ((counts @ _MOMENTS).double() / pairs).unbind(-1)
    # A pair of unequal levels is split over two cells of the matrix.
    bits = counts.mul_(counts.clamp(min=1).log_()).sum(-1) / pairs
    entropy = torch.tensor(float(pairs)).log() - bits + unequal * torch.tensor(2.0).log()
    variance = square_sum / 2 - (level_sum / 2) ** 2
    correlation = torch.where(variance > 1e-9, 1 - squared_step / (2 * variance), 1)
    return torch.stack([entropy, squared_step, correlation], 1).float()


def _pair_counts(levels: Tensor, window: int, step: int) -> Tensor:
    """(n, rows, columns, pairs of levels)."""
    across = _CODE[levels[:, :, :-step], levels[:, :, step:]]
    down = _CODE[levels[:, :-step], levels[:, step:]]
    if levels.shape[1:] == (window, window):
        codes = torch.cat([across.flatten(1), down.flatten(1)], 1)
        counts = torch.zeros(len(codes), _PAIRS).scatter_add_(1, codes, torch.ones(codes.shape))
        return counts[:, None, None]
    return _box_counts(across, window, window - step) + _box_counts(down, window - step, window)


def _box_counts(codes: Tensor, height: int, width: int) -> Tensor:
    """Running sums along each axis in turn. 16 bits may wrap, but their differences stay right."""
    batch, rows, columns = codes.shape
    sums = torch.zeros(batch, rows + 1, columns + 1, _PAIRS, dtype=torch.int16)
    sums[:, 1:, 1:].scatter_(3, codes[..., None], 1)
    for axis, length in ((1, height), (2, width)):
        lines = sums.unbind(axis)
        for before, line in zip(lines, lines[1:]):  # much faster than cumsum
            line += before
        kept = len(lines) - length
        sums = sums.narrow(axis, length, kept) - sums.narrow(axis, 0, kept)
    return sums
