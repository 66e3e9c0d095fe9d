"""Which pixels of a scene may be mapped."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsGeometry

from ...core.classes import NO_DATA
from .class_raster import ClassRaster
from .grid import Grid, Window
from .rasterize import NOTHING, Rasterizer


class Sea:
    """Everything outside `land`. Where `charted` is given, it is also either inside that or,
    if a `coast` is given too, outside the coast's polygons.
    """

    def __init__(
        self,
        grid: Grid,
        land: Sequence[QgsGeometry],
        charted: Sequence[QgsGeometry] | None = None,
        coast: Sequence[QgsGeometry] | None = None,
    ) -> None:
        self._grid, self._shapes = grid, (land, charted, coast)
        self._land = Rasterizer(grid, land) if land else None
        self._charted = None if charted is None else Rasterizer(grid, charted)
        self._coast = None if coast is None else Rasterizer(grid, coast)

    def on(self, grid: Grid) -> Sea:
        """The same sea on another grid in the same CRS."""
        return self if grid == self._grid else Sea(grid, *self._shapes)

    def excluded(self, window: Window) -> np.ndarray:
        excluded = np.zeros((window.height, window.width), bool)
        if self._charted:
            excluded = self._charted.burn(window) == NOTHING
            if self._coast:
                excluded &= self._coast.burn(window) != NOTHING
        if self._land:
            excluded |= self._land.burn(window) != NOTHING
        return excluded


class MappedSea(Sea):
    """All that an earlier map classified."""

    def __init__(self, earlier: ClassRaster, grid: Grid | None = None) -> None:
        super().__init__(grid or earlier.grid, ())
        self._earlier = earlier

    def on(self, grid: Grid) -> Sea:
        return MappedSea(self._earlier, grid)

    def excluded(self, window: Window) -> np.ndarray:
        return np.asarray(self._earlier.read_on(self._grid, window) == NO_DATA)
