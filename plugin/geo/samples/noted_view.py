"""A scene together with what a map of it says, as further bands."""

from __future__ import annotations

import numpy as np

from ...core.chips import map_probabilities
from ...core.classes import NO_DATA
from ...core.reporting import Reporter
from ..raster.fractions import Fractions
from ..raster.grid import Window
from ..raster.rasterize import Rasterizer
from ..raster.resampling import SceneView, sparsely
from .origin import Origin


class NotedView(SceneView):
    """After the scene's bands come the map's probabilities, and the bag, row and column."""

    def __init__(self, origin: Origin, reporter: Reporter) -> None:
        super().__init__(origin.scene)
        self.classes, self._map = origin.map.classes(reporter), origin.map
        self._fractions = Fractions.kept_by(origin.map, reporter)
        self._shapes = [bag.geometry for bag in origin.bags]
        self._bags = Rasterizer(self.grid, self._shapes)
        self._positions = np.full(NO_DATA + 1, NO_DATA)
        self._positions[list(self.classes)] = range(len(self.classes))
        self.bands += len(self.classes) + 3

    def read(self, window: Window) -> np.ndarray:
        return self.read_sparsely(window, 1)

    def read_sparsely(self, window: Window, step: int) -> np.ndarray:
        rows = np.arange(window.top, window.top + window.height, step)
        columns = np.arange(window.left, window.left + window.width, step)
        positions = self._positions[sparsely(self._map.read, window, step)]
        shares = (positions == np.arange(len(self.classes))[:, None, None]).astype(np.float32)
        if self._fractions:
            kept = self._fractions
            cells = (
                np.clip(own // kept.step, 0, most - 1)
                for own, most in zip((rows, columns), kept.shares.shape[1:])
            )
            shares[self._positions[kept.values]] = kept.shares[:, next(cells)][:, :, next(cells)]
        if step == 1:
            bag = self._bags.burn(window)
        else:
            coarse = self.grid.part(window).coarsened(step)
            bag = Rasterizer(coarse, self._shapes).burn(coarse.whole)
        with np.errstate(invalid="ignore"):
            notes = (
                map_probabilities(positions, shares),
                bag[None],
                np.meshgrid(rows, columns, indexing="ij"),
            )
        return np.concatenate([sparsely(self.scene.read, window, step), *notes], dtype=np.float32)
