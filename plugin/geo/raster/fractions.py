"""Each class's expected share of small cells of a map. The map's own file keeps them."""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import dataclass

import numpy as np

from ...core.classes import NO_DATA
from ...core.i18n import tr
from ...core.reporting import Reporter
from .class_raster import ClassRaster, counts_of
from .grid import Grid, Window

# In a domain of its own, so that GDAL does not pass it on to clipped or warped copies.
DOMAIN, ITEM = "FLOEWISE", "FRACTIONS"
_CELLS_ACROSS, _LEAST_STEP = 512, 4
_SAMPLES_ACROSS_A_CELL = 8
_LEVELS = 255


@dataclass(frozen=True)
class Fractions:
    step: int  # pixels across a cell
    values: list[int]  # of the classes in the map
    shares: np.ndarray  # (classes, rows, columns)

    @classmethod
    def kept_by(cls, raster: ClassRaster, reporter: Reporter) -> Fractions | None:
        """None if it keeps none, or if its pixels have been edited since."""
        text = raster.stored.GetMetadataItem(ITEM, DOMAIN)
        if not text:
            return None
        kept = json.loads(text)
        cells, totals = raster.grid.coarsened(kept["step"]), raster.totals(reporter)
        size = [raster.grid.width, raster.grid.height]
        if kept["size"] != size or totals[kept["values"]].tolist() != kept["pixels"]:
            reporter.info(
                tr("{name} has been edited, so its pixels are counted.", name=raster.name)
            )
            return None
        packed = np.frombuffer(zlib.decompress(base64.b64decode(kept["shares"])), np.uint8)
        levels = packed.reshape(-1, cells.height, cells.width).astype(np.float32)
        return cls(kept["step"], kept["values"], levels / np.maximum(levels.sum(0), 1))


class FractionTally:
    """Adds up a map's probabilities as its blocks go by."""

    def __init__(self, grid: Grid, values: list[int]) -> None:
        least = max(grid.step_for(_CELLS_ACROSS), _LEAST_STEP)
        # Every `stride`-th pixel is enough. It is a power of two, so that it divides the blocks.
        self.stride = 1 << max(least // _SAMPLES_ACROSS_A_CELL, 1).bit_length() >> 1
        self.step = -(-least // self.stride) * self.stride
        self.cells, self._size, self._values = grid.coarsened(self.step), grid.whole[2:], values
        self.sums = np.zeros((len(values), self.cells.height, self.cells.width), np.float32)
        self._won = np.zeros_like(self.sums)
        self._pixels = np.zeros(NO_DATA + 1, np.int64)

    def add(self, window: Window, values: np.ndarray, sampled: np.ndarray) -> None:
        """`sampled` holds the probabilities of every `stride`-th row and column."""
        self._pixels += counts_of(values)
        self._add(self.sums, np.nan_to_num(sampled) * self.stride**2, window, self.stride)
        if self.stride > 1 and (values == NO_DATA).any():
            # A sliver of a cell beside a gap may hold no sample, and then its pixels must speak.
            self._add(self._won, values == np.array(self._values)[:, None, None], window, 1)

    def text(self) -> str:
        sums = np.where(self.sums.any(0), self.sums, self._won)
        levels = np.rint(_LEVELS * sums / np.maximum(sums.sum(0), 1e-9)).astype(np.uint8)
        kept = {"step": self.step, "size": self._size, "values": self._values}
        packed = base64.b64encode(zlib.compress(levels.tobytes())).decode()
        return json.dumps(kept | {"pixels": self._pixels[self._values].tolist(), "shares": packed})

    def _add(self, total: np.ndarray, part: np.ndarray, window: Window, stride: int) -> None:
        cells = []
        for axis, start in ((1, window.top), (2, window.left)):
            own = (start + stride * np.arange(part.shape[axis])) // self.step
            part = np.add.reduceat(part, np.flatnonzero(np.diff(own, prepend=-1)), axis, np.float32)
            cells.append(slice(own[0], own[-1] + 1))
        total[(slice(None), *cells)] += part
