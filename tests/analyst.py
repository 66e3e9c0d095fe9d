"""A simulated analyst at the dock, for the engine alone."""

import numpy as np

from floewise.plugin.core.chips import REGION_REACH, Patch, representatives
from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.core.protocol import PixelLabels, Query, View
from floewise.tests.arrays import near_edges, padded


class Analyst:
    """With `error`, that share of answers near an edge name the class across it."""

    def __init__(self, adviser, image, truth, classes, *, error=0.0, regions=True, seed=0):
        self.adviser, self._truth, self._classes = adviser, truth, classes
        self._error, self._regions, self._rng = error, regions, np.random.default_rng(seed)
        self._halo, self._near_edges = adviser.pool.halo, near_edges(truth)
        self._padded = padded(image, self._halo + REGION_REACH, np.nan)
        self.clicks, self.painted, self._known = 0, np.full(truth.shape, NO_DATA, np.uint8), {}
        self._whole = View(padded(image, self._halo, np.nan), 0, 0)

    @property
    def labels(self):
        ids, positions = np.array(list(self._known.items()), int).reshape(-1, 2).T
        return PixelLabels(ids, positions, self._classes)

    def answer_until(self, clicks):
        while self.clicks < clicks:
            query = Query(count=min(5, clicks - self.clicks))
            for pixel in self.adviser.suggest(self.labels, np.zeros(0, int), query).ids:
                self.click(*divmod(pixel, self._truth.shape[1]))

    def click(self, row, column):
        answer, width = self._truth[row, column], self._truth.shape[1]
        if self._near_edges[row, column] and self._rng.random() < self._error:
            around = self._truth[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4]
            answer = self._rng.choice(around[around != answer])
        side = 2 * (self._halo + REGION_REACH)
        block = self._padded[:, row : row + side, column : column + side]
        top, left = row - REGION_REACH, column - REGION_REACH
        places = np.array([[REGION_REACH, REGION_REACH]])
        if self._regions:
            region = self.adviser.pool.region(View(block, top, left))
            places = np.argwhere(
                region & np.isfinite(block[0, self._halo : -self._halo, self._halo : -self._halo])
            )
        places = places[self.painted[places[:, 0] + top, places[:, 1] + left] == NO_DATA]
        self.painted[places[:, 0] + top, places[:, 1] + left] = answer
        rows, columns = np.vstack(
            [places[representatives(np.arange(len(places)))], [REGION_REACH] * 2]
        ).T
        ids = (rows + top) * width + columns + left
        self.adviser.pool.add([Patch(block, rows, columns, ids, top, left)])
        self._known |= dict.fromkeys(ids.tolist(), answer)
        self.clicks += 1

    def preview(self):
        view, self._whole = self._whole, None
        return self.adviser.preview(self.labels, view).positions
