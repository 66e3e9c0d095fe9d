"""Any GDAL raster, read as float32 with NaN wherever it has no data."""

from __future__ import annotations

import hashlib
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsRasterLayer

from ..core.chips import SceneInfo
from ..core.classes import MAX_BANDS
from ..core.text import UserError, tr
from .control_points import geocoded
from .dates import first_date
from .grid import UNREFERENCED, Grid, Window

MAX_PIXELS = 10**10
_BLOCK_BYTES = 48 * 2**20
_CACHE_BYTES = 256 * 2**20
_PROBE_SIDE = 16


class Scene:
    """A pixel is missing in all bands or in none. One thread may read at a time."""

    def __init__(self, source: str, wkt: str = "") -> None:
        self.source, self.name = source, Path(source).name
        dataset = self._dataset
        transform = dataset.GetGeoTransform(can_return_null=True) or UNREFERENCED
        size = dataset.RasterXSize, dataset.RasterYSize
        self.grid = Grid(*size, tuple(transform), wkt or dataset.GetProjection())
        self._numbers = [
            number
            for number in range(1, dataset.RasterCount + 1)
            if dataset.GetRasterBand(number).GetColorInterpretation() != gdal.GCI_AlphaBand
        ]
        self._check()
        self._empty_bands: list[int] = []
        self._zero_is_missing = False
        self._learn_gaps()
        names = [self.stored.GetRasterBand(number).GetDescription() for number in self._numbers]
        self.id = self._fingerprint()
        self.date = first_date([self.stored.GetMetadataItem("ACQUISITION_START_TIME"), self.name])
        self.info = SceneInfo(self.name, names, self.grid.pixel_size())

    @classmethod
    def of_layer(cls, layer: QgsRasterLayer) -> Scene:
        if layer.providerType() != "gdal":
            raise UserError(
                tr("{name} is not a raster file. Export it as a GeoTIFF first.", name=layer.name())
            )
        assigned = layer.crs().isValid() and layer.crs() != layer.dataProvider().crs()
        return cls(layer.source(), layer.crs().toWkt() if assigned else "")

    @property
    def bands(self) -> int:
        return len(self._numbers)

    @cached_property
    def stored(self) -> gdal.Dataset:
        try:
            dataset = gdal.Open(self.source)
        except RuntimeError as error:
            raise self._unreadable(error) from error
        if dataset.GetDriver().ShortName != "GTiff":
            return dataset
        return gdal.OpenEx(self.source, gdal.OF_RASTER, open_options=["NUM_THREADS=ALL_CPUS"])

    @cached_property
    def _dataset(self) -> gdal.Dataset:
        return geocoded(self.stored, dstAlpha=True)

    def _fingerprint(self) -> str:
        """Of its grid and some pixels. It survives moving and recompressing."""
        stored = self.stored
        digest = hashlib.sha256(repr((stored.RasterXSize, stored.RasterYSize)).encode())
        digest.update(np.float32(stored.GetGeoTransform()).tobytes())
        for window in _probes(stored):
            pixels = stored.ReadAsArray(*window, buf_type=gdal.GDT_Float32)
            digest.update(np.nan_to_num(pixels).tobytes())
        return digest.hexdigest()[:16]

    def release(self) -> None:
        """Close the file until it is next read."""
        for name in ("_dataset", "stored"):
            vars(self).pop(name, None)

    def read(self, window: Window) -> np.ndarray:
        """(bands, height, width). The window may reach past the edges."""
        pixels = self._read_bands(window)
        missing = np.zeros(pixels.shape[1:], bool)
        for index, band in enumerate(pixels):
            if index in self._empty_bands:
                band[:] = 0
            else:
                missing |= ~np.isfinite(band)
        if self._zero_is_missing:
            missing |= ~pixels.any(0)
        if missing.any():
            pixels[:, missing] = np.nan
        return pixels

    def blocks(
        self, halo: int = 0, layers: int = 0
    ) -> Generator[tuple[Window, np.ndarray], None, None]:
        """The whole scene, a block with its halo at a time, reading one block ahead.

        Blocks are sized for `layers` more float bands than the scene has.
        """
        pixels = _BLOCK_BYTES // (4 * (self.bands + layers))
        height = 512 if pixels >= 512 * 512 else 256
        windows = list(self.grid.windows(max(pixels // height**2, 1) * height, height))
        with ThreadPoolExecutor(1) as reader:
            ahead = reader.submit(self.read, windows[0].grown(halo))
            for window, following in zip(windows, [*windows[1:], None]):
                block = ahead.result()
                if following:
                    ahead = reader.submit(self.read, following.grown(halo))
                yield window, block

    def _read_bands(self, window: Window) -> np.ndarray:
        """Each band with its own gaps."""
        pixels = np.empty((self.bands, window.height, window.width), np.float32)
        inside = self.grid.clipped(window)
        if inside != window:
            pixels.fill(np.nan)
        if not (inside.width and inside.height):
            return pixels
        dataset, target = self._dataset, pixels[(slice(None), *inside.within(window))]
        try:
            buffer = target if self.bands > 1 else target[0]
            dataset.ReadAsArray(*inside, buf_obj=buffer, band_list=self._numbers)
            for values, number in zip(target, self._numbers):
                _apply_metadata(values, dataset.GetRasterBand(number), inside)
        except RuntimeError as error:
            raise self._unreadable(error) from error
        if gdal.GetCacheUsed() > _CACHE_BYTES:
            dataset.FlushCache()
        return pixels

    def _learn_gaps(self) -> None:
        probes = np.stack([self._read_bands(window) for window in _probes(self._dataset)])
        has_data = np.isfinite(probes).any((0, 2, 3))
        if has_data.any():
            self._empty_bands = np.flatnonzero(~has_data).tolist()
        # Products fill their borders with zeros and do not say so. In bytes, zero is also black.
        corners = probes[[0, 4, -5, -1], :, [0, 0, -1, -1], [0, -1, 0, -1]]
        is_bytes = self._dataset.GetRasterBand(self._numbers[0]).DataType == gdal.GDT_Byte
        self._zero_is_missing = not is_bytes or bool((corners == 0).all(1).any())

    def _check(self) -> None:
        if not self._numbers:
            raise UserError(
                tr("{name} has no bands. Load one of its subdatasets instead.", name=self.name)
            )
        if gdal.DataTypeIsComplex(self._dataset.GetRasterBand(self._numbers[0]).DataType):
            raise UserError(
                tr("{name} holds complex values. Use a detected (GRD) product.", name=self.name)
            )
        if self.bands > MAX_BANDS or self.grid.width * self.grid.height > MAX_PIXELS:
            raise UserError(
                tr(
                    "{name} is beyond the limits of {bands} bands and {pixels:,} pixels. "
                    "Clip it, or keep fewer bands.",
                    name=self.name,
                    bands=MAX_BANDS,
                    pixels=MAX_PIXELS,
                )
            )

    def _unreadable(self, error: Exception) -> UserError:
        return UserError(
            tr(
                "{path} cannot be read ({reason}). Check that the file is there and whole.",
                path=self.source,
                reason=error,
            )
        )


def _apply_metadata(values: np.ndarray, band: gdal.Band, window: Window) -> None:
    flags = band.GetMaskFlags()
    if flags == gdal.GMF_NODATA:
        with np.errstate(over="ignore"):
            no_data = np.float32(band.GetNoDataValue())
        if np.isfinite(no_data):
            values[values == no_data] = np.nan
    elif flags != gdal.GMF_ALL_VALID:
        values[band.GetMaskBand().ReadAsArray(*window) == 0] = np.nan
    scale, offset = band.GetScale() or 1, band.GetOffset() or 0
    if (scale, offset) != (1, 0):
        values *= scale
        values += offset


def _probes(dataset: gdal.Dataset) -> list[Window]:
    """Five rows of five small windows, from corner to corner."""
    width, height = min(_PROBE_SIDE, dataset.RasterXSize), min(_PROBE_SIDE, dataset.RasterYSize)
    lefts = np.linspace(0, dataset.RasterXSize - width, 5, dtype=int).tolist()
    tops = np.linspace(0, dataset.RasterYSize - height, 5, dtype=int).tolist()
    return [Window(left, top, width, height) for top in tops for left in lefts]
