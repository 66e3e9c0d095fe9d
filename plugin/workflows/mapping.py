"""From the engine's current model to a map, streamed: one block is read while one is classified."""

from __future__ import annotations

import json
import time
from collections import deque
from collections.abc import Generator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from ..bridge.engine import Engine
from ..core.classes import NO_DATA
from ..core.text import UserError, listed, tr
from ..geo.bags import SceneBags, bounds_of
from ..geo.burning import Burner
from ..geo.class_raster import SCENE_ID, TRAINING_LABELS
from ..geo.grid import Window
from ..geo.labels import NO_LABELS
from ..geo.sampling import glance, sample_chips
from ..geo.scene import Scene
from ..geo.sea import Sea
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
    colours: Mapping[str, str] = field(default_factory=dict)  # by class name


def classify(
    engine: Engine,
    scene: Scene,
    sea: Sea,
    bags: SceneBags | None,
    options: MappingOptions,
    progress: Progress,
) -> None:
    progress.step(tr("Preparing the model"), 0.15 if bags else 0.02)
    model = open_scene(engine, scene, progress, options.device, reduced=options.reduced)
    if bags:
        _guide(engine, bags, model["classes"], progress)

    progress.step(tr("Classifying"), 0.92)
    path, chances_path = options.classes_path, options.probability_path
    classes = dict(zip(model["values"], model["classes"]))
    shown = model["classes"][1:] if len(classes) == 2 else model["classes"]
    with ExitStack() as stack:
        writers = [RasterWriter.of_classes(path, scene.grid, classes, options.colours)]
        writers += (
            [RasterWriter(chances_path, scene.grid, shown, floats=True)] if chances_path else []
        )
        for writer in writers:
            stack.enter_context(writer)
        writers[0].note(SCENE_ID, scene.id)
        if scene.id in model["labels"]:
            writers[0].note(TRAINING_LABELS, json.dumps(model["labels"][scene.id]))
        blocks = classified_blocks(
            engine, scene, sea, model, progress, probability=bool(chances_path)
        )
        for window, values, chances in stack.enter_context(closing(blocks)):
            writers[0].write(window, values)
            if chances_path:
                writers[1].write(window, rounded(chances[-len(shown) :]))
        progress.step(tr("Adding overviews"), 1)
        for writer in writers:
            writer.finish(progress)


def open_scene(
    engine: Engine, scene: Scene, progress: Progress, device: int = 0, *, reduced: bool = True
) -> dict[str, Any]:
    """Returns facts about the model."""
    some = glance(scene, progress)
    return engine.call(
        "open_scene", progress, scene=scene.info, glance=some, device=device, reduced=reduced
    )


def classified_blocks(
    engine: Engine,
    scene: Scene,
    sea: Sea,
    model: dict[str, Any],
    progress: Progress,
    *,
    probability: bool,
) -> Generator[tuple[Window, np.ndarray, Any], None, None]:
    """Each block's classes and, if asked, probabilities. The engine always has the next in hand."""
    under_way: deque[tuple[Window, np.ndarray]] = deque()
    done = mapped = computing = 0
    started = time.perf_counter()
    with closing(scene.blocks(model["halo"], len(model["classes"]))) as blocks:
        while True:
            for window, pixels in islice(blocks, _BLOCKS_UNDER_WAY - len(under_way)):
                place = {"top": window.top, "left": window.left}
                engine.send("classify", pixels=pixels, probability=probability, **place)
                under_way.append((window, sea.excluded(window)))
            if not under_way:
                break
            window, excluded = under_way.popleft()
            values, chances, seconds = engine.receive(progress)
            computing += seconds
            values[excluded] = NO_DATA
            if probability:
                chances[:, excluded] = np.nan
            yield window, values, chances
            done, mapped = done + values.size, mapped + int(np.count_nonzero(values != NO_DATA))
            progress.progress(done / (scene.grid.width * scene.grid.height))
    if not mapped:
        raise UserError(
            tr("The mask leaves nothing of {scene} to map. Check the mask.", scene=scene.name)
        )
    taken = time.perf_counter() - started
    progress.info(
        tr(
            "Classified in {seconds:.1f} s. The model was busy for {share:.0%} of that time.",
            seconds=taken,
            share=computing / taken,
        )
    )


def rounded(fractions: np.ndarray) -> np.ndarray:
    return np.rint(fractions * _PROBABILITY_STEPS) / _PROBABILITY_STEPS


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
