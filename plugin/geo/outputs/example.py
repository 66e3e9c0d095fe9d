"""The simulated example: a scene, its SIGRID-3 chart and its truth, on a polar grid."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFields, QgsGeometry

from ...core.classes import STAGES
from ...core.simulation import SimulatedScene
from ..charts.sigrid import sigrid_feature
from ..raster.grid import Grid
from ..raster.rasterize import polygons_of

_PIXEL_METRES = 200.0


def example_grid(size: int, seed: int) -> Grid:
    """In the Beaufort Sea. Scenes of different seeds lie apart, as different scenes would."""
    x, y = (
        -1_900_000 + size * _PIXEL_METRES * (seed % 4),
        500_000 - size * _PIXEL_METRES * (seed // 4 % 4),
    )
    wkt = QgsCoordinateReferenceSystem("EPSG:3413").toWkt()
    return Grid(size, size, (x, _PIXEL_METRES, 0.0, y, 0.0, -_PIXEL_METRES), wkt)


def example_chart(scene: SimulatedScene, grid: Grid, fields: QgsFields) -> list[QgsFeature]:
    patches = defaultdict(list)
    for index, patch in polygons_of(scene.regions + 1, grid):
        patches[index].append(patch)
    sea = scene.regions >= 0
    counts = np.zeros((max(patches) + 1, len(STAGES)), int)
    np.add.at(counts, (scene.regions[sea] + 1, scene.stages[sea]), 1)
    return [
        sigrid_feature(fields, QgsGeometry.collectGeometry(parts), counts[index], empty="L")
        for index, parts in sorted(patches.items())
    ]
