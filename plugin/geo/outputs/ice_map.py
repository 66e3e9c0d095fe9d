"""A map in a chart's terms: how much water, and how much of each kind of ice, lies where."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from qgis.core import QgsGeometry

from ...core.classes import ICE_AND_WATER, NO_DATA, STAGES
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.meanings import LEFT_OUT, Matcher, is_ice, meaning_of
from ...core.reporting import Reporter
from ..charts.sigrid import UNKNOWN_STAGE
from ..raster.class_raster import ClassRaster
from ..raster.fractions import Fractions
from ..raster.grid import Grid, Window
from ..raster.rasterize import Rasterizer
from ..raster.sea_mask import Sea

LAYERS = UNKNOWN_STAGE + 1  # of amounts: water, each stage, and ice of unknown stage


@dataclass(frozen=True)
class IceCells:
    """What one map or several show, on a grid coarse enough to draw a chart on."""

    grid: Grid
    amounts: np.ndarray  # (LAYERS, rows, columns): the share of the cell that each covers
    has_ice: np.ndarray  # (rows, columns): whether any pixel's class is ice

    @cached_property
    def seen(self) -> np.ndarray:
        return np.asarray(self.amounts.any(0))

    def amounts_in(self, zones: np.ndarray, count: int) -> np.ndarray:
        """Add up (count, LAYERS), by each cell's zone. NOTHING is no zone."""
        sums = [np.bincount(zones.ravel() + 1, own.ravel(), count + 1) for own in self.amounts]
        return np.array(sums).T[1:]


def concentration_of(amounts: np.ndarray) -> np.ndarray:
    """The layers are the first axis. It is NaN where nothing was seen."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return 1 - amounts[0] / amounts.sum(0)


class IceMap:
    """Its amounts come from the map's fractions if it keeps any, and else from its pixels."""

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
        # A stage's share would be understated beside ice that is merely first-year, say.
        is_staged = set(filter(is_ice, meanings.values())) <= set(STAGES)
        self._layer = np.full(NO_DATA + 1, NO_DATA, np.uint8)
        for value, meaning in meanings.items():
            if meaning and meaning not in LEFT_OUT:
                is_known = is_staged or not is_ice(meaning)
                self._layer[value] = STAGES.index(str(meaning)) if is_known else UNKNOWN_STAGE
        self._fractions = Fractions.kept_by(raster, reporter)

    def cells(self, step: int, reporter: Reporter) -> IceCells:
        """Measure cells of `step` pixels."""
        grid = self.raster.grid.coarsened(step)
        counts = np.zeros((LAYERS, grid.height, grid.width), np.float32)
        for window, values in self._strips(reporter, step):
            rows = slice(window.top // step, -(-(window.top + window.height) // step))
            for value in self.raster.present(reporter):
                if self._layer[value] != NO_DATA:
                    counts[self._layer[value], rows] += _cell_counts(values == value, step)
        if not counts.any():
            raise UserError(tr("{name} has no classified pixels.", name=self.raster.name))
        has_ice = np.asarray(counts[1:].any(0))
        if self._fractions:
            counts = counts.sum(0) * self._shares_of_cells(self._fractions, step)
        return IceCells(grid, counts / step**2, has_ice)

    def counts_by_polygon(self, polygons: Sequence[QgsGeometry], reporter: Reporter) -> np.ndarray:
        """Count pixels: (polygons, LAYERS)."""
        rasterizer, zones = Rasterizer(self.raster.grid, polygons), len(polygons) + 1
        parts = [
            self._amounts(window, self._layer[values], rasterizer.burn(window) + 1, zones)
            for window, values in self._strips(reporter, 256)
        ]
        return np.sum(parts, 0).T[1:]

    def _strips(self, reporter: Reporter, step: int) -> Iterator[tuple[Window, np.ndarray]]:
        for window, values in self.raster.strips(reporter, step):
            values[self._sea.excluded(window)] = NO_DATA
            yield window, values

    def _layered(self, kept: Fractions) -> np.ndarray:
        shares = np.zeros((LAYERS, *kept.shares.shape[1:]), np.float32)
        for layer, own in zip(self._layer[kept.values], kept.shares):
            if layer != NO_DATA:
                shares[layer] += own
        return shares

    def _shares_of_cells(self, kept: Fractions, step: int) -> np.ndarray:
        """Average the fractions over each cell."""

        def overlaps(pixels: int) -> np.ndarray:
            cells, own = np.arange(pixels) // step, np.arange(pixels) // kept.step
            table = np.zeros((cells[-1] + 1, own[-1] + 1), np.float32)
            np.add.at(table, (cells, own), 1)
            return table

        grid = self.raster.grid
        shares = overlaps(grid.height) @ self._layered(kept) @ overlaps(grid.width).T
        return shares / np.maximum(shares.sum(0), 1e-9)

    def _amounts(
        self, window: Window, layers: np.ndarray, zones: np.ndarray, count: int
    ) -> np.ndarray:
        """Add up (LAYERS, zones), by runs of like pixels."""
        is_start, kept = np.ones(layers.shape, bool), self._fractions
        is_start[:, 1:] = (layers[:, 1:] != layers[:, :-1]) | (zones[:, 1:] != zones[:, :-1])
        if kept:
            is_start[:, :: kept.step] = True
        starts = np.flatnonzero(is_start)
        own, zone = layers.ravel()[starts], zones.ravel()[starts]
        lengths = np.diff(starts, append=layers.size) * (own != NO_DATA)
        if kept is None:
            pairs = np.where(own == NO_DATA, 0, own).astype(np.int64) * count + zone
            return np.bincount(pairs, lengths, LAYERS * count).reshape(-1, count)
        rows, columns = np.divmod(starts, window.width)
        cells = (rows + window.top) // kept.step * kept.shares.shape[2] + columns // kept.step
        shares = self._layered(kept).reshape(LAYERS, -1)
        return np.array([np.bincount(zone, lengths * each[cells], count) for each in shares])


def _cell_counts(mask: np.ndarray, step: int) -> np.ndarray:
    rows = np.pad(mask.view(np.uint8), [(0, -len(mask) % step), (0, 0)])
    down = rows.reshape(-1, step, mask.shape[1]).sum(1, dtype=np.uint16)
    return np.add.reduceat(down, np.arange(0, mask.shape[1], step), 1, np.int64)
