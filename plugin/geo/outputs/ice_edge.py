"""The ice edge: the border between a chart's ice and its water, as lines and as a short list."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsWkbTypes

from ..charts.sigrid import CodedPolygon
from ..vector.tables import feature_of, fields_of
from ..vector.writer import Table
from .outlines import boundary_of

USUAL_PERCENT = 10
_MOST_POINTS = 40
_GAP = 1e-6  # of the chart's size. Other people's polygons do not quite meet.
_FIRST_TOLERANCE = 1e-3  # of the chart's size
_LINE = QgsWkbTypes.geometryType(QgsWkbTypes.parseType("LineString"))


def ice_and_water(polygons: list[CodedPolygon], percent: int) -> tuple[QgsGeometry, QgsGeometry]:
    """Unite the polygons on each side of the edge. Land and the unknown are on neither."""
    level = percent / 100 - 1e-9
    ice = [each.geometry for each in polygons if each.concentration >= level]
    water = [each.geometry for each in polygons if each.concentration < level]
    return QgsGeometry.unaryUnion(ice), QgsGeometry.unaryUnion(water)


def edge_lines(polygons: list[CodedPolygon], percent: int) -> list[QgsGeometry]:
    """It ends at land and at no-data, and never runs along them."""
    ice, water = ice_and_water(polygons, percent)
    if ice.isEmpty() or water.isEmpty():
        return []
    gap = _GAP * _size(ice, water)
    lines = _lines_in(boundary_of(ice).intersection(water.buffer(gap, 1)))
    return [line for line in lines if line.length() > 10 * gap]


def edge_table(lines: list[QgsGeometry], percent: int, crs: QgsCoordinateReferenceSystem) -> Table:
    fields = fields_of({"percent": int})
    return Table(fields, "LineString", crs, [feature_of(fields, line, [percent]) for line in lines])


def short_edge(polygons: list[CodedPolygon], lines: list[QgsGeometry]) -> list[QgsGeometry]:
    """Draw the edge with few points, on the water's side of all the ice and of `lines`."""
    ice, water = ice_and_water(polygons, USUAL_PERCENT)
    if water.isEmpty() or (ice.isEmpty() and not lines):
        return []
    size, sea = _size(ice, water), water.removeInteriorRings()
    tolerance = _FIRST_TOLERANCE * size
    ice = QgsGeometry.unaryUnion([ice, *(line.buffer(_GAP * size, 1) for line in lines)])
    ice = ice.buffer(tolerance, 2).simplify(tolerance / 2)  # Its coasts need no detail.
    while True:
        # Simplifying takes back no more than the buffer gave.
        around = ice.buffer(1.25 * tolerance, 4).removeInteriorRings()
        found = _lines_in(boundary_of(around.simplify(tolerance)).intersection(sea))
        if sum(line.constGet().nCoordinates() for line in found) <= _MOST_POINTS:
            return sorted(found, key=QgsGeometry.length, reverse=True)
        tolerance *= 1.3


def _size(*areas: QgsGeometry) -> float:
    box = QgsGeometry.collectGeometry([area for area in areas if not area.isEmpty()]).boundingBox()
    return max(box.width(), box.height())


def _lines_in(geometry: QgsGeometry) -> list[QgsGeometry]:
    parts = [part for part in geometry.asGeometryCollection() if part.type() == _LINE]
    lines = QgsGeometry.collectGeometry(parts).mergeLines().asGeometryCollection()
    return [line for line in lines if not line.isEmpty()]
