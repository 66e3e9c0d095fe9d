"""Cutting training chips from any number of scenes, of any size, in bounded memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.chips import MARGIN, NO_BAG, Chips
from ...core.classes import NO_DATA
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.reporting import Reporter
from ..raster.class_raster import ClassRaster
from ..raster.grid import Window
from ..raster.rasterize import Rasterizer
from ..raster.resampling import SceneView
from ..raster.sea_mask import Sea
from .bags import SceneBags
from .cells import choose_cells
from .labels import LabelledPixels

_SAMPLE_SIDE, _SAMPLES_ACROSS = 32, 8

Truth = tuple[ClassRaster, np.ndarray]  # with the position of the class for each of its values


def sample_chips(
    scenes: Sequence[SceneBags],
    labels: Sequence[LabelledPixels],
    seed: int,
    reporter: Reporter,
    budget: int,
    truths: Sequence[Truth | None] = (),
    views: Sequence[SceneView] = (),
) -> Iterator[Chips]:
    """Read shards: all of the bags where that fits `budget` bytes, and else a sample of them.

    A scene's truth, if given, fills the chips' labels. Without `views` of the scenes, all take
    the first one's pixel size.
    """
    first = scenes[0].scene
    size, sides = first.grid.pixel_size(), first.info.pixel_sides
    views = views or [SceneView.for_model(found.scene, size, sides, reporter) for found in scenes]
    labels = [
        LabelledPixels(*view.places(own.rows, own.columns), own.classes)
        for view, own in zip(views, labels)
    ]
    _check_bands(scenes)
    grids, rng = [view.grid for view in views], np.random.default_rng(seed)
    chosen = choose_cells(scenes, grids, labels, budget, rng, reporter)
    total, done = sum(len(cells.corners) for own in chosen for cells in own), 0
    inner, first_bag, is_empty = slice(MARGIN, -MARGIN), 0, True
    for index, (found, view) in enumerate(zip(scenes, views)):
        rasterizer = Rasterizer(view.grid, [each.geometry for each in found.bags])
        truth = truths[index] if truths else None
        for cells in chosen[index]:
            shape = len(cells.corners), *[cells.core + 2 * MARGIN] * 2
            pixels = np.empty((shape[0], first.bands, *shape[1:]), np.float32)
            bag, label = np.full(shape, NO_BAG, np.int32), np.full(shape, NO_DATA, np.uint8)
            numbers = np.where(cells.bags, first_bag + np.arange(len(cells.bags)), NO_BAG)
            numbers, chip = np.append(numbers, NO_BAG), 0  # The last is for pixels in no bag.
            for top, left in cells.corners.tolist():
                reporter.progress((done := done + 1) / total)
                window = Window(left, top, cells.core, cells.core)
                pixels[chip] = view.read(window.grown(MARGIN))
                valid = np.isfinite(pixels[chip, 0, inner, inner])
                if not valid.any():
                    continue
                bag[chip, inner, inner] = np.where(valid, numbers[rasterizer.burn(window)], NO_BAG)
                known = (
                    truth[1][truth[0].read_on(view.grid, window)]
                    if truth
                    else _label_chip(labels[index], window)
                )
                label[chip, inner, inner] = np.where(valid, known, NO_DATA)
                chip, is_empty = chip + 1, False
            if chip:
                yield Chips(pixels[:chip], bag[:chip], label[:chip], view.info, index)
        first_bag += len(found.bags)
        found.scene.release()
    if is_empty:
        raise UserError(
            tr("The bags hold no valid pixels of {scene}. Extract them again.", scene=first.name)
        )


def _check_bands(scenes: Sequence[SceneBags]) -> None:
    first = scenes[0].scene
    for other in scenes:
        if other.scene.bands != first.bands:
            raise UserError(
                tr(
                    "{first} has {some} band(s) but {second} has {other}. "
                    "Train on scenes with the same bands.",
                    first=first.name,
                    some=first.bands,
                    second=other.scene.name,
                    other=other.scene.bands,
                )
            )


def _label_chip(labelled: LabelledPixels, window: Window) -> np.ndarray:
    chip = np.full((window.height, window.width), NO_DATA, np.uint8)
    rows, columns = labelled.rows - window.top, labelled.columns - window.left
    inside = (rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width)
    chip[rows[inside], columns[inside]] = labelled.classes[inside]
    return chip


def sample_sea(view: SceneView, sea: Sea, reporter: Reporter) -> np.ndarray:
    """Small chips (n, bands, side, side) from all over a scene's sea, with data in them."""
    grid, sea, side, across = view.grid, sea.on(view.grid), _SAMPLE_SIDE, _SAMPLES_ACROSS

    def read(window: Window) -> np.ndarray:
        excluded = sea.excluded(window)
        if excluded.all():
            return np.full((view.bands, *excluded.shape), np.nan, np.float32)
        return np.where(excluded, np.float32(np.nan), view.read(window))

    tops = np.unique(np.linspace(0, max(grid.height - side, 0), across, dtype=int)).tolist()
    lefts = np.unique(np.linspace(0, max(grid.width - side, 0), across, dtype=int)).tolist()
    chips = [read(Window(left, top, side, side)) for top in tops for left in lefts]
    chips = [chip for chip in chips if np.isfinite(chip[0]).any()]
    if len(chips) < across:  # mostly empty, so search it
        for window in grid.windows(512, 512):
            reporter.check_canceled()
            places = np.argwhere(np.isfinite(read(window)[0]))
            for row, column in places[:: len(places) // across + 1].tolist():
                top, left = window.top + row - side // 2, window.left + column - side // 2
                chips.append(read(Window(left, top, side, side)))
            if len(chips) >= across * across:
                break
    if not chips:
        raise UserError(
            tr(
                "{scene} has no valid pixels. Check its no-data value, and the mask.",
                scene=view.name,
            )
        )
    return np.stack(chips)
