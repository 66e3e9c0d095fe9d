"""A raster of classes: a map, or the truth."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator

import numpy as np
from osgeo import gdal, gdal_array
from qgis.core import QgsPalettedRasterRenderer, QgsRasterLayer

from ...core.classes import NO_DATA
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.meanings import class_name, is_number
from ...core.reporting import Reporter
from .base import Overrides, Raster
from .fill import LOWEST_VALUE
from .grid import Grid, Window

SCENE_ID = "FLOEWISE_SCENE_ID"
TRAINING_LABELS = "FLOEWISE_TRAINING_LABELS"
CLASS_NAMES = "FLOEWISE_CLASSES"
_LEAST_HIGH_FILL = 9999
_STRIP_PIXELS = 2**22


class ClassRaster(Raster):
    """Whole numbers from 0 to 254. 255, no-data values and fill mean unknown."""

    _OUTSIDE = {"warpOptions": [f"INIT_DEST={NO_DATA}"]}  # noqa: RUF012

    def __init__(self, source: str, overrides: Overrides | None = None) -> None:
        super().__init__(source, overrides)
        if self.bands != 1:
            raise self._not_classes()
        stored, band = self.stored, self.stored.GetRasterBand(1)
        # GDAL keeps category names in a sidecar, which is easily lost, so maps hold theirs too.
        names = band.GetCategoryNames() or json.loads(band.GetMetadataItem(CLASS_NAMES) or "[]")
        self.names = {value: class_name(name) for value, name in enumerate(names) if name}
        self.id = stored.GetMetadataItem(SCENE_ID)  # of the scene mapped
        self.ids = [self.id] if self.id else []
        self._is_plain_bytes = (
            band.DataType == gdal.GDT_Byte
            and band.GetMaskFlags() in (gdal.GMF_NODATA, gdal.GMF_ALL_VALID)
            and band.GetNoDataValue() in (None, NO_DATA)
            and not self.overrides.no_data
        )
        self._totals: np.ndarray | None = None
        self.training_labels = json.loads(stored.GetMetadataItem(TRAINING_LABELS) or "[]")

    @classmethod
    def of_layer(cls, layer: QgsRasterLayer) -> ClassRaster:
        """Where the file names no classes, the layer's legend may."""
        raster, renderer = cls(layer.source(), Overrides.of_layer(layer)), layer.renderer()
        if not raster.names and isinstance(renderer, QgsPalettedRasterRenderer):
            legend = {int(entry.value): class_name(entry.label) for entry in renderer.classes()}
            raster.names = {v: name for v, name in legend.items() if name and not is_number(name)}
        return raster

    def present(self, reporter: Reporter) -> dict[int, str]:
        """Name the classes that some pixel has, by their numbers if need be."""
        values = np.flatnonzero(self.totals(reporter)).tolist()
        return {value: self.names.get(value, str(value)) for value in values}

    def classes(self, reporter: Reporter) -> dict[int, str]:
        """Give the classes that are present, and any others that it names."""
        named = {value: name for value, name in self.names.items() if 0 <= value < NO_DATA}
        return dict(sorted((named | self.present(reporter)).items()))

    def strips(self, reporter: Reporter, step: int = 256) -> Iterator[tuple[Window, np.ndarray]]:
        """Read it from top to bottom, in strips whose height `step` divides."""
        height = max(_STRIP_PIXELS // self.grid.width // step, 1) * step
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
        ignored = {"srcNodata": "None"} if self.overrides.ignored_no_data else {}
        with self._reading():
            gdal.Warp(canvas, self._dataset, srcSRS=self.grid.wkt, **ignored)
        canvas.FlushCache()
        self._blank_user_gaps(values, self._numbers[0])
        return self._checked(values)

    def fingerprint(self, reporter: Reporter) -> str:
        digest = hashlib.sha256()
        for _, values in self.strips(reporter):
            digest.update(values.tobytes())
        return digest.hexdigest()[:16]

    def totals(self, reporter: Reporter) -> np.ndarray:
        """The number of pixels of each value from 0 to 254."""
        if self._totals is None:
            self._totals = np.sum([counts_of(values) for _, values in self.strips(reporter)], 0)
        return self._totals[:NO_DATA]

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
        if not self._is_plain_bytes or self.grid.clipped(window) != window:
            return self._checked(self._read_bands(window)[0])
        with self._reading():
            return self._dataset.GetRasterBand(1).ReadAsArray(*window)

    def _checked(self, values: np.ndarray) -> np.ndarray:
        values = np.where((values > LOWEST_VALUE) & (values < _LEAST_HIGH_FILL), values, NO_DATA)
        if ((values < 0) | (values > NO_DATA) | (values != values.round())).any():
            raise self._not_classes()
        return values.astype(np.uint8)

    def _not_classes(self) -> UserError:
        return UserError(
            tr(
                "{name} is not a raster of classes: one band of whole numbers from 0 to 254. "
                "If another value means unknown, set it as no data in the layer's properties.",
                name=self.name,
            )
        )


def counts_of(values: np.ndarray, length: int = NO_DATA + 1) -> np.ndarray:
    """As bincount, but by runs, which maps and polygons make long."""
    flat = values.ravel()
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    return np.bincount(flat[starts], np.diff(starts, append=len(flat)), length).astype(np.int64)
