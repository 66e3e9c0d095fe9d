"""Arrays as images."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.PyQt.QtGui import QColor, QImage

from .assistant import Bands

HIGHLIGHT = "#ffd400"
_PREVIEW_OPACITY = 130


def chip_picture(chip: np.ndarray, stretch: Bands, shown: Sequence[int]) -> QImage:
    """Show three bands as red, green and blue. The scene's stretch keeps ice and water apart."""
    valid = np.isfinite(chip[0])
    rgba = np.zeros((*valid.shape, 4), np.uint8)
    rgba[valid, :3], rgba[valid, 3] = 255 * stretch.stretched(chip[:, valid])[list(shown)].T, 255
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
