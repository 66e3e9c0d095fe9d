"""Between geometries and pixels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from osgeo import gdal, gdal_array, ogr
from qgis.core import QgsGeometry

from .grid import Grid, Window

NOTHING = -1


class Rasterizer:
    """Tells which geometry holds each pixel's centre. Where they overlap, the smallest does."""

    def __init__(self, grid: Grid, geometries: Sequence[QgsGeometry]) -> None:
        in_pixels = [grid.to_pixels(geometry) for geometry in geometries]
        self._order = np.argsort([-geometry.area() for geometry in in_pixels], kind="stable")
        self._order = np.array([i for i in self._order if not in_pixels[i].isEmpty()], int)
        self._shapes = [ogr.CreateGeometryFromWkb(bytes(in_pixels[i].asWkb())) for i in self._order]
        self._boxes = np.array([shape.GetEnvelope() for shape in self._shapes]).reshape(-1, 4).T

    def burn(self, window: Window, *, touching: bool = False) -> np.ndarray:
        """Each pixel's index into the geometries, or NOTHING. `touching` counts any contact."""
        indices = np.full((window.height, window.width), NOTHING, np.int32)
        west, east, north, south = self._boxes
        near = (east >= window.left) & (west <= window.left + window.width)
        near &= (south >= window.top) & (north <= window.top + window.height)
        if not (near.any() and indices.size):  # GDAL crashes on an empty raster.
            return indices
        _source, layer = _layer_of_indices()
        for position in np.flatnonzero(near):
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(self._shapes[position])
            feature.SetField(0, int(self._order[position]))
            layer.CreateFeature(feature)
        canvas = gdal_array.OpenArray(indices)
        canvas.SetGeoTransform((window.left, 1, 0, window.top, 0, 1))
        gdal.RasterizeLayer(canvas, [1], layer, options=["ATTRIBUTE=i", f"ALL_TOUCHED={touching}"])
        canvas.FlushCache()
        return indices


def polygons_of(indices: np.ndarray, grid: Grid) -> list[tuple[int, QgsGeometry]]:
    """Each connected patch of one index other than NOTHING, on the map."""
    canvas = gdal_array.OpenArray(np.stack([indices, indices != NOTHING]).astype(np.int32))
    canvas.SetGeoTransform(grid.transform)
    _source, layer = _layer_of_indices()
    gdal.Polygonize(canvas.GetRasterBand(1), canvas.GetRasterBand(2), layer, 0)
    return [(feature.GetField(0), _geometry_of(feature)) for feature in layer]


def contours_of(values: np.ndarray, grid: Grid, level: float) -> list[QgsGeometry]:
    """Lines on the map, which stop at NaN. `values` are not negative."""
    canvas = gdal_array.OpenArray(np.nan_to_num(values, nan=NOTHING))
    canvas.SetGeoTransform(grid.transform)
    _source, layer = _layer_of_indices()
    gdal.ContourGenerate(canvas.GetRasterBand(1), 0, 0, [level], 1, NOTHING, layer, 0, -1)
    return [_geometry_of(feature) for feature in layer]


def _geometry_of(feature: ogr.Feature) -> QgsGeometry:
    shape, geometry = feature.GetGeometryRef(), QgsGeometry()
    shape.FlattenTo2D()
    geometry.fromWkb(bytes(shape.ExportToWkb()))
    return geometry


def _layer_of_indices() -> tuple[ogr.DataSource, ogr.Layer]:
    """The layer lives only as long as its source."""
    driver = ogr.GetDriverByName("MEM") or ogr.GetDriverByName("Memory")  # renamed in GDAL 3.11
    source = driver.CreateDataSource("")
    layer = source.CreateLayer("")
    layer.CreateField(ogr.FieldDefn("i", ogr.OFTInteger))
    return source, layer
