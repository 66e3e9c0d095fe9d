"""From the engine's current model to a map, streamed: one block is read while one is classified."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsRasterLayer

from ..bridge.engine import Engine
from ..core.classes import NO_DATA
from ..core.text import UserError, listed, tr
from ..geo.bags import SceneBags, bounds_of
from ..geo.burning import Burner
from ..geo.grid import Window
from ..geo.labels import NO_LABELS
from ..geo.sampling import glance, sample_chips
from ..geo.scene import Scene
from ..geo.sea import Sea
from ..geo.styles import save_style, style_classes, style_share
from ..geo.writing import RasterWriter
from .progress import Progress

_BLOCKS_UNDER_WAY = 3
_GUIDANCE_BYTES = 200 * 2**20
_GUIDANCE_CELLS_ACROSS = 512
_PROBABILITY_STEPS = 1024  # finer steps would only be noise that does not compress


@dataclass(frozen=True)
class MappingOptions:
    classes_path: str
    probability_path: str | None = None
    device: int = 0
    reduced: bool = True
    colours: Sequence[str] = ()


def classify(
    engine: Engine,
    scene: Scene,
    sea: Sea,
    bags: SceneBags | None,
    options: MappingOptions,
    progress: Progress,
) -> None:
    progress.step(tr("Preparing the model"), 0.15 if bags else 0.02)
    model = engine.call(
        "open_scene",
        progress,
        scene=scene.info,
        glance=glance(scene, progress),
        device=options.device,
        reduced=options.reduced,
    )
    classes, halo = dict(zip(model["values"], model["classes"])), model["halo"]
    if bags:
        _guide(engine, bags, model["classes"], progress)

    progress.step(tr("Classifying"), 0.92)
    with ExitStack() as stack:
        path, grid = options.classes_path, scene.grid
        class_map = stack.enter_context(RasterWriter.of_classes(path, grid, classes, options.colours))
        chances, shown = None, model["classes"][len(classes) == 2 :]
        if options.probability_path:
            chances = RasterWriter(options.probability_path, grid, shown, floats=True)
            stack.enter_context(chances)
        under_way: deque[tuple[Window, np.ndarray]] = deque()
        done = mapped = 0

        def write_oldest() -> None:
            nonlocal done, mapped
            window, excluded = under_way.popleft()
            values, probability = engine.receive(progress)
            values[excluded] = NO_DATA
            class_map.write(window, values)
            if chances:
                probability = np.rint(probability[-len(shown) :] * _PROBABILITY_STEPS)
                probability[:, excluded] = np.nan
                chances.write(window, probability / _PROBABILITY_STEPS)
            done, mapped = done + values.size, mapped + np.count_nonzero(values != NO_DATA)
            progress.progress(done / (grid.width * grid.height))

        layers = len(classes) if chances or bags else 0
        for window, pixels in stack.enter_context(closing(scene.blocks(halo, layers))):
            place = {"top": window.top, "left": window.left}
            engine.send("classify", pixels=pixels, probability=bool(chances), **place)
            under_way.append((window, sea.excluded(window)))
            if len(under_way) == _BLOCKS_UNDER_WAY:
                write_oldest()
        while under_way:
            write_oldest()
        if not mapped:
            raise UserError(
                tr("The mask leaves nothing of {scene} to map. Check the mask.", scene=scene.name)
            )

        progress.step(tr("Adding overviews"), 1)
        for writer in filter(None, (class_map, chances)):
            writer.finish(progress)
    save_style(QgsRasterLayer(path), path, style_classes)
    if options.probability_path:
        save_style(QgsRasterLayer(options.probability_path), options.probability_path, style_share)


def _guide(engine: Engine, bags: SceneBags, classes: list[str], progress: Progress) -> None:
    if list(bags.classes) != classes:
        raise UserError(
            tr(
                "The model maps {known}, but the bags hold {found}. "
                "Extract the bags with the model's classes, or leave Bags empty.",
                known=listed(classes),
                found=listed(bags.classes),
            )
        )
    grid = bags.scene.grid
    step = max(4, -(-max(grid.width, grid.height) // _GUIDANCE_CELLS_ACROSS))
    coarse = grid.coarsened(step)
    engine.call(
        "guide",
        progress,
        chips=sample_chips([bags], [NO_LABELS], 0, progress, _GUIDANCE_BYTES),
        bounds=bounds_of(bags.bags),
        cells=Burner(coarse, [bag.geometry for bag in bags.bags]).burn(coarse.whole),
        step=step,
    )
