"""Bringing users' geometries onto a scene's grid: any CRS, invalid, across 180° or a pole."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsGeometry,
    QgsLineString,
    QgsPolygon,
    QgsRectangle,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ..raster.grid import Grid

_LONGEST_EDGE_DEGREES = 5.0
_LONGEST_STRAIGHT_EDGE = 5000  # metres, which hardly bend in degrees
_WORLD = QgsRectangle(-180, -90, 180, 90)
_FAR_SIDE_METRES = 10_000_000
_POLYGON = QgsWkbTypes.geometryType(QgsPolygon().wkbType())


def is_polygon(geometry: QgsGeometry) -> bool:
    return geometry.type() == _POLYGON


def is_polygon_layer(layer: QgsVectorLayer) -> bool:
    return layer.geometryType() == _POLYGON


def polygons_in(geometry: QgsGeometry) -> QgsGeometry:
    """Without the stray lines and points that repairing and clipping leave."""
    if not is_polygon(geometry):
        parts = [part for part in geometry.asGeometryCollection() if is_polygon(part)]
        geometry = QgsGeometry.unaryUnion(parts) if parts else QgsGeometry()
    return geometry


def rings_of(polygon: QgsGeometry) -> list[np.ndarray]:
    """Give each ring's vertices (n, 2). Holes run the other way round."""
    parts = polygon.forceRHR().asGeometryCollection()
    return [np.array([(p.x(), p.y()) for p in ring]) for part in parts for ring in part.asPolygon()]


class Reprojector:
    """A grid with no CRS is taken to share the layer's."""

    def __init__(
        self, crs: QgsCoordinateReferenceSystem, grid: Grid, context: QgsCoordinateTransformContext
    ) -> None:
        target = grid.crs
        self._from_degrees, self._to_degrees = crs.isGeographic(), target.isGeographic()
        self._to_grid = QgsCoordinateTransform(crs, target, context)
        self._box = grid.outline().boundingBox()
        self._to_local: QgsCoordinateTransform | None = None
        if not (self._to_grid.isShortCircuited() or self._to_degrees):
            # Far from the scene its projection may tear or fold, so nearness is judged in another.
            degrees = QgsCoordinateReferenceSystem("EPSG:4326")
            centre = QgsCoordinateTransform(target, degrees, context).transform(self._box.center())
            local = QgsCoordinateReferenceSystem.fromProj(
                f"+proj=laea +lat_0={centre.y()} +lon_0={centre.x()} +datum=WGS84"
            )
            self._to_local = QgsCoordinateTransform(crs, local, context)
            outline = grid.outline().densifyByCount(8)
            outline.transform(QgsCoordinateTransform(target, local, context))
            self._local_box = outline.boundingBox()
            self._local_box.scale(1.5)

    def place(self, geometry: QgsGeometry) -> QgsGeometry:
        """A flat, valid geometry in the grid's CRS, not clipped. Empty if it lies far away."""
        if geometry.isEmpty():
            return QgsGeometry()
        geometry = _flat(geometry)
        areal = is_polygon(geometry)
        if areal and self._from_degrees and not self._to_degrees and _is_wide(geometry):
            geometry = _along_parallels(geometry)
        try:
            if not self._is_near(geometry):
                return QgsGeometry()
            geometry.transform(self._to_grid)
        except QgsCsException:
            return QgsGeometry()
        if self._to_degrees:
            geometry = _on_the_turn(geometry, self._box)
        if not geometry.boundingBox().intersects(self._box):
            return QgsGeometry()
        return _repaired(geometry) if areal else geometry

    def _is_near(self, geometry: QgsGeometry) -> bool:
        if self._to_local is None:
            return True
        local = QgsGeometry(geometry)
        local.transform(self._to_local)
        if not local.boundingBox().intersects(self._local_box):
            return False
        # A ring around the antipode would seem to enclose the scene.
        return local.closestVertex(self._local_box.center())[4] < _FAR_SIDE_METRES**2


def place_whole(
    polygons: list[QgsGeometry],
    crs: QgsCoordinateReferenceSystem,
    target: QgsCoordinateReferenceSystem,
    context: QgsCoordinateTransformContext,
) -> list[QgsGeometry]:
    """Make polygons flat and valid in `target`, wherever they lie. Degrees are cut at 180°."""
    transform, placed = QgsCoordinateTransform(crs, target, context), []
    for polygon in map(_flat, polygons):
        if crs.isGeographic() and not target.isGeographic() and _is_wide(polygon):
            polygon = _along_parallels(polygon)
        elif target.isGeographic() and not crs.isGeographic():
            polygon = polygon.densifyByDistance(_LONGEST_STRAIGHT_EDGE)
        polygon.transform(transform)
        if target.isGeographic():
            world = QgsGeometry.fromRect(_WORLD)
            polygon = polygons_in(_repaired(_on_the_turn(polygon, _WORLD)).intersection(world))
        placed.append(_repaired(polygon))
    return placed


