"""From regions of cells to polygons that share their borders, simplified toward ice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from qgis.core import QgsGeometry, QgsLineString

from ..raster.grid import Grid
from ..raster.rasterize import NOTHING, Rasterizer, polygons_of

_TOLERANCE = 0.95  # cells, which is enough to straighten a staircase
_OUTWARD_TOLERANCE = 1.9  # cells, by which the lighter side alone may lose


def faces_of(lines: Iterable[QgsGeometry]) -> list[QgsGeometry]:
    """Make the polygons that the lines enclose. Neighbours share each vertex of their border."""
    return QgsGeometry.polygonize([QgsGeometry.unaryUnion(list(lines))]).asGeometryCollection()


def boundary_of(polygon: QgsGeometry) -> QgsGeometry:
    return QgsGeometry(polygon.constGet().boundary())


def outlines(regions: np.ndarray, heaviness: np.ndarray) -> dict[int, QgsGeometry]:
    """Outline each region, in cells. No region loses any of its cells to a lighter one."""
    grid = Grid.of_array(regions)
    patches = polygons_of(regions, grid)
    borders = QgsGeometry.unaryUnion([boundary_of(patch) for _, patch in patches]).mergeLines()
    framed = np.pad(regions, 1, constant_values=NOTHING)

    def region_at(point: np.ndarray) -> int:
        column, row = np.floor(point).astype(int) + 1
        return int(framed[row, column])

    def simplified(border: QgsGeometry) -> QgsGeometry:
        points = np.array([(point.x(), point.y()) for point in border.asPolyline()])
        along = np.sign(points[1] - points[0]) / 2
        across = np.array([-along[1], along[0]])
        left, right = (region_at(points[0] + along + side * across) for side in (1, -1))
        if NOTHING in (left, right):
            return border.simplify(_TOLERANCE)
        points = points if heaviness[left] > heaviness[right] else points[::-1]
        return QgsGeometry(QgsLineString(*simplified_rightward(points).T.tolist()))

    faces, parts = faces_of(map(simplified, borders.asGeometryCollection())), defaultdict(list)
    burnt = Rasterizer(grid, faces).burn(grid.whole).ravel()
    order = np.argsort(burnt, kind="stable")
    members = np.split(regions.ravel()[order], np.searchsorted(burnt[order], range(len(faces))))
    for face, cells in zip(faces, members[1:]):
        if not len(cells):
            inside = face.pointOnSurface().asPoint()
            cells = np.array([region_at(np.array([inside.x(), inside.y()]))])
        known = cells[cells != NOTHING]
        if 2 * len(known) > len(cells):
            parts[int(known[heaviness[known].argmax()])].append(face)
    return {k: QgsGeometry.unaryUnion(own) for k, own in sorted(parts.items())}


def simplified_rightward(points: np.ndarray, tolerance: float = _OUTWARD_TOLERANCE) -> np.ndarray:
    """Douglas-Peucker on `points` (n, 2), but no dropped point lies to the right of the result."""
    kept, spans = {0, len(points) - 1}, [(0, len(points) - 1)]
    while spans:
        start, end = spans.pop()
        offsets, chord = points[start + 1 : end] - points[start], points[end] - points[start]
        if not len(offsets):
            continue
        length = np.hypot(*chord)
        leftward = offsets @ [-chord[1], chord[0]] / max(length, 1e-9)
        nearest = np.clip(offsets @ chord / max(length, 1e-9) ** 2, 0, 1)[:, None] * chord
        distances = np.hypot(*(offsets - nearest).T)
        is_far = distances.max() > 2 * tolerance or not length
        if is_far or distances.max() > tolerance or leftward.min() < -1e-9:
            # Outer corners are preferred, for a line through those needs no further splits.
            worst = distances.argmax() if is_far or leftward.min() > -1e-9 else leftward.argmin()
            middle = start + 1 + int(worst)
            kept.add(middle)
            spans += [(start, middle), (middle, end)]
    return points[sorted(kept)]
