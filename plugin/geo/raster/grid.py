"""Where a raster's pixels lie."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDistanceArea,
    QgsGeometry,
    QgsPointXY,
    QgsUnitTypes,
)
from qgis.PyQt.QtGui import QTransform

from ...core.chips import ALIGNMENT

UNREFERENCED = (0.0, 1.0, 0.0, 0.0, 0.0, -1.0)  # where QGIS draws a raster that has no place
_METRES_PER_DEGREE = 111_195.0
_SCALE_ERROR = 0.1


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def grown(self, margin: int) -> Window:
        left, top, width, height = self
        return Window(left - margin, top - margin, width + 2 * margin, height + 2 * margin)

    def aligned(self) -> Window:
        """Grow it up and to the left, to start where a network needs it to."""
        left, top = self.left % ALIGNMENT, self.top % ALIGNMENT
        return Window(self.left - left, self.top - top, self.width + left, self.height + top)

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

    @classmethod
    def of_array(cls, array: np.ndarray) -> Grid:
        """Make the grid whose coordinates are an array's columns and rows."""
        return cls(array.shape[-1], array.shape[-2], (0, 1, 0, 0, 0, 1), "")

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
        """The side, in metres on the ground, of a square as large as the central pixel."""
        sides = self.pixel_sides()
        return math.sqrt(math.prod(sides)) if sides else None

    def pixel_sides(self) -> list[float] | None:
        """Across and down, in metres on the ground, at the centre.

        A projection that is nearly true to scale keeps its round numbers.
        """
        crs, (_, x_across, x_down, _, y_across, y_down) = self.crs, self.transform
        measured = self._ground_sides(self.width / 2, self.height / 2)
        if crs.isGeographic() or not crs.isValid():
            return measured
        metres = _metres_in_unit(crs)
        nominal = [metres * math.hypot(x_across, y_across), metres * math.hypot(x_down, y_down)]
        errors = (abs(true / stated - 1) for true, stated in zip(measured or nominal, nominal))
        return nominal if max(errors) < _SCALE_ERROR else measured

    def nominal_size(self) -> float:
        """As `pixel_size`, but taking a projection's metres at their word."""
        side = math.sqrt(self.pixel_area)
        if self.crs.isGeographic():
            latitude = math.radians(self.point(self.width / 2, self.height / 2).y())
            return side * _METRES_PER_DEGREE * math.sqrt(abs(math.cos(latitude)))
        return side * _metres_in_unit(self.crs)

    def variation(self) -> float:
        """How many times longer a pixel's side is in one part of the grid than in another."""
        places = product((0.1, 0.5, 0.9), repeat=2)
        sides = filter(
            None, (self._ground_sides(x * self.width, y * self.height) for x, y in places)
        )
        return max((max(lengths) / min(lengths) for lengths in zip(*sides)), default=1)

    def _ground_sides(self, column: float, row: float) -> list[float] | None:
        measure = QgsDistanceArea()
        measure.setSourceCrs(self.crs, QgsCoordinateTransformContext())
        if not (self.crs.isValid() and measure.setEllipsoid("EPSG:7030")):
            return None
        try:
            sides = [
                measure.measureLine(
                    self.point(column - x, row - y), self.point(column + x, row + y)
                )
                for x, y in ((0.5, 0), (0, 0.5))
            ]
        except QgsCsException:
            return None
        return sides if all(0 < side < math.inf for side in sides) else None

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

    def step_for(self, cells: int) -> int:
        """Find the fewest pixels across a cell that leave at most so many cells on a side."""
        return -(-max(self.width, self.height) // cells)

    def coarsened(self, step: int) -> Grid:
        """The grid whose cells are `step` pixels across."""
        return self.scaled(step, step)

    def scaled(self, across: float, down: float) -> Grid:
        """The grid from the same corner whose cells are so many pixels across and down."""
        x, x_across, x_down, y, y_across, y_down = self.transform
        transform = (x, x_across * across, x_down * down, y, y_across * across, y_down * down)
        size = math.ceil(self.width / across), math.ceil(self.height / down)
        return Grid(*size, transform, self.wkt)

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


def _metres_in_unit(crs: QgsCoordinateReferenceSystem) -> float:
    metres = QgsCoordinateReferenceSystem("EPSG:3413").mapUnits()
    return QgsUnitTypes.fromUnitToUnitFactor(crs.mapUnits(), metres)


def _moved(geometry: QgsGeometry, transform: QTransform) -> QgsGeometry:
    moved = QgsGeometry(geometry)
    moved.transform(transform)
    return moved
