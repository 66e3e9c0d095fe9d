"""Where a raster's pixels lie."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsPointXY, QgsUnitTypes
from qgis.PyQt.QtGui import QTransform

UNREFERENCED = (0.0, 1.0, 0.0, 0.0, 0.0, -1.0)  # where QGIS draws a raster that has no place
_METRES_PER_DEGREE = 111_195.0


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def grown(self, margin: int) -> Window:
        left, top, width, height = self
        return Window(left - margin, top - margin, width + 2 * margin, height + 2 * margin)

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Its rows and columns in an array that covers `outer`."""
        top, left = self.top - outer.top, self.left - outer.left
        return slice(top, top + self.height), slice(left, left + self.width)


@dataclass(frozen=True)
class Grid:
    width: int
    height: int
    transform: tuple[float, ...]  # GDAL's six coefficients
    wkt: str  # empty where there is no CRS

    @property
    def crs(self) -> QgsCoordinateReferenceSystem:
        return QgsCoordinateReferenceSystem.fromWkt(self.wkt)

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def pixel_area(self) -> float:
        """In the CRS's units."""
        return abs(self._to_map.determinant())

    @property
    def _to_map(self) -> QTransform:
        x, x_across, x_down, y, y_across, y_down = self.transform
        return QTransform(x_across, y_across, x_down, y_down, x, y)

    def pixel_size(self) -> float | None:
        """The side, in metres, of a square as large as the central pixel."""
        crs, side = self.crs, math.sqrt(self.pixel_area)
        if not crs.isValid():
            return None
        if crs.isGeographic():
            latitude = math.radians(self.point(self.width / 2, self.height / 2).y())
            return side * _METRES_PER_DEGREE * math.sqrt(abs(math.cos(latitude)))
        metres = QgsCoordinateReferenceSystem("EPSG:3413").mapUnits()
        return side * QgsUnitTypes.fromUnitToUnitFactor(crs.mapUnits(), metres)

    def point(self, column: float, row: float) -> QgsPointXY:
        return QgsPointXY(*gdal.ApplyGeoTransform(self.transform, column, row))

    def to_map(self, in_pixels: QgsGeometry) -> QgsGeometry:
        return _moved(in_pixels, self._to_map)

    def to_pixels(self, on_map: QgsGeometry) -> QgsGeometry:
        x, x_across, x_down, y, y_across, y_down = gdal.InvGeoTransform(self.transform)
        return _moved(on_map, QTransform(x_across, y_across, x_down, y_down, x, y))

    def outline(self, window: Window | None = None) -> QgsGeometry:
        left, top, width, height = window or self.whole
        corners = ((0, 0), (width, 0), (width, height), (0, height))
        return QgsGeometry.fromPolygonXY([[self.point(left + x, top + y) for x, y in corners]])

    def clipped(self, window: Window) -> Window:
        left, top = max(window.left, 0), max(window.top, 0)
        right = min(window.left + window.width, self.width)
        bottom = min(window.top + window.height, self.height)
        return Window(left, top, max(right - left, 0), max(bottom - top, 0))

    def windows(self, width: int, height: int) -> Iterator[Window]:
        for top in range(0, self.height, height):
            for left in range(0, self.width, width):
                yield self.clipped(Window(left, top, width, height))

    def coarsened(self, step: int) -> Grid:
        """The grid whose cells are `step` pixels across."""
        x, x_across, x_down, y, y_across, y_down = self.transform
        transform = (x, x_across * step, x_down * step, y, y_across * step, y_down * step)
        return Grid(-(-self.width // step), -(-self.height // step), transform, self.wkt)

    def part(self, window: Window) -> Grid:
        corner, (_, x_across, x_down, _, y_across, y_down) = self.point(*window[:2]), self.transform
        transform = (corner.x(), x_across, x_down, corner.y(), y_across, y_down)
        return Grid(window.width, window.height, transform, self.wkt)

    def coincides_with(self, other: Grid) -> bool:
        """To within a hundredth of a pixel. A grid with no CRS may share any."""
        if self.whole != other.whole or (self.wkt and other.wkt and self.crs != other.crs):
            return False
        corners = (0, 0), (self.width, 0), (0, self.height)
        apart = max(self.point(*corner).sqrDist(other.point(*corner)) for corner in corners)
        return apart < 1e-4 * self.pixel_area

    def centre_of(self, pixel: int) -> QgsPointXY:
        """`pixel` is an id: its row times the width, plus its column."""
        row, column = divmod(pixel, self.width)
        return self.point(column + 0.5, row + 0.5)

    def pixel_at(self, point: QgsPointXY) -> int | None:
        place = gdal.ApplyGeoTransform(gdal.InvGeoTransform(self.transform), point.x(), point.y())
        if not (0 <= place[0] < self.width and 0 <= place[1] < self.height):
            return None
        return int(place[1]) * self.width + int(place[0])

    def georeference(self, dataset: gdal.Dataset) -> None:
        if self.wkt or self.transform != UNREFERENCED:
            dataset.SetGeoTransform(self.transform)
            dataset.SetProjection(self.wkt)


def _moved(geometry: QgsGeometry, transform: QTransform) -> QgsGeometry:
    moved = QgsGeometry(geometry)
    moved.transform(transform)
    return moved
