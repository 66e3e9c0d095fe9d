"""Exports with one file per polarisation, stacked into one scene in dB."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..core.text import Reporter, UserError, tr
from ..core.units import AMPLITUDE, AS_STORED, POLARISATIONS, POWER, linear_unit, polarisation_in
from .grid import Window
from .preparing import Prepared, block_means, decibels
from .sampling import glance
from .scene import Scene

_HYP3_UNIT = re.compile(r"_RTC\d+_[A-Z]_[gs]([pad])")


def open_exports(path: str) -> dict[str, Scene]:
    """The file, and those beside it whose names differ only in their polarisation."""
    file = Path(path)
    own = polarisation_in(file.stem)
    if own is None or not file.is_file():
        raise UserError(
            tr(
                "{path} is no product that Floewise knows. Choose a Sentinel-1 or RADARSAT zip or "
                "folder, or a file with HH, HV, VV or VH in its name. Other rasters need no "
                "preparing.",
                path=path,
            )
        )
    at = file.stem.upper().rindex(own)
    spelt = str.upper if file.stem[at].isupper() else str.lower
    beside = {
        p: file.with_name(file.name[:at] + spelt(p) + file.name[at + 2 :]) for p in POLARISATIONS
    }
    scenes = {name: Scene(str(each)) for name, each in beside.items() if each.is_file()}
    if any(scene.grid != scenes[own].grid or scene.bands != 1 for scene in scenes.values()):
        raise UserError(
            tr("The files beside {path} must each have one band, all on one grid.", path=path)
        )
    return scenes


def stack(scenes: dict[str, Scene], pixel_size: float, reporter: Reporter) -> Prepared:
    """On the files' own grid, averaged over as many pixels as come nearest to `pixel_size`."""
    first = next(iter(scenes.values()))
    looks = max(round(pixel_size / (first.info.pixel_size or pixel_size)), 1)
    if looks > min(first.grid.width, first.grid.height):
        raise UserError(tr("{scene} is smaller than one pixel of that size.", scene=first.name))
    whole_cells = Window(0, 0, first.grid.width // looks, first.grid.height // looks)
    grid, unit = first.grid.coarsened(looks).part(whole_cells), _unit(scenes, reporter)
    names = {AS_STORED: tr("dB"), POWER: tr("linear power"), AMPLITUDE: tr("amplitude")}
    reporter.info(tr("The files are read as {unit}.", unit=names[unit]))

    def blocks() -> Iterator[tuple[Window, np.ndarray]]:
        side = 1 << (2048 // looks).bit_length() >> 1 or 1  # a power of two, to fit the tiles
        for window in grid.windows(side, side):
            stored = (
                scene.read(Window(*(looks * n for n in window)))[0] for scene in scenes.values()
            )
            power = (10 ** (v / 10) if unit == AS_STORED else v ** (unit // POWER) for v in stored)
            bands = np.stack([decibels(block_means(band, looks)) for band in power])
            yield window, np.where(np.isnan(bands).any(0), np.nan, bands)

    return Prepared(grid, list(scenes), str(first.date or ""), blocks())


def _unit(scenes: dict[str, Scene], reporter: Reporter) -> int:
    named = _HYP3_UNIT.search(next(iter(scenes.values())).name)
    if named:
        return {"p": POWER, "a": AMPLITUDE, "d": AS_STORED}[named[1]]
    medians = [float(np.nanmedian(glance(scene, reporter))) for scene in scenes.values()]
    return AS_STORED if max(medians) < 0 else linear_unit(medians)
