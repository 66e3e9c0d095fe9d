"""Writing GeoTIFFs block by block, and vector files whole."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFields,
    QgsVectorFileWriter,
    QgsWkbTypes,
)
from qgis.PyQt.QtGui import QColor

from ..core.classes import NO_DATA
from ..core.text import Reporter, UserError, tr
from .colours import class_colour
from .grid import Grid, Window

_TILE = 256
_OPTIONS = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "INTERLEAVE=BAND", "BIGTIFF=IF_SAFER"]
_SHAPEFILE_TEXT_BYTES = 254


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
        palette = gdal.ColorTable()
        for position, (value, name) in enumerate(classes.items()):
            colour = QColor((colours or {}).get(name) or class_colour(name, position))
            palette.SetColorEntry(value, colour.getRgb())
        band = writer._dataset.GetRasterBand(1)
        band.SetColorTable(palette)
        band.SetCategoryNames([classes.get(value, "") for value in range(max(classes) + 1)])
        return writer

    def __enter__(self) -> RasterWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self._dataset = None

    def note(self, key: str, value: str) -> None:
        if value:
            self._dataset.SetMetadataItem(key, value)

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
            raise _unwritable(self._path, error) from error


def copy_raster(dataset: gdal.Dataset, path: str) -> None:
    try:
        gdal.Translate(path, dataset, format="GTiff", creationOptions=_OPTIONS).FlushCache()
    except RuntimeError as error:
        raise _unwritable(path, error) from error


def write_features(
    path: str,
    fields: QgsFields,
    shape: str,
    crs: QgsCoordinateReferenceSystem,
    features: Iterable[QgsFeature],
) -> None:
    """In the format that the file's ending names. `shape` is a WKT type, such as Point."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(Path(path).suffix)
    options.fileEncoding = "UTF-8"
    if not options.driverName:
        raise UserError(tr("{name} is no kind of vector file. Use .gpkg.", name=Path(path).name))
    context = QgsCoordinateTransformContext()
    writer = QgsVectorFileWriter.create(
        path, fields, QgsWkbTypes.parseType(shape), crs, context, options
    )
    try:
        for feature in features:
            if options.driverName == "ESRI Shapefile":
                _check_fits_a_shapefile(feature)
            if writer.hasError() or not writer.addFeature(feature):
                break
        if writer.hasError() or not writer.flushBuffer():
            raise _unwritable(path, writer.errorMessage())
    finally:
        del writer


def _check_fits_a_shapefile(feature: QgsFeature) -> None:
    for name, value in zip(feature.fields().names(), feature.attributes()):
        if isinstance(value, str) and len(value.encode()) > _SHAPEFILE_TEXT_BYTES:
            raise UserError(
                tr("A shapefile would cut the field {name} short. Save as .gpkg.", name=name)
            )


def _unwritable(path: str, reason: object) -> UserError:
    return UserError(
        tr(
            "{name} could not be written ({reason}). Check that the disk has free space.",
            name=Path(path).name,
            reason=reason,
        )
    )
