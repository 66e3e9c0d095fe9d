"""From a map of classes back to what a chart holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from osgeo import gdal, gdal_array
from qgis.core import QgsGeometry

from ...core.reporting import Reporter
from ...core.smoothing import blurred
from ..raster.grid import Grid
from ..raster.rasterize import NOTHING, Rasterizer, contours_of, polygons_of
from ..raster.writer import RasterWriter
from ..vector.reproject import polygons_in
from .ice_map import IceMap

_CELLS_ACROSS = 1024
_MOST_RASTER_CELLS_ACROSS = 4096
_CATEGORY_EDGES = (0.05, 0.35, 0.65, 0.85)  # between under 1, 1-3, 4-6, 7-8 and 9-10 tenths
_BROAD = 0.7  # the share of its surroundings that a cell's own kind must hold
_TOLERANCE = 0.95  # of a cell: enough to straighten a staircase


def concentration_of(counts: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return 1 - counts[0] / counts.sum(0)


def write_concentration(path: str, ice_map: IceMap, scale: float, reporter: Reporter) -> None:
    """Write the share of ice in cells of about `scale` pixels."""
    grid = ice_map.raster.grid
    step = max(round(scale), -(-max(grid.width, grid.height) // _MOST_RASTER_CELLS_ACROSS))
    cells = grid.coarsened(step)
    with RasterWriter(path, cells, ["concentration"], floats=True) as writer:
        writer.write(cells.whole, concentration_of(ice_map.counts_by_cell(step, reporter)))
        writer.finish(reporter)


class Draft:
    """The map seen at a scale of some pixels, on a grid fine enough to draw smooth lines."""

    def __init__(self, ice_map: IceMap, scale: float, reporter: Reporter) -> None:
        grid = self._fine = ice_map.raster.grid
        step = -(-max(grid.width, grid.height) // _CELLS_ACROSS)
        self._grid, counts = grid.coarsened(step), ice_map.counts_by_cell(step, reporter)
        self._deviation = max(scale / step / 2, 0.5)
        self._smooth = blurred(counts, self._deviation)
        self._concentration = np.where(counts.any(0), concentration_of(self._smooth), np.nan)

    def ice_edge(self, level: float) -> list[QgsGeometry]:
        """It ends at no-data, and never runs along it."""
        lines = contours_of(self._concentration, self._grid, level)
        return [line.simplify(0.2 * self._grid.pixel_area**0.5) for line in lines]

    def polygons(self, least_pixels: float, land: Sequence[QgsGeometry]) -> list[QgsGeometry]:
        """Of one category of concentration and one main stage, with no gaps or overlaps."""
        category = np.digitize(self._concentration, _CATEGORY_EDGES)
        stage = self._smooth[1:].argmax(0) * (category > 0)
        kinds = np.where(np.isnan(self._concentration), NOTHING, category * 8 + stage).astype(
            np.int32
        )
        kinds = _without_ribbons(kinds, self._deviation)
        least_cells = 1.1 * least_pixels * self._fine.pixel_area / self._grid.pixel_area
        patches = [
            shape for _, shape in polygons_of(_sieved(kinds, least_cells), _in_cells(self._grid))
        ]
        outline, ashore = self._fine.outline(), QgsGeometry.unaryUnion(list(land))
        polygons = []
        for shape in _generalised(patches, self._grid):
            shape = self._grid.to_map(shape)
            shape = shape if outline.contains(shape) else polygons_in(shape.intersection(outline))
            polygons.append(polygons_in(shape.difference(ashore)) if land else shape)
        return [polygon for polygon in polygons if not polygon.isEmpty()]


def _in_cells(grid: Grid) -> Grid:
    return Grid(grid.width, grid.height, (0, 1, 0, 0, 0, 1), "")


def _without_ribbons(kinds: np.ndarray, deviation: float) -> np.ndarray:
    """Smoothing turns a sharp edge into ribbons of every category. Broad patches absorb them."""
    known, present = kinds != NOTHING, np.unique(kinds[kinds != NOTHING])
    members = blurred(kinds == present[:, None, None], deviation)
    pull = blurred(known & (members > _BROAD * members.sum(0)), 2 * deviation)
    return np.where(known & pull.any(0), present[pull.argmax(0)], kinds)


def _sieved(kinds: np.ndarray, least_cells: float) -> np.ndarray:
    """Small patches join a neighbour; the smallest go first, so that they can add up."""
    layers = np.stack([kinds, kinds != NOTHING]).astype(np.int32)
    canvas = gdal_array.OpenArray(layers)
    for share in (1 / 16, 1 / 4, 1, 1):
        band = canvas.GetRasterBand(1)
        gdal.SieveFilter(band, canvas.GetRasterBand(2), band, max(round(share * least_cells), 1), 4)
    canvas.FlushCache()
    return layers[0]


def _generalised(patches: list[QgsGeometry], grid: Grid) -> list[QgsGeometry]:
    """Simplify each shared border once, then rebuild the patches from the borders."""
    borders = QgsGeometry.unaryUnion(
        [QgsGeometry(patch.constGet().boundary()) for patch in patches]
    )
    simple = [line.simplify(_TOLERANCE) for line in borders.mergeLines().asGeometryCollection()]
    faces = QgsGeometry.polygonize([QgsGeometry.unaryUnion(simple)]).asGeometryCollection()
    cells = _in_cells(grid)
    owner, parts = Rasterizer(cells, patches).burn(cells.whole), defaultdict(list)
    for face in faces:
        inside = face.poleOfInaccessibility(0.5)[0].asPoint()
        parts[
            owner[min(int(inside.y()), grid.height - 1), min(int(inside.x()), grid.width - 1)]
        ].append(face)
    return [QgsGeometry.unaryUnion(own) for index, own in parts.items() if index != NOTHING]
