"""Cutting two sets of polygons by each other, into faces that share their borders exactly."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from qgis.core import QgsGeometry, QgsSpatialIndex

from ..raster.rasterize import NOTHING


def holders(faces: Sequence[QgsGeometry], polygons: Sequence[QgsGeometry]) -> list[int]:
    """Find the smallest polygon that holds each face, or NOTHING."""
    index, engines = QgsSpatialIndex(), []
    for number, polygon in enumerate(polygons):
        index.addFeature(number, polygon.boundingBox())
        engines.append(QgsGeometry.createGeometryEngine(polygon.constGet()))
        engines[-1].prepareGeometry()
    areas, found = [polygon.area() for polygon in polygons], []
    for face in faces:
        point = face.pointOnSurface()
        near = index.intersects(point.boundingBox())
        around = (number for number in near if engines[number].contains(point.constGet()))
        found.append(min(around, key=areas.__getitem__, default=NOTHING))
    return found


def shared_borders(faces: Sequence[QgsGeometry]) -> list[Counter[int]]:
    """Measure each face's border with each of its neighbours."""
    borders: list[Counter[int]] = [Counter() for _ in faces]
    first_side: dict[frozenset[tuple[float, float]], int] = {}
    for number, face in enumerate(faces):
        for ring in face.asPolygon():
            points = [(point.x(), point.y()) for point in ring]
            for ends in zip(points, points[1:]):
                other = first_side.setdefault(frozenset(ends), number)
                if other != number:
                    borders[number][other] += math.dist(*ends)  # type: ignore[assignment]
                    borders[other][number] += math.dist(*ends)  # type: ignore[assignment]
    return borders
