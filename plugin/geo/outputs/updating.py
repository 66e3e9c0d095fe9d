"""From the last chart and a draft of today's maps to today's chart.

Both are cut by each other into faces. A face keeps its old polygon unless the maps show a real
change in it, so every border is either an old one, unmoved, or one of the draft's.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from qgis.core import QgsGeometry

from ..charts.egg import Egg
from ..charts.sigrid import ICEBERGS, SOURCE_SEPARATOR, TRACE, UNKNOWN_STAGE, CodedPolygon, Codes
from ..raster.grid import Grid
from ..raster.rasterize import NOTHING, Rasterizer
from .drafting import Generalisation
from .ice_map import concentration_of
from .morphology import dilated
from .mosaic import Mosaic
from .outlines import boundary_of, faces_of
from .overlay import holders, shared_borders
from .scraps import Region, absorb_scraps

# A polygon is redrawn once the maps show this much more ice, or less, than its code allows.
_MORE_ICE, _LESS_ICE = 0.1, 0.2
_THICKER_ICE, _THINNER_ICE = 0.15, 0.3
_PATCHINESS = 0.4  # of the deviation of single pixels
_WHOLLY_SEEN = 0.9
_WORTH_NAMING = 0.1  # of a polygon, for a scene to be among its sources
# A border that has moved by less than these parts of the scale has not really moved.
_STEADY_WIDTH, _STEADY_ADVANCE = 0.5, 0.25


class Status(str, Enum):
    """The values are those of a chart's STATUS field."""

    NEW = "new"
    CONFIRMED = "confirmed"
    CARRIED = "carried"


@dataclass(frozen=True)
class Change:
    geometry: QgsGeometry
    before: CodedPolygon | None
    after: CodedPolygon


def charted_days(chart: Sequence[CodedPolygon], grid: Grid) -> np.ndarray:
    """Give the ordinal of the day on which each cell was last observed, or 0."""
    days = [each.observed.toordinal() if each.observed else 0 for each in chart]
    return np.array([*days, 0])[
        Rasterizer(grid, [each.geometry for each in chart]).burn(grid.whole)
    ]


