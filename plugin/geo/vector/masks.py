"""What the user asks to leave out: polygons, or a raster."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from osgeo import gdal, gdal_array
from qgis.core import (
    QgsCoordinateTransformContext,
    QgsFeatureSource,
    QgsGeometry,
    QgsRasterLayer,
)

from ...core.classes import NO_DATA
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.meanings import LEFT_OUT, meaning_of
from ..raster.class_raster import ClassRaster
from ..raster.grid import Grid
from ..raster.rasterize import NOTHING, polygons_of
from .sources import placed_polygons

_CELLS_ACROSS = 4096


@dataclass(frozen=True)
class Mask:
    source: QgsFeatureSource | QgsRasterLayer | None = None
    context: QgsCoordinateTransformContext = field(default_factory=QgsCoordinateTransformContext)

    def on(self, grid: Grid) -> list[QgsGeometry]:
        """Give it as polygons in a grid's CRS."""
        if isinstance(self.source, QgsRasterLayer):
            return _polygons_of_raster(self.source, grid)
        return placed_polygons(self.source, grid, self.context)


def _polygons_of_raster(layer: QgsRasterLayer, grid: Grid) -> list[QgsGeometry]:
    """A raster leaves out whatever is not 0 or, if it names classes, its land and its no-data."""
    if layer.bandCount() != 1:
        raise UserError(tr("{name} has several bands, so it is no mask.", name=layer.name()))
    raster = ClassRaster.of_layer(layer)
    if not (raster.grid.coincides_with(grid) or (raster.grid.wkt and grid.wkt)):
        raise UserError(
            tr("{name} is on another grid, and a CRS is lacking. Use one grid.", name=raster.name)
        )
    cells = grid.coarsened(grid.step_for(_CELLS_ACROSS))
    values = np.full((cells.height, cells.width), np.nan, np.float32)
    canvas, names = gdal_array.OpenArray(values), raster.names
    cells.georeference(canvas)
    placed = gdal.Translate("", raster.stored, format="VRT")
    raster.grid.georeference(placed)
    gdal.Warp(canvas, placed, **({"srcNodata": "None"} if names else {}))
    canvas.FlushCache()
    if names:
        left_out = [value for value, name in names.items() if meaning_of(name) in LEFT_OUT]
        is_masked = np.isin(values, [*left_out, NO_DATA])
    else:
        is_masked = np.nan_to_num(values) != 0
    return [shape.makeValid() for _, shape in polygons_of(np.where(is_masked, 0, NOTHING), cells)]
