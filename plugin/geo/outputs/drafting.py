"""From what maps show to a chart's polygons. docs/methods.md gives the steps and their reasons."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsGeometry

from ...core.reporting import Reporter
from ...core.smoothing import blurred
from ..charts.sigrid import OPEN_WATER, CodedPolygon, Codes, open_water, sigrid_codes
from ..raster.grid import Grid
from ..raster.rasterize import NOTHING, Rasterizer, polygons_of
from ..raster.writer import RasterWriter
from ..vector.reproject import polygons_in
from .ice_map import LAYERS, IceCells, IceMap, concentration_of
from .morphology import closed, dilated
from .outlines import outlines
from .scraps import Region, absorb_scraps

CELLS_ACROSS = 1024
_MOST_RASTER_CELLS_ACROSS = 4096
_SCALES_ACROSS, _LEAST_SCALE = 60, 8  # across a map, and in pixels
_SCALES_IN_A_POLYGON = 4
_CATEGORY_EDGES = (0.325, 0.625, 0.825)  # between up to 3, 4 to 6, 7 to 8, and 9 to 10 tenths
_GROWTH_STEPS = 6
_MARGIN = 1.15  # Simplifying a polygon may cost it some of its area.


@dataclass(frozen=True)
class Generalisation:
    """Both are in the units of the CRS."""

    scale: float
    least_area: float

    @classmethod
    def for_map(cls, grid: Grid, scale_km: float, least_km2: float) -> Generalisation:
        """Either figure may be 0, for the one that suits the map's size."""
        pixel = math.sqrt(grid.pixel_area)
        kilometre = pixel * 1000 / (grid.pixel_size() or 1000)
        usual = pixel * max(max(grid.width, grid.height) / _SCALES_ACROSS, _LEAST_SCALE)
        scale = scale_km * kilometre or usual
        return cls(scale, least_km2 * kilometre**2 or _SCALES_IN_A_POLYGON * scale**2)


def write_concentration(path: str, ice_map: IceMap, scale: float, reporter: Reporter) -> None:
    """Write the share of ice in cells about `scale` across."""
    grid = ice_map.raster.grid
    step = max(round(scale / math.sqrt(grid.pixel_area)), grid.step_for(_MOST_RASTER_CELLS_ACROSS))
    cells = ice_map.cells(step, reporter)
    with RasterWriter(path, cells.grid, ["concentration"], floats=True) as writer:
        writer.write(cells.grid.whole, concentration_of(cells.amounts))
        writer.finish(reporter)


def draft(
    cells: IceCells, how: Generalisation, within: QgsGeometry, land: Sequence[QgsGeometry]
) -> list[CodedPolygon]:
    """Draw polygons that have no gaps or overlaps, and code each by what its cells hold."""
    grid = cells.grid
    scale = max(how.scale / math.sqrt(grid.pixel_area), 1)
    least = _MARGIN * how.least_area / grid.pixel_area
    pack = _solid_pack(cells, scale)
    extent = _ice_extent(cells, pack, scale, least)
    zones = _patches(_kinds(cells, pack, extent & ~pack, scale))
    regions = _regions(cells, zones, extent)
    owner = absorb_scraps(regions, least, scale / 2)
    owner = _with_islands_joined(regions, owner, zones, least)
    zones = np.append(owner, NOTHING)[zones]

    amounts, icy = cells.amounts_in(zones, len(regions)), set(np.unique(zones[extent]).tolist())
    heaviness = np.nan_to_num(concentration_of(amounts.T)) + [k in icy for k in range(len(regions))]
    ashore, polygons = QgsGeometry.unaryUnion(list(land)), []
    for index, shape in outlines(zones, heaviness).items():
        shape = grid.to_map(shape)
        shape = shape if within.contains(shape) else polygons_in(shape.intersection(within))
        shape = polygons_in(shape.difference(ashore)) if land else shape
        if not shape.isEmpty():
            polygons.append(CodedPolygon(shape, codes_for(amounts[index], has_ice=index in icy)))
    return polygons


def codes_for(amounts: np.ndarray, *, has_ice: bool) -> Codes:
    codes = sigrid_codes(amounts / amounts.sum())
    return open_water() if has_ice and codes["POLY_TYPE"] == "W" else codes