def _flat(geometry: QgsGeometry) -> QgsGeometry:
    geometry = QgsGeometry(geometry)
    geometry.convertToStraightSegment()
    geometry.get().dropZValue()
    geometry.get().dropMValue()
    return geometry


def _on_the_turn(geometry: QgsGeometry, box: QgsRectangle) -> QgsGeometry:
    """Longitudes repeat every 360°: keep the copies that meet the box."""
    parts = [geometry]
    if is_polygon(geometry) and _is_wide(geometry):
        parts = [_flattened(rings) for rings in _rings(geometry)]
    copies = []
    for part in parts:
        turns = []
        for shift in (0, -360, 360):
            copy = QgsGeometry(part)
            copy.translate(shift, 0)
            turns += [copy] if copy.boundingBox().intersects(box) else []
        copies += turns or [part]
    return copies[0] if len(copies) == 1 else QgsGeometry.unaryUnion(copies)


def _repaired(polygon: QgsGeometry) -> QgsGeometry:
    if polygon.isGeosValid():
        return polygon
    # Part by part, since repairing parts together would cut out where they overlap.
    parts = [polygons_in(part.makeValid()) for part in polygon.asGeometryCollection()]
    return polygons_in(QgsGeometry.unaryUnion([part for part in parts if not part.isEmpty()]))


def _is_wide(in_degrees: QgsGeometry) -> bool:
    return in_degrees.boundingBox().width() > _LONGEST_EDGE_DEGREES


def _rings(in_degrees: QgsGeometry) -> Iterator[list[np.ndarray]]:
    """Each part's rings as (vertices, 2), with longitudes running on through 180°."""
    for part in in_degrees.asGeometryCollection():
        rings = [np.array([(p.x(), p.y()) for p in ring]) for ring in part.asPolygon() if ring]
        for ring in rings:
            jumps = np.diff(ring[:, 0], prepend=ring[0, 0])
            turns = np.round(jumps / 360)
            if np.abs(ring[:, 1]).max() > 89.999 or (np.abs(ring[:, 0]) > 179.999).all():
                turns[np.abs(jumps) > 359.999] = 0  # cut open at 180°, with edges right around
            ring[:, 0] -= 360 * turns.cumsum()
        if rings:
            yield rings


def _polygon(rings: list[np.ndarray]) -> QgsGeometry:
    lines = [QgsLineString(*ring.T.tolist()) for ring in rings]
    polygon = QgsPolygon()
    polygon.setExteriorRing(lines[0])
    for hole in lines[1:]:
        polygon.addInteriorRing(hole)
    return QgsGeometry(polygon)


def _along_parallels(in_degrees: QgsGeometry) -> QgsGeometry:
    """Add vertices to edges so long that they must have been drawn in longitude and latitude."""

    def densified(ring: np.ndarray) -> np.ndarray:
        spans = np.abs(np.diff(ring[:, 0]))
        steps = np.where(spans > _LONGEST_EDGE_DEGREES, np.ceil(4 * spans), 1)
        at = np.concatenate([[0], steps.cumsum()])
        ring = np.stack([np.interp(np.arange(at[-1] + 1), at, axis) for axis in ring.T], 1)
        ring[:, 0] = (ring[:, 0] + 180) % 360 - 180
        return ring

    parts = [_polygon([densified(ring) for ring in rings]) for rings in _rings(in_degrees)]
    return QgsGeometry.collectGeometry(parts)


def _flattened(rings: list[np.ndarray]) -> QgsGeometry:
    """A polygon as a longitude-latitude map shows it: a ring around a pole is closed through it."""

    def area_within(ring: np.ndarray) -> QgsGeometry:
        if abs(ring[-1, 0] - ring[0, 0]) > 180:
            pole = np.copysign(90, ring[:, 1].mean())
            ring = np.vstack([ring, [ring[-1, 0], pole], [ring[0, 0], pole], ring[0]])
        return _repaired(_polygon([ring]))

    area = area_within(rings[0])
    for hole in rings[1:]:
        for shift in (0, -360, 360):
            area = area.difference(area_within(hole + np.array([shift, 0])))
    return area
