"""Imagery, read as float32 with NaN wherever it has no data."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsRasterLayer

from ...core.bands import polarisation_in
from ...core.chips import SceneInfo
from ...core.units import unit_named
from .base import Overrides, Raster
from .fill import Fill
from .grid import Window

_PROBE_SIDE, _SAMPLE_SIDE = 16, 32
_SEARCHED_ROWS = 256
_THUMBNAIL_SIDE = 500


class Scene(Raster):
    """A pixel is missing in all bands or in none."""

    _OUTSIDE = {"dstAlpha": True}  # noqa: RUF012

    def __init__(self, source: str, overrides: Overrides | None = None) -> None:
        super().__init__(source, overrides)
        with self._reading():
            self.ids = _fingerprints(self.stored)  # Stored bags and labels may hold any of them.
        self.id = self.ids[-1]
        bands = [self.stored.GetRasterBand(number) for number in self._numbers]
        names = [b.GetDescription() or b.GetMetadataItem("POLARIZATION") or "" for b in bands]
        if names == [""]:
            names = [polarisation_in(Path(source).stem) or ""]
        unit = self.overrides.unit
        if unit is None:
            unit = unit_named([*(band.GetUnitType() for band in bands), *names, self.name])
        self.info = SceneInfo(self.name, names, self.grid.pixel_sides(), unit)

    @classmethod
    def of_layer(cls, layer: QgsRasterLayer, unit: int | None = None) -> Scene:
        scene = cls(layer.source(), Overrides.of_layer(layer, unit))
        scene.title = layer.name() or scene.title
        return scene

    @cached_property
    def fill(self) -> Fill:
        sample = np.stack([self._read_bands(window) for window in self._sampled])
        is_bytes = self._dataset.GetRasterBand(self._numbers[0]).DataType == gdal.GDT_Byte
        return Fill(sample, self.info.band_names, is_bytes=is_bytes)

    def read(self, window: Window) -> np.ndarray:
        """(bands, height, width). The window may reach past the edges."""
        return self.fill.apply(self._read_bands(window.grown(self.fill.margin)))

    def thumbnail(self) -> tuple[np.ndarray, int]:
        """Give a small picture of the first band, and the pixels across each of its own."""
        step = self.grid.step_for(_THUMBNAIL_SIDE)
        rows = (Window(0, top, self.grid.width, 1) for top in range(0, self.grid.height, step))
        return np.stack([self.read(row)[0, 0, ::step] for row in rows]), step

    def sample(self) -> np.ndarray:
        """Small windows from all over the scene, as (bands, windows, height, width)."""
        return np.stack([self.read(window) for window in self._sampled], 1)

    @cached_property
    def _sampled(self) -> list[Window]:
        """The corners come first."""
        with self._reading():
            lattice = _lattice(self._dataset, _SAMPLE_SIDE, 8)
            found = _missed(self._dataset, lattice)
        return [lattice[0], lattice[7], lattice[-8], lattice[-1], *lattice, *found]


def _fingerprints(stored: gdal.Dataset) -> list[str]:
    """Of its grid and some pixels, then of more if those missed a band's data.

    They survive moving and recompressing. Stored files hold them, so they must never change.
    """
    digest = hashlib.sha256(repr((stored.RasterXSize, stored.RasterYSize)).encode())
    digest.update(np.float32(stored.GetGeoTransform()).tobytes())
    probes, found = _lattice(stored, _PROBE_SIDE, 5), []
    for windows in filter(None, (probes, list(_missed(stored, probes)))):
        for window in windows:
            digest.update(_raw(stored, window).tobytes())
        found.append(digest.hexdigest()[:16])
    return found


def _lattice(dataset: gdal.Dataset, side: int, across: int) -> list[Window]:
    """Rows of small windows, from corner to corner."""
    width, height = min(side, dataset.RasterXSize), min(side, dataset.RasterYSize)
    lefts = np.linspace(0, dataset.RasterXSize - width, across, dtype=int).tolist()
    tops = np.linspace(0, dataset.RasterYSize - height, across, dtype=int).tolist()
    return [Window(left, top, width, height) for top in tops for left in lefts]


def _missed(dataset: gdal.Dataset, lattice: list[Window]) -> Iterator[Window]:
    """Windows on the data of bands that are blank all over the lattice, as in a narrow swath."""
    seen = np.concatenate([_raw(dataset, window) for window in lattice], 1)
    blank, (_, _, width, height) = (seen == seen[:, :1, :1]).all((1, 2)), lattice[0]
    if dataset.GetRasterBand(len(blank)).GetColorInterpretation() == gdal.GCI_AlphaBand:
        blank[-1] = False
    rows = np.unique(np.linspace(0, dataset.RasterYSize - 1, _SEARCHED_ROWS, dtype=int))
    below = 0
    for row in rows.tolist() if blank.any() else ():
        if row >= below:
            line = _raw(dataset, Window(0, row, dataset.RasterXSize, 1))
            columns = np.flatnonzero((line != seen[:, :1, :1])[blank].any((0, 1)))
            if len(columns):
                left = int(columns[len(columns) // 2]) - width // 2
                left, below = min(max(left, 0), dataset.RasterXSize - width), row + 2 * height
                yield Window(left, min(row, dataset.RasterYSize - height), width, height)


def _raw(dataset: gdal.Dataset, window: Window) -> np.ndarray:
    pixels = dataset.ReadAsArray(*window, buf_type=gdal.GDT_Float32)
    return np.nan_to_num(pixels).reshape(-1, window.height, window.width)
