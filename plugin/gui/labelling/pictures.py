"""Arrays as images."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.PyQt.QtGui import QColor, QImage

HIGHLIGHT = "#ffd400"
_PREVIEW_OPACITY = 130


def chip_picture(chip: np.ndarray, bands: Sequence[int]) -> QImage:
    """Three of a chip's bands as red, green and blue, each stretched over the chip's own range."""
    shown, valid = chip[list(bands)], np.isfinite(chip[0])
    rgba = np.zeros((*valid.shape, 4), np.uint8)
    if valid.any():
        low, high = np.percentile(shown[:, valid], [1, 99], axis=1)[:, :, None]
        rgba[valid, :3] = (255 * np.clip((shown[:, valid] - low) / (high - low + 1e-12), 0, 1)).T
        rgba[valid, 3] = 255
    return _image(rgba)


def class_picture(positions: np.ndarray, colours: Sequence[str]) -> QImage:
    palette = np.zeros((256, 4), np.uint8)
    for position, colour in enumerate(colours):
        palette[position] = (*QColor(colour).getRgb()[:3], _PREVIEW_OPACITY)
    return _image(palette[positions])


def uncertainty_picture(uncertainty: np.ndarray) -> QImage:
    rgba = np.empty((*uncertainty.shape, 4), np.uint8)
    rgba[..., :3], rgba[..., 3] = (255, 40, 160), 200 * np.nan_to_num(uncertainty) ** 2
    return _image(rgba)


def _image(rgba: np.ndarray) -> QImage:
    height, width, _ = rgba.shape
    return QImage(rgba.tobytes(), width, height, 4 * width, QImage.Format.Format_RGBA8888).copy()
