"""A scene as a model needs it: with pixels of the size that the model learnt from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from math import ceil, floor, hypot, isclose
from threading import Lock

import numpy as np
from osgeo import gdal, gdal_array

from ...core.bands import is_in_decibels
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.reporting import Reporter
from ...core.units import AMPLITUDE, likeliest_units
from .grid import Grid, Window
from .scene import Scene

_LIKE_SIZE = 1.3  # A model copes with pixels that are this many times larger or smaller.
_MOST_VARIATION = 2.0
_MOST_ENLARGEMENT = 5.0
_SMOOTHING = 1.5
_READ_PIXELS = 2**23


class SceneView:
    """The scene's own CRS and axes, with each pixel `steps` of its own across and down."""

    def __init__(self, scene: Scene, steps: tuple[float, float] = (1, 1)) -> None:
        self.scene, self.steps, self.is_native = scene, steps, steps == (1, 1)
        self.name, self.bands, self.grid = scene.name, scene.bands, scene.grid.scaled(*steps)
        self._lock, sides = Lock(), scene.info.pixel_sides
        sides = sides and [side * step for side, step in zip(sides, steps)]
        self.info = replace(scene.info, pixel_sides=sides)

    @classmethod
    def for_model(
        cls, scene: Scene, size: float | None, sides: Sequence[float] | None, reporter: Reporter
    ) -> SceneView:
        """For a model's pixel size and, from format version 2 on, its pixels' sides."""
        own = scene.info.pixel_sides
        # Version 1 holds only a size on the map, which tells the very grid that the model saw.
        if not (size and own) or (not sides and isclose(size, scene.grid.nominal_size())):
            return cls(scene)
        wanted = sides or (size, size)
        across, down = (theirs / ours for theirs, ours in zip(wanted, own))
        if max(across, down, 1 / across, 1 / down) <= _LIKE_SIZE:
            return cls(scene)
        facts = {"scene": scene.name, "found": _size(own), "known": _size(wanted)}
        if scene.grid.variation() > _MOST_VARIATION:
            raise UserError(
                tr(
                    "The pixels of {scene} differ too much in size on the ground. Run Prepare a "
                    "SAR scene on it first.",
                    **facts,
                )
            )
        if 1 / min(across, down) > _MOST_ENLARGEMENT:
            raise UserError(
                tr(
                    "{scene} has {found} m pixels, too coarse for a model of {known} m. Use a "
                    "finer scene, or train a model on this one.",
                    **facts,
                )
            )
        reporter.info(tr("{scene}: pixels of {found} m are resampled to {known} m.", **facts))
        return cls(scene, (across, down))

    def read(self, window: Window) -> np.ndarray:
        """As `Scene.read`. Backscatter is averaged in linear power."""
        if self.is_native:
            return self.scene.read(window)
        # Speckle that is enlarged looks like the texture of ice, so it is smoothed as well.
        enlarges = min(self.steps) < 1 / _LIKE_SIZE
        source = _covering(window.grown(2 * enlarges), self.steps, 2 * enlarges)
        if source.width * source.height > _READ_PIXELS and window.height > 1:
            half = window.height // 2
            lower = window._replace(top=window.top + half, height=window.height - half)
            return np.concatenate([self.read(window._replace(height=half)), self.read(lower)], 1)
        pixels = self._native(source)
        decibels, amplitudes = self._stored_as
        pixels[decibels] = 10 ** (pixels[decibels] / 10)
        pixels[amplitudes] **= 2
        grids = self.scene.grid.part(source), self.grid.part(window)
        if enlarges:
            pixels = warped(pixels, *grids, "bilinear", widening=_SMOOTHING)
        else:
            pixels = warped(pixels, *grids, "average")
        pixels[decibels] = 10 * np.log10(pixels[decibels])
        pixels[amplitudes] **= 0.5
        return pixels

    def read_sparsely(self, window: Window, step: int) -> np.ndarray:
        return sparsely(self.read, window, step)

    def around(self, native: Window) -> Window:
        """The window from which a window of the scene's own grid can be interpolated."""
        if self.is_native:
            return native
        return _covering(native, (1 / self.steps[0], 1 / self.steps[1]), 1)

    def restored(self, values: np.ndarray, window: Window, native: Window) -> np.ndarray:
        """Bands of floats, taken from a window here to one of the scene's, with its gaps."""
        values = warped(values, self.grid.part(window), self.scene.grid.part(native), "bilinear")
        values[:, np.isnan(self._native(native)[0])] = np.nan
        return values

    def places(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns here that hold the centres of some of the scene's pixels."""
        across, down = self.steps
        return ((rows + 0.5) / down).astype(np.int64), ((columns + 0.5) / across).astype(np.int64)

    def _native(self, window: Window) -> np.ndarray:
        with self._lock:  # One thread reads ahead while another restores.
            return self.scene.read(window)

    @cached_property
    def _stored_as(self) -> tuple[list[int], list[int]]:
        """The bands in dB, and those in amplitude."""
        sample = list(self.scene.sample())
        units = likeliest_units(sample, self.info.band_names, self.info.unit)
        decibels = [k for k, band in enumerate(sample) if is_in_decibels(band)]
        return decibels, [k for k, unit in enumerate(units) if unit == AMPLITUDE]


def sparsely(read: Callable[[Window], np.ndarray], window: Window, step: int) -> np.ndarray:
    """Read every `step`-th row and column. Averaging them would change the speckle."""
    height = max(_READ_PIXELS // 2 // window.width // step, 1) * step
    strips = (
        window._replace(top=top, height=min(height, window.top + window.height - top))
        for top in range(window.top, window.top + window.height, height)
    )
    return np.concatenate([read(strip)[..., ::step, ::step].copy() for strip in strips], -2)


def warped(
    values: np.ndarray,
    source: Grid,
    target: Grid,
    method: str,
    least: float = 1e-3,
    widening: float = 1,
) -> np.ndarray:
    """Bands of float32 that share their gaps, on another grid, by one of GDAL's methods.

    A pixel has data if valid ones make up at least the share `least` of it. `widening`
    stretches the method's kernel.
    """
    valid = ~np.isnan(values[:1])
    has_gaps = not valid.all()
    if has_gaps:
        values = np.concatenate([np.where(valid, values, np.float32(0)), valid])
    result = np.full((len(values), target.height, target.width), np.nan, np.float32)
    datasets = [gdal_array.OpenArray(np.ascontiguousarray(array)) for array in (result, values)]
    for dataset, grid in zip(datasets, (target, source)):
        dataset.SetGeoTransform(grid.transform)
        if source.wkt != target.wkt:
            dataset.SetProjection(grid.wkt)
    # Left to itself, GDAL sizes its kernel by the windows, so that blocks would not join up.
    scales = [hypot(*source.transform[k::3]) / hypot(*target.transform[k::3]) for k in (1, 2)]
    kernel = [
        f"{x}SCALE={min(scale, 1) / widening}"
        for x, scale in zip("XY", scales)
        if source.wkt == target.wkt
    ]
    gdal.Warp(*datasets, resampleAlg=method, warpOptions=kernel)
    datasets[0].FlushCache()
    return result[:-1] / np.where(result[-1] >= least, result[-1], np.nan) if has_gaps else result


def _covering(window: Window, steps: tuple[float, float], margin: int) -> Window:
    (across, down), (left, top, width, height) = steps, window
    x, y = floor(left * across), floor(top * down)
    size = ceil((left + width) * across) - x, ceil((top + height) * down) - y
    return Window(x, y, *size).grown(margin)


def _size(sides: Sequence[float]) -> str:
    return " \N{MULTIPLICATION SIGN} ".join(dict.fromkeys(f"{float(f'{s:.3g}'):g}" for s in sides))
