"""Writing GeoTIFFs block by block."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.PyQt.QtGui import QColor

from ...core.classes import NO_DATA
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.reporting import Reporter
from .class_raster import CLASS_NAMES
from .colours import class_colour
from .grid import Grid, Window

_TILE = 256
_OPTIONS = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "INTERLEAVE=BAND", "BIGTIFF=IF_SAFER"]


class RasterWriter:
    """A tiled, compressed GeoTIFF: bytes with 255 for no data, or floats with NaN."""

    def __init__(self, path: str, grid: Grid, bands: Sequence[str], *, floats: bool) -> None:
        self._path, self._grid, self._floats = path, grid, floats
        kind = gdal.GDT_Float32 if floats else gdal.GDT_Byte
        with self._writing():
            driver = gdal.GetDriverByName("GTiff")
            self._dataset = driver.Create(path, grid.width, grid.height, len(bands), kind, _OPTIONS)
        grid.georeference(self._dataset)
        for number, name in enumerate(bands, 1):
            self._dataset.GetRasterBand(number).SetDescription(name)
            self._dataset.GetRasterBand(number).SetNoDataValue(np.nan if floats else NO_DATA)

    @classmethod
    def of_classes(
        cls,
        path: str,
        grid: Grid,
        classes: dict[int, str],
        colours: Mapping[str, str] | None = None,
    ) -> RasterWriter:
        writer = cls(path, grid, ["class"], floats=False)
        palette, taken = gdal.ColorTable(), list[str]()
        for position, (value, name) in enumerate(classes.items()):
            taken.append((colours or {}).get(name) or class_colour(name, position, taken))
            palette.SetColorEntry(value, QColor(taken[-1]).getRgb())
        band = writer._dataset.GetRasterBand(1)
        band.SetColorTable(palette)
        names = [classes.get(value, "") for value in range(max(classes) + 1)]
        band.SetCategoryNames(names)
        band.SetMetadataItem(CLASS_NAMES, json.dumps(names))
        return writer

    def __enter__(self) -> RasterWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self._dataset = None

    def note(self, key: str, value: str, domain: str = "") -> None:
        if value:
            self._dataset.SetMetadataItem(key, value, domain)

    def write(self, window: Window, values: np.ndarray) -> None:
        """(bands, height, width), or (height, width) for a single band."""
        with self._writing():
            for number, band in enumerate(values.reshape(-1, *values.shape[-2:]), 1):
                self._dataset.GetRasterBand(number).WriteArray(band, window.left, window.top)
            self._dataset.FlushCache()

    def finish(self, reporter: Reporter) -> None:
        """Add overviews, and make sure that everything reached the disk."""
        longest = max(self._grid.width, self._grid.height)
        levels = [2**n for n in range(1, max(((longest - 1) // _TILE).bit_length(), 1) + 1)]

        def carry_on(fraction: float, *_: object) -> bool:
            try:
                reporter.progress(fraction)
            except Exception:
                return False
            return True

        try:
            with self._writing():
                resampling = "AVERAGE" if self._floats else "NEAREST"
                self._dataset.BuildOverviews(resampling, levels, carry_on)
                self._dataset.FlushCache()
                self._dataset = None
                written = gdal.Open(self._path)
                written.GetRasterBand(1).GetOverview(len(levels) - 1).ReadRaster()
        finally:
            reporter.check_canceled()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, AttributeError) as error:
            raise unwritable(self._path, error) from error


def copy_raster(dataset: gdal.Dataset, path: str) -> None:
    try:
        gdal.Translate(path, dataset, format="GTiff", creationOptions=_OPTIONS).FlushCache()
        written = gdal.Open(path)
        written.GetRasterBand(written.RasterCount).Checksum()  # Its last band is written last.
    except RuntimeError as error:
        raise unwritable(path, error) from error


def unwritable(path: str, reason: object) -> UserError:
    return UserError(
        tr(
            "{name} could not be written ({reason}). Check that the disk has free space.",
            name=Path(path).name,
            reason=reason,
        )
    )
