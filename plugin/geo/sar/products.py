"""A SAR product in radar geometry, whichever satellite it came from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from osgeo import gdal, osr

from ...core.bands import POLARISATIONS

Rows = Callable[[int, int], np.ndarray]  # from a first row and a count to float32 (count, width)


@dataclass(frozen=True)
class Channel:
    polarisation: str
    power: Rows  # sigma0, with NaN on the border


@dataclass(frozen=True)
class Product:
    channels: list[Channel]
    width: int
    height: int
    control_points: list[gdal.GCP]
    control_crs: osr.SpatialReference
    pixel_size: float  # metres
    started: str
    incidence: Rows | None  # degrees
    files: list[str]


def in_usual_order(channels: list[Channel]) -> list[Channel]:
    """Co-polarised first."""
    return sorted(channels, key=lambda channel: POLARISATIONS.index(channel.polarisation))


def files_in(folder: str) -> list[str]:
    """Also of a folder inside a zip."""
    return sorted(gdal.ReadDir(folder) or [])
