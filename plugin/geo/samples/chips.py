"""Cutting training chips from any number of scenes, of any size, in bounded memory."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.chips import CORE, MARGIN, NO_BAG, Chips
from ...core.classes import NO_DATA
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.reporting import Reporter
from ..raster.class_raster import ClassRaster
from ..raster.grid import Window
from ..raster.rasterize import NOTHING, Rasterizer
from ..raster.resampling import SceneView
from ..raster.sea_mask import Sea
from .bags import SceneBags
from .labels import LabelledPixels

TRAINING_BYTES = 600 * 2**20
_SPARSE_CORE = 64
_SAMPLE_SIDE, _SAMPLES_ACROSS = 32, 8

Truth = tuple[ClassRaster, np.ndarray]  # with the position of the class for each of its values


def sample_chips(
    scenes: Sequence[SceneBags],
    labels: Sequence[LabelledPixels],
    seed: int,
    reporter: Reporter,
    budget: int = TRAINING_BYTES,
    truths: Sequence[Truth | None] = (),
    views: Sequence[SceneView] = (),
) -> Chips:
    """All of the bags where that fits `budget` bytes; else smaller chips, spread over each bag.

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
    rng = np.random.default_rng(seed)
    pixel_bytes = 4 * first.bands + 5 + 2 * len(scenes[0].classes)
    for core in (CORE, _SPARSE_CORE):
        side = core + 2 * MARGIN
        most = max(budget // (pixel_bytes * side * side), 1)
        cells = [_cells(*each, core, rng, reporter) for each in zip(scenes, views, labels)]
        urgency = np.concatenate([urgency for _, urgency in cells])
        if len(urgency) <= most:
            break
    count = min(most, len(urgency))
    cutoff = np.sort(urgency)[count - 1]

    pixels = np.empty((count, first.bands, side, side), np.float32)
    bag = np.full((count, side, side), NO_BAG, np.int32)
    label = np.full((count, side, side), NO_DATA, np.uint8)
    inner, first_bag = slice(MARGIN, -MARGIN), 0
    scene_of_chip: list[int] = []
    for index, (found, labelled, (corners, urgency)) in enumerate(zip(scenes, labels, cells)):
        view = views[index]
        rasterizer = Rasterizer(view.grid, [each.geometry for each in found.bags])
        for top, left in corners[urgency <= cutoff][: count - len(scene_of_chip)].tolist():
            chip, window = len(scene_of_chip), Window(left, top, core, core)
            pixels[chip] = view.read(window.grown(MARGIN))
            valid, owner = np.isfinite(pixels[chip, 0, inner, inner]), rasterizer.burn(window)
            if not valid.any():
                continue
            bag[chip, inner, inner] = np.where(
                valid & (owner != NOTHING), owner + first_bag, NO_BAG
            )
            truth = truths[index] if truths else None
            known = (
                truth[1][truth[0].read_on(view.grid, window)]
                if truth
                else _label_chip(labelled, window)
            )
            label[chip, inner, inner] = np.where(valid, known, NO_DATA)
            scene_of_chip.append(index)
            reporter.progress(len(scene_of_chip) / count)
        first_bag += len(found.bags)
        found.scene.release()
    if not scene_of_chip:
        raise UserError(
            tr("The bags hold no valid pixels of {scene}. Extract them again.", scene=first.name)
        )
    present, scene = np.unique(scene_of_chip, return_inverse=True)
    kept = slice(len(scene))
    infos = [views[index].info for index in present]
    return Chips(pixels[kept], bag[kept], label[kept], scene, infos)


def _cells(
    found: SceneBags,
    view: SceneView,
    labelled: LabelledPixels,
    core: int,
    rng: np.random.Generator,
    reporter: Reporter,
) -> tuple[np.ndarray, np.ndarray]:
    """The corners (cells, 2) of the cores worth reading, and how soon each is wanted.

    Labelled cells come first. A bag's claim grows as the root of its size, so small ones count.
    """
    reporter.check_canceled()
    coarse = view.grid.coarsened(core)
    rasterizer = Rasterizer(coarse, [bag.geometry for bag in found.bags])
    centred = rasterizer.burn(coarse.whole)
    owner = np.where(centred != NOTHING, centred, rasterizer.burn(coarse.whole, touching=True))
    size = np.bincount(owner.ravel() + 1)[owner + 1]
    urgency = np.where(owner != NOTHING, rng.random(owner.shape) * np.sqrt(size), np.inf)
    cells = labelled.rows // core, labelled.columns // core
    urgency[cells] = np.minimum(urgency[cells], rng.random(len(labelled)) / 2)
    wanted = np.isfinite(urgency)
    return np.argwhere(wanted) * core, urgency[wanted]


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