def _solid_pack(cells: IceCells, scale: float) -> np.ndarray:
    """Find the very close ice that has room for a disc whose radius is the scale."""
    is_close = concentration_of(cells.amounts) >= _CATEGORY_EDGES[-1]
    return is_close & ~closed(cells.seen & ~is_close, scale, cells.seen)


def _ice_extent(cells: IceCells, pack: np.ndarray, scale: float, least: float) -> np.ndarray:
    """Take all the ice, the water among and around loose ice, and room around small patches."""
    concentration = np.nan_to_num(concentration_of(cells.amounts))
    icy = pack | cells.has_ice | (concentration >= OPEN_WATER)
    # A pack ends where it is seen to, but loose ice reaches as far as its concentration does.
    icy |= blurred(concentration * ~pack, scale / 2) >= OPEN_WATER
    extent = closed(icy, scale, cells.seen)
    for _ in range(_GROWTH_STEPS):
        patches = _patches(np.where(extent, 0, NOTHING))
        small = extent & (np.bincount(patches.ravel() + 1) < least)[patches + 1]
        if not small.any():
            break
        radius = max(math.sqrt(least / math.pi) / (_GROWTH_STEPS - 2), 1)
        extent = closed(extent | dilated(small, radius), scale, cells.seen)
    return extent


def _kinds(cells: IceCells, pack: np.ndarray, loose: np.ndarray, scale: float) -> np.ndarray:
    """Number each pair of a category of concentration and a main stage. Water is 0.

    Each zone is smoothed by itself, so a sharp edge grows no ribbons of the categories between.
    """
    present = np.flatnonzero(cells.amounts.any((1, 2)))
    smooth = np.zeros_like(cells.amounts)
    for zone in (pack, loose):
        smooth[present] += zone * blurred(cells.amounts[present] * zone, scale)
    category = np.digitize(concentration_of(smooth), _CATEGORY_EDGES)
    kinds = 1 + category * LAYERS + smooth[1:].argmax(0) * (category > 0)
    return np.where(cells.seen, kinds * (pack | loose), NOTHING)


def _patches(kinds: np.ndarray) -> np.ndarray:
    """Number the connected patches of one kind."""
    grid = Grid.of_array(kinds)
    return Rasterizer(grid, [shape for _, shape in polygons_of(kinds, grid)]).burn(grid.whole)


def _regions(cells: IceCells, zones: np.ndarray, extent: np.ndarray) -> list[Region]:
    count = int(zones.max()) + 1
    areas, amounts = np.bincount(zones.ravel() + 1)[1:], cells.amounts_in(zones, count)
    has_ice = np.isin(np.arange(count), zones[extent])
    regions = [
        Region(float(area), 0, own / own.sum(), bool(icy))
        for area, own, icy in zip(areas, amounts, has_ice)
    ]
    framed = np.pad(zones, 1, constant_values=NOTHING)
    sides = ((framed[1:], framed[:-1]), (framed[:, 1:], framed[:, :-1]))
    pairs = np.concatenate([np.stack([a[a != b], b[a != b]], 1) for a, b in sides])
    for pair, length in zip(*(each.tolist() for each in np.unique(pairs, False, False, True, 0))):
        for own, other in (pair, pair[::-1]):
            if own != NOTHING:
                regions[own].perimeter += length
                regions[own].borders.update({other: length} if other != NOTHING else {})
    return regions


def _with_islands_joined(
    regions: list[Region], owner: np.ndarray, zones: np.ndarray, least: float
) -> np.ndarray:
    """A scrap that no neighbour can take, such as a fjord's end, joins the nearest of its like."""
    known = zones != NOTHING
    cells, owners = np.argwhere(known), owner[zones[known]]
    large = [index for index in np.unique(owner) if regions[index].area >= least]
    for index in np.setdiff1d(owner, large):
        scrap = regions[index]
        hosts = [
            n
            for n in large
            if regions[n].has_ice >= scrap.has_ice and regions[n].shares[0] <= scrap.shares[0] + 0.1
        ]
        if hosts:
            among = np.isin(owners, hosts)
            distances = np.abs(cells[among] - cells[owners == index].mean(0)).sum(1)
            owner = np.where(owner == index, owners[among][distances.argmin()], owner)
    return owner
