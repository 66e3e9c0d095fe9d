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
class ChartRaster:
    """An ice chart in a product's own geometry."""

    numbers: Rows
    codes: dict[int, dict[str, str]]  # of SIGRID-3, by number. Other numbers are not charted.
    is_by_polygon: bool  # Otherwise each number is a kind of ice, which many polygons may share.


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
    chart: ChartRaster | None = None


def in_usual_order(channels: list[Channel]) -> list[Channel]:
    """Co-polarised first."""
    return sorted(channels, key=lambda channel: POLARISATIONS.index(channel.polarisation))


def files_in(folder: str) -> list[str]:
    """Also of a folder inside a zip."""
    return sorted(gdal.ReadDir(folder) or [])