class Update:
    """Its `chart` is the new one, and its `changes` are the areas whose polygon is another."""

    def __init__(
        self,
        last: Sequence[CodedPolygon],
        drafted: Sequence[CodedPolygon],
        mosaic: Mosaic,
        how: Generalisation,
    ) -> None:
        outline, self._mosaic, self._how = mosaic.outline, mosaic, how
        is_near = [not each.is_land and outline.intersects(each.geometry) for each in last]
        old = [each for each, near in zip(last, is_near) if near]
        self._polygons, self._first_new = [*old, *drafted], len(old)
        self._faces = faces_of(boundary_of(each.geometry) for each in self._polygons)
        self._old = holders(self._faces, [each.geometry for each in old])
        self._borders = shared_borders(self._faces)

        cells = mosaic.cells
        self._zones = Rasterizer(cells.grid, self._faces).burn(cells.grid.whole)
        evidence = np.where(self._fringe(old), NOTHING, self._zones)
        self._amounts = cells.amounts_in(evidence, len(self._faces))
        self._has_ice = np.isin(np.arange(len(self._faces)), evidence[cells.has_ice])
        self._has_ice |= concentration_of(self._amounts.T) >= TRACE
        self._holds_overall = [self._holds(number) for number in range(len(old))]
        new = holders(self._faces, [each.geometry for each in drafted])
        owners = [self._owner(face, own) for face, own in enumerate(new)]
        owners = self._without_scraps(self._with_water_joined(owners))

        self.chart = [each for each, near in zip(last, is_near) if not near]
        self.changes: list[Change] = []
        for owner in sorted(set(owners) - {NOTHING}):
            self._add(owner, [face for face, own in enumerate(owners) if own == owner])

    def _fringe(self, old: Sequence[CodedPolygon]) -> np.ndarray:
        """Find the ice-free cells so near the old ice that ice in them has not really moved."""
        grid = self._mosaic.cells.grid
        by_polygon = np.array([*(each.concentration for each in old), np.nan])
        concentration = np.append(by_polygon[self._old], np.nan)[self._zones]
        reach = _STEADY_ADVANCE * self._how.scale / grid.pixel_area**0.5
        return (concentration == 0) & dilated(concentration > 0, reach)

    def _owner(self, face: int, drafted: int) -> int:
        """Choose between a face's old polygon and its drafted one."""
        old, shape = self._old[face], self._faces[face]
        new = NOTHING if drafted == NOTHING else self._first_new + drafted
        is_thin = 2 * shape.area() / shape.length() < _STEADY_WIDTH * self._how.scale
        if old == NOTHING:  # A sliver beside the old chart is only another drawing of its coast.
            is_coast = is_thin and any(self._old[n] != NOTHING for n in self._borders[face])
            return NOTHING if is_coast else new
        egg = self._polygons[old].egg
        if new == NOTHING or not self._amounts[face].any():
            return old
        if egg is None or (self._has_ice[face] and not egg.total.high):
            return new
        ice, (low, high) = float(concentration_of(self._amounts[face])), egg.total
        # A belt of ice in open water is thin too, but it is not a border that has shifted.
        if is_thin and (low or ice <= high + _MORE_ICE):
            return old
        if not self._holds_overall[old] or (low and not self._has_ice[face]):
            return new if low or ice > high + _MORE_ICE else old
        # Drift ice is patchy, so a part of a polygon may well differ from the whole.
        patchiness = _PATCHINESS * np.sqrt(low * (1 - low))
        return old if _allows(egg, ice, patchiness) else new

    def _holds(self, old: int) -> bool:
        """Tell whether all that was seen of a polygon, taken together, fits its egg."""
        egg, amounts = self._polygons[old].egg, self._amounts[np.equal(self._old, old)].sum(0)
        if egg is None or not amounts.any():
            return True
        shares = amounts / amounts.sum()
        thickness = 0 if shares[UNKNOWN_STAGE] else egg.excess_of_thickness(shares[:UNKNOWN_STAGE])
        return _allows(egg, 1 - shares[0]) and -_THINNER_ICE <= thickness <= _THICKER_ICE

    def _with_water_joined(self, owners: list[int]) -> list[int]:
        """Where the ice has drawn back, the old ice-free polygon grows after it."""
        is_free = [*(each.concentration == 0 for each in self._polygons), False]
        had_icebergs = [*(_has_icebergs(each.codes) for each in self._polygons), False]
        owners = list(owners)
        reached = [
            f for f, owner in enumerate(owners) if is_free[owner] and owner < self._first_new
        ]
        for face in reached:
            for near in self._borders[face]:
                is_new_water = owners[near] >= self._first_new and is_free[owners[near]]
                if is_new_water and not had_icebergs[self._old[near]]:
                    owners[near] = owners[face]
                    reached.append(near)
        return owners

    def _without_scraps(self, owners: list[int]) -> list[int]:
        """Give the slivers that cutting has left to their neighbours."""
        parts = self._connected_parts(owners)
        part_of = {face: number for number, faces in enumerate(parts) for face in faces}
        cut = {old for old, own in zip(self._old, owners) if old != own} - {NOTHING}
        regions = []
        for number, faces in enumerate(parts):
            owner, borders, inner = owners[faces[0]], Counter[int](), 0.0
            for face in faces:
                for neighbour, length in self._borders[face].items():
                    if part_of.get(neighbour) == number:
                        inner += length
                    elif neighbour in part_of:
                        borders[part_of[neighbour]] += length
            area = sum(self._faces[face].area() for face in faces)
            perimeter = sum(self._faces[face].length() for face in faces) - inner
            polygon = self._polygons[owner]
            ice = np.nan_to_num(polygon.concentration, nan=1)
            may_go = owner >= self._first_new or owner in cut
            # Unknown ice takes nothing in, and so has no neighbours.
            borders = Counter(
                {n: v for n, v in borders.items() if self._is_known(owners, parts[n])}
            )
            borders = borders if polygon.egg else Counter()
            shares = np.array([1 - ice, ice])
            regions.append(Region(area, perimeter, shares, bool(ice), may_go, borders))
        hosts = absorb_scraps(
            regions, self._how.least_area / 2, _STEADY_WIDTH * self._how.scale / 2
        )
        return [
            owners[parts[hosts[part_of[face]]][0]] if face in part_of else NOTHING
            for face in range(len(owners))
        ]

    def _is_known(self, owners: list[int], faces: list[int]) -> bool:
        return self._polygons[owners[faces[0]]].codes.get("CT", "99") != "99"

    def _connected_parts(self, owners: list[int]) -> list[list[int]]:
        parts, left = [], {face for face, owner in enumerate(owners) if owner != NOTHING}
        for first in sorted(left):
            if first in left:
                left.remove(first)
                parts.append([first])
                for face in parts[-1]:
                    alike = [n for n in self._borders[face] if owners[n] == owners[face]]
                    parts[-1] += [n for n in alike if n in left]
                    left.difference_update(alike)
        return parts

    def _add(self, owner: int, faces: list[int]) -> None:
        polygon, mosaic = self._polygons[owner], self._mosaic
        taken = defaultdict(list)  # faces, by the old polygon that had them
        for face in faces:
            if self._old[face] != owner:
                taken[self._old[face]].append(self._faces[face])
        if taken or len(faces) != self._old.count(owner):
            polygon = replace(
                polygon, geometry=QgsGeometry.unaryUnion([self._faces[f] for f in faces])
            )
        sources = mosaic.source[np.isin(self._zones, faces)]
        counts = np.bincount(sources[sources != NOTHING], minlength=1)
        seen = counts.sum() * mosaic.cells.grid.pixel_area / polygon.geometry.area()
        is_new = owner >= self._first_new
        if is_new or seen >= _WHOLLY_SEEN:
            main = [n for n in np.argsort(-counts) if counts[n] >= _WORTH_NAMING * counts.max()]
            times = [mosaic.observations[n].time for n in main]
            polygon = replace(
                polygon,
                source=SOURCE_SEPARATOR.join(mosaic.observations[n].title for n in main[:3]),
                observed=min(filter(None, times)) if all(times) else None,
                status=(Status.NEW if is_new else Status.CONFIRMED).value,
            )
        before = {old: None if old == NOTHING else self._polygons[old] for old in taken}
        if is_new and any(each and _has_icebergs(each.codes) for each in before.values()):
            polygon = replace(polygon, codes=_with_icebergs(polygon.codes))
        self.chart.append(polygon)
        for old, shapes in taken.items():
            self.changes.append(Change(QgsGeometry.unaryUnion(shapes), before[old], polygon))


def _allows(egg: Egg, ice: float, slack: float = 0) -> bool:
    return bool(egg.total.low - _LESS_ICE - slack <= ice <= egg.total.high + _MORE_ICE + slack)


def _has_icebergs(codes: Codes) -> bool:
    return codes.get("CT") == "02" or ICEBERGS in map(codes.get, ("CN", "SA", "SB", "SC", "CD"))


def _with_icebergs(codes: Codes) -> Codes:
    """No map shows icebergs, so none can show that they have gone."""
    if codes["CT"] in ("98", "01"):
        return {"POLY_TYPE": "I", "CT": "02", "SA": ICEBERGS, "FA": "10"}
    return codes if "CN" in codes else codes | {"CN": ICEBERGS}
