"""The simulated example: a scene, its SIGRID-3 chart and its truth, on a polar grid."""

from __future__ import annotations

from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry

from ...core.simulation import SimulatedScene
from ..charts.sigrid import UNKNOWN_STAGE, CodedPolygon, chart_table, sigrid_codes
from ..raster.grid import Grid
from ..raster.rasterize import polygons_of
from ..vector.writer import Table

_PIXEL_METRES = 200.0
_STAGE_CODES = ("", "81", "83", "87", "93", "95", "99")


def example_grid(size: int, seed: int) -> Grid:
    """In the Beaufort Sea. Scenes of different seeds lie apart, as different scenes would."""
    x, y = (
        -1_900_000 + size * _PIXEL_METRES * (seed % 4),
        500_000 - size * _PIXEL_METRES * (seed // 4 % 4),
    )
    wkt = QgsCoordinateReferenceSystem("EPSG:3413").toWkt()
    return Grid(size, size, (x, _PIXEL_METRES, 0.0, y, 0.0, -_PIXEL_METRES), wkt)


def example_time(seed: int) -> datetime:
    return datetime(2020, 3, 1, 6) + timedelta(minutes=seed % 1000)


def example_chart(scene: SimulatedScene, grid: Grid) -> Table:
    """Its analyst knows the truth, and rounds to the nearest tenth."""
    patches = defaultdict(list)
    for index, patch in polygons_of(scene.regions + 1, grid):
        patches[index].append(patch)
    sea = scene.regions >= 0
    counts = np.zeros((max(patches) + 1, UNKNOWN_STAGE + 1), int)
    np.add.at(counts, (scene.regions[sea] + 1, scene.stages[sea]), 1)
    polygons = []
    for index, parts in sorted(patches.items()):
        own = counts[index]
        codes = sigrid_codes(own / own.sum(), _STAGE_CODES, 0.5) if index else {"POLY_TYPE": "L"}
        polygons.append(CodedPolygon(QgsGeometry.collectGeometry(parts), codes))
    return chart_table(polygons, grid.crs)
