"""A raster of classes: a map, or the truth."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

from ..core.classes import NO_DATA
from ..core.text import Reporter, UserError, tr
from .control_points import geocoded
from .grid import UNREFERENCED, Grid, Window

SCENE_ID = "FLOEWISE_SCENE_ID"
TRAINING_LABELS = "FLOEWISE_TRAINING_LABELS"
_STRIP_PIXELS = 2**22


class ClassRaster:
    """Whole numbers from 0 to 254. 255 and the file's own no-data value mean unknown."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.name, stored = Path(source).name, gdal.Open(source)
        self._dataset = geocoded(stored, dstNodata=NO_DATA)
        if self._dataset.RasterCount != 1:
            raise self._not_classes()
        self._band = self._dataset.GetRasterBand(1)
        transform = self._dataset.GetGeoTransform(can_return_null=True) or UNREFERENCED
        size = self._dataset.RasterXSize, self._dataset.RasterYSize
        self.grid = Grid(*size, tuple(transform), self._dataset.GetProjection())
        names = enumerate(stored.GetRasterBand(1).GetCategoryNames() or [])
        self.names = {value: name for value, name in names if name}
        self.id, self.date = self._dataset.GetMetadataItem(SCENE_ID), None  # of the scene mapped
        self.training_labels = json.loads(self._dataset.GetMetadataItem(TRAINING_LABELS) or "[]")

    def strips(self, reporter: Reporter) -> Iterator[tuple[Window, np.ndarray]]:
        height = max(_STRIP_PIXELS // self.grid.width // 256, 1) * 256
        for window in self.grid.windows(self.grid.width, height):
            yield window, self.read(window)
            self._dataset.FlushCache()
            reporter.progress((window.top + window.height) / self.grid.height)

    def read_on(self, grid: Grid, window: Window) -> np.ndarray:
        """A window of another grid, each pixel taken from its nearest."""
        if self.grid.coincides_with(grid):
            return self.read(window)
        if not (self.grid.wkt and grid.wkt):
            raise UserError(
                tr("{name} is on another grid, and a CRS is lacking. Use one grid.", name=self.name)
            )
        values = np.full((window.height, window.width), np.nan, np.float32)
        canvas = gdal_array.OpenArray(values)
        grid.part(window).georeference(canvas)
        gdal.Warp(canvas, self._dataset)
        canvas.FlushCache()
        return self._checked(values)

    def fingerprint(self, reporter: Reporter) -> str:
        digest = hashlib.sha256()
        for _, values in self.strips(reporter):
            digest.update(values.tobytes())
        return digest.hexdigest()[:16]

    def totals(self, reporter: Reporter) -> np.ndarray:
        """The number of pixels of each value from 0 to 254."""
        return np.sum([counts_of(values) for _, values in self.strips(reporter)], 0)[:NO_DATA]

    def sample(
        self, count: Callable[[int], int], seed: int, reporter: Reporter
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ids and values of random pixels: `count(n)` of each class that has n, in order of id."""
        rng = np.random.default_rng(seed)
        ranks = {
            value: rng.choice(total, min(count(total), total), replace=False)
            for value, total in enumerate(self.totals(reporter).tolist())
            if total
        }
        found = [np.zeros((2, 0), np.int64)]
        for window, values in self.strips(reporter):
            for value, wanted in ranks.items():
                own = np.flatnonzero(values == value)
                ids = own[wanted[(wanted >= 0) & (wanted < len(own))]] + window.top * window.width
                found.append(np.stack([ids, np.full_like(ids, value)]))
                wanted -= len(own)
        ids, classes = np.concatenate(found, 1)
        return ids[np.argsort(ids)], classes[np.argsort(ids)]

    def read(self, window: Window) -> np.ndarray:
        """The window may reach past the edges."""
        inside = self.grid.clipped(window)
        values = np.full((window.height, window.width), NO_DATA, np.uint8)
        values[inside.within(window)] = self._checked(self._band.ReadAsArray(*inside))
        return values

    def _checked(self, values: np.ndarray) -> np.ndarray:
        no_data = self._band.GetNoDataValue()
        if values.dtype == np.uint8 and no_data in (None, NO_DATA):
            return values
        values = np.where(np.isfinite(values) & (values != no_data), values, np.int16(NO_DATA))
        if ((values < 0) | (values > NO_DATA) | (values % 1 != 0)).any():
            raise self._not_classes()
        return values.astype(np.uint8)

    def _not_classes(self) -> UserError:
        return UserError(
            tr(
                "{name} is not a raster of classes: one band of whole numbers from 0 to 254.",
                name=self.name,
            )
        )


def counts_of(values: np.ndarray, length: int = NO_DATA + 1) -> np.ndarray:
    """As bincount, but by runs, which maps and polygons make long."""
    flat = values.ravel()
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    return np.bincount(flat[starts], np.diff(starts, append=len(flat)), length).astype(np.int64)
