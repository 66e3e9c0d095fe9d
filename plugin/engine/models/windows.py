"""Means over sliding windows."""

from __future__ import annotations

from torch import Tensor
from torch.nn import functional


def window_mean(images: Tensor, side: int) -> Tensor:
    """Over each square that lies wholly inside `images` (n, channels, h, w)."""
    return functional.avg_pool2d(functional.avg_pool2d(images, (side, 1), 1), (1, side), 1)
