"""Land, from the coastline that ships with QGIS or from a finer one."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsFeatureRequest,
    QgsGeometry,
    QgsRectangle,
    QgsVectorLayer,
)

from ...core.errors import UserError
from ...core.i18n import tr
from ..raster.grid import Grid
from ..raster.rasterize import NOTHING, Rasterizer
from .reproject import Reprojector, polygons_in

_CELLS_ACROSS = 256
_MARGIN = 0.5  # degrees
_MOST_OF_THE_LAND = 0.8


def world_map() -> QgsVectorLayer:
    path = os.path.join(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    world = QgsVectorLayer(f"{path}|layername=countries", tr("Land"), "ogr", options)
    if not world.isValid():
        raise UserError(tr("QGIS's coastline is missing from {path}. Reinstall QGIS.", path=path))
    return world


class Coast:
    """The land in one scene. Natural Earth's 1:10 million countries count lakes as land."""

    def __init__(self, grid: Grid, context: QgsCoordinateTransformContext) -> None:
        self._grid, self._context = grid, context
        self._cells = grid.coarsened(grid.step_for(_CELLS_ACROSS))

    @cached_property
    def coarse(self) -> list[QgsGeometry]:
        return self.land_in(world_map()) if self._grid.crs.isValid() else []

    def land_in(self, layer: QgsVectorLayer) -> list[QgsGeometry]:
        """Read only the part of a coastline that is near, for it may be the whole world's."""
        box, reprojector = (
            self._box_in(layer.crs()),
            Reprojector(layer.crs(), self._grid, self._context),
        )
        near = layer.getFeatures(QgsFeatureRequest(box).setNoAttributes())
        parts = (polygons_in(feature.geometry().clipped(box)) for feature in near)
        placed = (reprojector.place(p) for each in parts for p in each.asGeometryCollection())
        return [shape for shape in placed if not shape.isEmpty()]

    @property
    def is_inland(self) -> bool:
        return bool(self._ashore.all())

    def is_at_sea(self, shapes: Sequence[QgsGeometry]) -> bool:
        """Tell whether most of these polygons' area is off the coast."""
        return _is_mostly_sea(self._ashore[self._burnt(shapes, touching=True)])

    def are_at_sea(self, rows: np.ndarray, columns: np.ndarray) -> bool:
        """Tell the same of some of the scene's pixels. With none, it is true."""
        step = self._grid.step_for(_CELLS_ACROSS)
        return _is_mostly_sea(self._ashore[rows // step, columns // step])

    def is_redrawn_by(self, land: Sequence[QgsGeometry]) -> bool:
        """Other land that covers most of this is taken for a finer coastline."""
        covered = np.count_nonzero(self._burnt(land) & self._ashore)
        return bool(land and covered >= _MOST_OF_THE_LAND * np.count_nonzero(self._ashore))

    @cached_property
    def _ashore(self) -> np.ndarray:
        return self._burnt(self.coarse, touching=False)

    def _burnt(self, shapes: Sequence[QgsGeometry], *, touching: bool = False) -> np.ndarray:
        burnt = Rasterizer(self._cells, shapes).burn(self._cells.whole, touching=touching)
        return burnt != NOTHING

    def _box_in(self, crs: QgsCoordinateReferenceSystem) -> QgsRectangle:
        area = self._grid.outline().boundingBox()
        area.scale(1.1)
        box = QgsCoordinateTransform(self._grid.crs, crs, self._context).transformBoundingBox(area)
        if crs.isGeographic():
            box.grow(_MARGIN)
            if box.width() > 180 or box.xMaximum() > 180 or box.xMinimum() < -180:
                # The scene lies across 180°, or around a pole.
                south, north = (box.yMinimum(), 90) if box.yMinimum() > 0 else (-90, box.yMaximum())
                box = QgsRectangle(-180, south, 180, north)
        return box


def _is_mostly_sea(ashore: np.ndarray) -> bool:
    return 2 * int(ashore.sum()) <= len(ashore)
