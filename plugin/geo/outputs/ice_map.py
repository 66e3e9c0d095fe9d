"""A map in a chart's terms: how much water, and how much of each kind of ice, lies where."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from qgis.core import QgsGeometry

from ...core.classes import ICE_AND_WATER, NO_DATA, STAGES
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.meanings import LEFT_OUT, Matcher, is_ice, meaning_of
from ...core.reporting import Reporter
from ..raster.class_raster import ClassRaster
from ..raster.fractions import Fractions
from ..raster.grid import Window
from ..raster.rasterize import Rasterizer
from ..raster.sea_mask import Sea


class IceMap:
    """Its classes are water and ice or, where the map tells all its ice by stage, the stages.

    Amounts are in pixels. They come from the map's fractions, if it keeps any.
    """

    def __init__(self, raster: ClassRaster, sea: Sea, matcher: Matcher, reporter: Reporter) -> None:
        self.raster, self._sea, named = raster, sea, raster.classes(reporter)
        meanings = {
            value: meaning_of(matcher.meant(name))
            for value, name in matcher.answerable(named, raster.name).items()
        }
        unknown = [name for value, name in raster.present(reporter).items() if not meanings[value]]
        if unknown:
            raise UserError(
                tr(
                    "{name} has the classes {unknown}, which could be any of {known}. Say what "
                    "each means under Matching classes (CLASSES).",
                    name=raster.name,
                    unknown=listed(unknown, 20),
                    known=listed([*ICE_AND_WATER, *STAGES[1:], *LEFT_OUT], 20),
                )
            )
        is_staged = set(filter(is_ice, meanings.values())) <= set(STAGES)
        self.classes = len(STAGES) if is_staged else 2
        self._position = np.full(NO_DATA + 1, NO_DATA, np.uint8)
        for value, meaning in meanings.items():
            if meaning and meaning not in LEFT_OUT:
                self._position[value] = STAGES.index(str(meaning)) if is_staged else is_ice(meaning)
        self._fractions = Fractions.kept_by(raster, reporter)

    def counts_by_cell(self, step: int, reporter: Reporter) -> np.ndarray:
        """(classes, rows, columns) for cells of `step` pixels."""
        coarse = self.raster.grid.coarsened(step)
        counts = np.zeros((self.classes, coarse.height, coarse.width), np.float32)
        for window, positions in self._strips(reporter):
            rows = np.arange(window.top, window.top + window.height) // step
            cells = np.arange(window.width, dtype=np.int32) // step
            cells = cells + (rows - rows[0]).astype(np.int32)[:, None] * coarse.width
            own = counts[:, rows[0] : rows[-1] + 1]
            own += self._amounts(window, positions, cells, own[0].size).reshape(own.shape)
        if not counts.any():
            raise UserError(tr("{name} has no classified pixels.", name=self.raster.name))
        return counts

    def counts_by_polygon(self, polygons: Sequence[QgsGeometry], reporter: Reporter) -> np.ndarray:
        """(polygons, classes)."""
        rasterizer, zones = Rasterizer(self.raster.grid, polygons), len(polygons) + 1
        parts = [
            self._amounts(window, positions, rasterizer.burn(window) + 1, zones)
            for window, positions in self._strips(reporter)
        ]
        return np.sum(parts, 0).T[1:]

    def _strips(self, reporter: Reporter) -> Iterator[tuple[Window, np.ndarray]]:
        for window, values in self.raster.strips(reporter):
            positions = self._position[values]
            positions[self._sea.excluded(window)] = NO_DATA
            yield window, positions

    def _amounts(
        self, window: Window, positions: np.ndarray, zones: np.ndarray, count: int
    ) -> np.ndarray:
        """(classes, zones), added up by runs of like pixels."""
        is_start, kept = np.ones(positions.shape, bool), self._fractions
        is_start[:, 1:] = (positions[:, 1:] != positions[:, :-1]) | (zones[:, 1:] != zones[:, :-1])
        if kept:
            is_start[:, :: kept.step] = True
        starts = np.flatnonzero(is_start)
        own, zone = positions.ravel()[starts], zones.ravel()[starts]
        lengths = np.diff(starts, append=positions.size) * (own != NO_DATA)
        if kept is None:
            pairs = np.where(own == NO_DATA, 0, own).astype(np.int64) * count + zone
            return np.bincount(pairs, lengths, self.classes * count).reshape(-1, count)
        rows, columns = np.divmod(starts, window.width)
        cells = (rows + window.top) // kept.step * kept.shares.shape[2] + columns // kept.step
        amounts = np.zeros((self.classes, count))
        for position, shares in zip(self._position[kept.values], kept.shares):
            if position != NO_DATA:
                amounts[position] += np.bincount(zone, lengths * shares.ravel()[cells], count)
        return amounts
