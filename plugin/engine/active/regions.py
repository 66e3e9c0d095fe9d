"""Floes, leads and fields: where they end, in a scene's smoothed components."""

from __future__ import annotations

import numpy as np
from torch import Tensor
from torch.nn import functional

_TOLERANCE = 0.25  # The components are scaled so that noise moves neighbours 1 apart.


def edge_strength(smooth: Tensor) -> Tensor:
    """Give (h, w) from (components, h, w): how far the pixel's neighbours differ."""
    highest, lowest = (functional.max_pool2d(sign * smooth, 3, 1, 1) for sign in (1, -1))
    return (highest + lowest).square().sum(0).sqrt()


def region_around(smooth: np.ndarray, row: int, column: int, radius: int) -> np.ndarray:
    """Find the connected pixels that look like one, within `radius` of it."""
    from skimage.segmentation import flood  # slow to load, and mapping does without

    rows, columns = np.ogrid[: smooth.shape[1], : smooth.shape[2]]
    alike = np.linalg.norm(smooth - smooth[:, row, column, None, None], axis=0) < _TOLERANCE
    alike &= np.hypot(rows - row, columns - column) <= radius
    return flood(alike.astype(np.uint8), (row, column), connectivity=1)
