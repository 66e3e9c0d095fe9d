"""Several maps on one grid, where the newest wins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from osgeo import gdal, gdal_array
from qgis.core import QgsGeometry

from ..raster.grid import Grid
from ..raster.rasterize import NOTHING
from .ice_map import LAYERS, IceCells, concentration_of

_CELLS_ACROSS = 1536
_LEAST_COVER = 0.02  # of a cell. Resampling smears less than this beyond a map's edge.


@dataclass(frozen=True)
class Observation:
    """What one map shows. Its cells are in its own CRS, and its outline in the chart's."""

    title: str
    time: datetime | None
    cells: IceCells
    outline: QgsGeometry


@dataclass(frozen=True)
class Mosaic:
    cells: IceCells
    observations: list[Observation]
    source: np.ndarray  # (rows, columns): the observation that each cell is from, or NOTHING

    @property
    def outline(self) -> QgsGeometry:
        return QgsGeometry.unaryUnion([each.outline for each in self.observations])


def overlapping_groups(observations: Sequence[Observation]) -> list[list[Observation]]:
    """Maps that lie far apart need no common grid, which would be a coarse one."""
    areas = QgsGeometry.unaryUnion([each.outline for each in observations]).asGeometryCollection()
    return [
        [each for each in observations if area.contains(each.outline.pointOnSurface())]
        for area in areas
    ]


def common_grid(observations: Sequence[Observation], wkt: str) -> Grid:
    """A single map in that CRS keeps its own."""
    own = observations[0].cells.grid
    if len(observations) == 1 and own.wkt == wkt:
        return own
    box = QgsGeometry.collectGeometry([each.outline for each in observations]).boundingBox()
    finest = min(
        math.sqrt(each.outline.area() / (each.cells.grid.width * each.cells.grid.height))
        for each in observations
    )
    side = max(finest, max(box.width(), box.height()) / _CELLS_ACROSS)
    size = (math.ceil(length / side - 1e-6) for length in (box.width(), box.height()))
    return Grid(*size, (box.xMinimum(), side, 0, box.yMaximum(), 0, -side), wkt)  # type: ignore[call-arg]


def mosaic_of(observations: list[Observation], grid: Grid, charted_days: np.ndarray) -> Mosaic:
    """Of two maps that cannot be put in order, the one with more ice wins.

    `charted_days` holds, for each cell, the ordinal of the day before which no map counts.
    """
    amounts = np.zeros((LAYERS, grid.height, grid.width), np.float32)
    has_ice, source = np.zeros(amounts.shape[1:], bool), np.full(amounts.shape[1:], NOTHING)
    # Maps of unknown time come last, so that they are weighed against the newest of the others.
    ordered = sorted(observations, key=lambda each: each.time or datetime.max)
    for index, observation in enumerate(ordered):
        own, time = _resampled(observation.cells, grid), observation.time
        is_older = np.array([bool(time and each.time and each.time < time) for each in ordered])
        is_icier = concentration_of(own.amounts) > concentration_of(amounts)
        # At the rim of a map, a sliver of a cell must not stand for all of it.
        is_fuller = own.amounts.sum(0) > amounts.sum(0) / 2
        wins = own.seen & ((source == NOTHING) | (is_fuller & (is_older[source] | is_icier)))
        if time:
            wins &= charted_days <= time.toordinal()
        amounts[:, wins], has_ice[wins], source[wins] = (
            own.amounts[:, wins],
            own.has_ice[wins],
            index,
        )
    return Mosaic(IceCells(grid, amounts, has_ice), ordered, source)


def _resampled(cells: IceCells, grid: Grid) -> IceCells:
    if cells.grid == grid:
        return cells
    present = np.flatnonzero(cells.amounts.any((1, 2)))
    layers = np.concatenate([cells.amounts[present], cells.has_ice[None]]).astype(np.float32)
    found = np.zeros((len(layers), grid.height, grid.width), np.float32)
    source, target = gdal_array.OpenArray(layers), gdal_array.OpenArray(found)
    cells.grid.georeference(source)
    grid.georeference(target)
    gdal.Warp(target, source, resampleAlg="average")
    target.FlushCache()
    amounts = np.zeros((LAYERS, grid.height, grid.width), np.float32)
    amounts[present] = found[:-1] * (found[:-1].sum(0) > _LEAST_COVER)
    return IceCells(grid, amounts, (found[-1] > 0) & amounts.any(0))
