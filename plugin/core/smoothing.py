"""Gaussian smoothing with numpy alone."""

from __future__ import annotations

import numpy as np


def blurred(fields: np.ndarray, deviation: float) -> np.ndarray:
    """Over the last two axes, which may be a thousand or two long. Edges do not darken."""

    def weights(length: int) -> np.ndarray:
        apart = np.abs(np.arange(length)[:, None] - np.arange(length)) / deviation
        near = np.where(apart < 4, np.exp(-0.5 * np.minimum(apart, 4) ** 2), 0).astype(np.float32)
        return near / near.sum(1, keepdims=True)

    return weights(fields.shape[-2]) @ fields.astype(np.float32) @ weights(fields.shape[-1]).T
