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
from ..core.classes import NO_DATA, Method
from ..core.text import UserError, tr
from ..geo import fractions
from ..geo.bags import SceneBags, bounds_of
from ..geo.blocks import blocks_of
from ..geo.burning import Burner
from ..geo.class_raster import SCENE_ID, TRAINING_LABELS
from ..geo.grid import Window
from ..geo.labels import NO_LABELS
from ..geo.sampling import glance, sample_chips
from ..geo.scene import Scene
from ..geo.sea import Sea
from ..geo.writing import RasterWriter
from .class_areas import compare_areas
from .models import ModelFacts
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
    trusted: bool = True  # whether to map imagery that is unfamiliar to the model
    guided: bool = True  # by the bags, if there are any


class Mapper:
    """The engine's current model, made ready for one scene."""

    def __init__(
        self, engine: Engine, scene: Scene, sea: Sea, options: MappingOptions, progress: Progress
    ) -> None:
        self._engine, self._sea, self._progress = engine, sea, progress
        self.model = ModelFacts.current(engine, progress)
        self._view = view = self.model.view_of(scene, progress)
        how = {"device": options.device, "reduced": options.reduced, "trusted": options.trusted}
        some = glance(view, sea, progress)
        self._halo = engine.call("open_scene", progress, scene=view.info, glance=some, **how)

    def guide(self, bags: SceneBags) -> None:
        grid, views = self._view.grid, [self._view]
        step = max(4, -(-max(grid.width, grid.height) // _GUIDANCE_CELLS_ACROSS))
        coarse = grid.coarsened(step)
        self._engine.call(
            "guide",
            self._progress,
            chips=sample_chips([bags], [NO_LABELS], 0, self._progress, _GUIDANCE_BYTES, (), views),
            bounds=bounds_of(bags.bags),
            cells=Burner(coarse, [bag.geometry for bag in bags.bags]).burn(coarse.whole),
            step=step,
        )

    def blocks(self, stride: int) -> Generator[tuple[Window, np.ndarray, Any], None, None]:
        """Each block's classes, and the probabilities of every `stride`-th row and column.

        A stride of 0 gives none. The engine always has the next block in hand.
        """
        engine, view, progress = self._engine, self._view, self._progress
        under_way: deque[tuple[Window, Window, np.ndarray]] = deque()
        done = mapped = computing = 0
        started, asked = time.perf_counter(), stride if view.is_native else 1
        with closing(blocks_of(view, self._halo, len(self.model.values))) as blocks:
            while True:
                for own, window, pixels in islice(blocks, _BLOCKS_UNDER_WAY - len(under_way)):
                    place = {"top": window.top, "left": window.left}
                    engine.send("classify", pixels=pixels, stride=asked, **place)
                    under_way.append((own, window, self._sea.excluded(own)))
                if not under_way:
                    break
                own, window, excluded = under_way.popleft()
                values, chances, seconds = engine.receive(progress)
                computing += seconds
                if not view.is_native:
                    chances = view.restored(chances, window, own)
                    values = np.array(self.model.values, np.uint8)[chances.argmax(0)]
                    excluded |= np.isnan(chances[0])
                    chances = chances[:, :: stride or 1, :: stride or 1]
                values[excluded] = NO_DATA
                if stride:
                    chances[:, excluded[::stride, ::stride]] = np.nan
                yield own, values, chances
                done, mapped = done + values.size, mapped + int(np.count_nonzero(values != NO_DATA))
                progress.progress(done / (view.scene.grid.width * view.scene.grid.height))
        if not mapped:
            raise UserError(
                tr("The mask leaves nothing of {scene} to map. Check the mask.", scene=view.name)
            )
        taken = time.perf_counter() - started
        progress.info(
            tr(
                "Classified in {seconds:.1f} s. The model was busy for {share:.0%} of that time.",
                seconds=taken,
                share=computing / taken,
            )
        )


def classify(
    engine: Engine,
    scene: Scene,
    sea: Sea,
    bags: SceneBags | None,
    options: MappingOptions,
    progress: Progress,
) -> None:
    """The bags, if there are any, have the model's classes."""
    progress.step(tr("Preparing the model"), 0.15 if bags and options.guided else 0.02)
    mapper = Mapper(engine, scene, sea, options, progress)
    if bags and options.guided:
        mapper.guide(bags)

    progress.step(tr("Classifying"), 0.92)
    model, path, chances_path = mapper.model, options.classes_path, options.probability_path
    shown = model.names[1:] if len(model.names) == 2 else model.names
    # Only the U-Net's probabilities are expected shares.
    tally = (
        fractions.FractionTally(scene.grid, model.values) if model.method == Method.UNET else None
    )
    with ExitStack() as stack:
        writers = [RasterWriter.of_classes(path, scene.grid, model.classes, options.colours)]
        writers += (
            [RasterWriter(chances_path, scene.grid, shown, floats=True)] if chances_path else []
        )
        for writer in writers:
            stack.enter_context(writer)
        writers[0].note(SCENE_ID, scene.id)
        taught = [shape for scene_id in scene.ids for shape in model.labels.get(scene_id, ())]
        if taught:
            writers[0].note(TRAINING_LABELS, json.dumps(taught))
        stride = 1 if chances_path else tally.stride if tally else 0
        for window, values, chances in stack.enter_context(closing(mapper.blocks(stride))):
            writers[0].write(window, values)
            if chances_path:
                writers[1].write(window, rounded(chances[-len(shown) :]))
            if tally:
                skip = tally.stride // stride
                tally.add(window, values, chances[:, ::skip, ::skip])
        if tally:
            writers[0].note(fractions.ITEM, tally.text(), fractions.DOMAIN)
        if tally and bags:
            compare_areas(bags, tally, progress)
        progress.step(tr("Adding overviews"), 1)
        for writer in writers:
            writer.finish(progress)


def rounded(shares: np.ndarray) -> np.ndarray:
    return np.rint(shares * _PROBABILITY_STEPS) / _PROBABILITY_STEPS
