"""The one way to open a raster, be it a scene, a map or the truth."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsRasterLayer

from ...core.classes import MAX_BANDS
from ...core.errors import UserError
from ...core.i18n import tr
from .control_points import geocoded
from .dates import ACQUIRED, first_time
from .grid import UNREFERENCED, Grid, Window

SCENE_TITLE = "FLOEWISE_SCENE"
MAX_PIXELS = 10**10
_CACHE_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Overrides:
    """What the user has said of a raster, which holds over what its file says."""

    crs: str = ""  # an authority's code, or WKT
    no_data: list[tuple[int, float, float]] = field(default_factory=list)  # band, from and to
    ignored_no_data: list[int] = field(default_factory=list)  # bands whose own value is data
    unit: int | None = None  # of the backscatter

    @classmethod
    def of_layer(cls, layer: QgsRasterLayer, unit: int | None = None) -> Overrides:
        if layer.providerType() != "gdal":
            raise UserError(
                tr("{name} is not a raster file. Export it as a GeoTIFF first.", name=layer.name())
            )
        crs, provider, bands = layer.crs(), layer.dataProvider(), range(1, layer.bandCount() + 1)
        code = crs.authid() if crs.authid().startswith("EPSG:") else crs.toWkt()
        return cls(
            code if crs.isValid() and crs != provider.crs() else "",
            [(n, gap.min(), gap.max()) for n in bands for gap in provider.userNoDataValues(n)],
            [
                n
                for n in bands
                if provider.sourceHasNoDataValue(n) and not provider.useSourceNoDataValue(n)
            ],
            unit,
        )

    def stated(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value not in ("", [], None)}


class Raster:
    """Any GDAL raster, on a map grid. One thread may read at a time."""

    _OUTSIDE: dict[str, Any]  # how gdal.Warp marks what lies outside a raster that it geocodes

    def __init__(self, source: str, overrides: Overrides | None = None) -> None:
        self.source, self.name, self.overrides = source, Path(source).name, overrides or Overrides()
        dataset = self._dataset
        transform = dataset.GetGeoTransform(can_return_null=True) or UNREFERENCED
        assigned = QgsCoordinateReferenceSystem(self.overrides.crs).toWkt()
        size = dataset.RasterXSize, dataset.RasterYSize
        self.grid = Grid(*size, tuple(transform), assigned or dataset.GetProjection())
        self._numbers = [
            number
            for number in range(1, dataset.RasterCount + 1)
            if dataset.GetRasterBand(number).GetColorInterpretation() != gdal.GCI_AlphaBand
        ]
        self.title = self.stored.GetMetadataItem(SCENE_TITLE) or Path(source).stem  # of the scene
        self.time = first_time([self.stored.GetMetadataItem(ACQUIRED), self.name])
        self._check()

    @property
    def bands(self) -> int:
        return len(self._numbers)

    @cached_property
    def stored(self) -> gdal.Dataset:
        with self._reading():
            dataset = gdal.Open(self.source)
        if dataset.GetDriver().ShortName != "GTiff":
            return dataset
        return gdal.OpenEx(self.source, gdal.OF_RASTER, open_options=["NUM_THREADS=ALL_CPUS"])

    @cached_property
    def _dataset(self) -> gdal.Dataset:
        return geocoded(self.stored, **self._OUTSIDE)

    def release(self) -> None:
        """Close the file until it is next read."""
        for name in ("_dataset", "stored"):
            vars(self).pop(name, None)

    def _read_bands(self, window: Window) -> np.ndarray:
        """(bands, height, width) as float32, with NaN beyond the edges and in declared gaps."""
        pixels = np.empty((self.bands, window.height, window.width), np.float32)
        inside = self.grid.clipped(window)
        if inside != window:
            pixels.fill(np.nan)
        if not (inside.width and inside.height):
            return pixels
        dataset, target = self._dataset, pixels[(slice(None), *inside.within(window))]
        with self._reading():
            buffer = target if self.bands > 1 else target[0]
            dataset.ReadAsArray(*inside, buf_obj=buffer, band_list=self._numbers)
            for values, number in zip(target, self._numbers):
                self._apply_metadata(values, number, inside)
        if gdal.GetCacheUsed() > _CACHE_BYTES:
            dataset.FlushCache()
        return pixels

    def _apply_metadata(self, values: np.ndarray, number: int, window: Window) -> None:
        band = self._dataset.GetRasterBand(number)
        flags = band.GetMaskFlags()
        if flags == gdal.GMF_NODATA:
            with np.errstate(over="ignore"):
                no_data = np.float32(band.GetNoDataValue())
            if np.isfinite(no_data) and number not in self.overrides.ignored_no_data:
                values[values == no_data] = np.nan
        elif flags != gdal.GMF_ALL_VALID:
            values[band.GetMaskBand().ReadAsArray(*window) == 0] = np.nan
        scale, offset = band.GetScale() or 1, band.GetOffset() or 0
        if (scale, offset) != (1, 0):
            values *= scale
            values += offset
        self._blank_user_gaps(values, number)

    def _blank_user_gaps(self, values: np.ndarray, number: int) -> None:
        for of_band, low, high in self.overrides.no_data:
            if of_band == number:  # A limit of NaN leaves that side open, as in QGIS.
                values[~((values < np.float32(low)) | (values > np.float32(high)))] = np.nan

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

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise UserError(
                tr(
                    "{path} cannot be read ({reason}). Check that the file is there and whole.",
                    path=self.source,
                    reason=error,
                )
            ) from error
