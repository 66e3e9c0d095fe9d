"""From a model to a map, streamed: one block is read while one is classified."""

from __future__ import annotations

import json
import time
from collections import deque
from collections.abc import Generator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import islice
from typing import cast

import numpy as np

from ..bridge.engine import Engine, Pending
from ..core import protocol
from ..core.classes import NO_DATA
from ..core.enums import DeviceChoice, Method
from ..core.errors import UserError, log
from ..core.i18n import tr
from ..core.scoring import uncertainty
from ..geo.raster import fractions
from ..geo.raster.base import SCENE_TITLE
from ..geo.raster.blocks import blocks_of
from ..geo.raster.class_raster import SCENE_ID, TRAINING_LABELS, counts_of
from ..geo.raster.dates import ACQUIRED, stamp
from ..geo.raster.grid import Window
from ..geo.raster.rasterize import Rasterizer
from ..geo.raster.resampling import SceneView
from ..geo.raster.scene import Scene
from ..geo.raster.sea_mask import Sea
from ..geo.raster.writer import RasterWriter
from ..geo.samples import origin
from ..geo.samples.bags import SceneBags, bounds_of
from ..geo.samples.chips import sample_chips, sample_sea
from ..geo.samples.labels import NO_LABELS
from .class_areas import compare_areas
from .progress import Progress

_BLOCKS_UNDER_WAY = 3
_GUIDANCE_BYTES = 200 * 2**20
_GUIDANCE_CELLS_ACROSS = 512
_PROBABILITY_STEPS = 1024  # finer steps would only be noise that does not compress


@dataclass(frozen=True)
class MappingOptions:
    classes_path: str
    probability_path: str | None = None
    device: DeviceChoice = DeviceChoice.AUTOMATIC
    reduced_precision: bool = True
    colours: Mapping[str, str] = field(default_factory=dict)  # by class name
    trusted: bool = True  # whether to map imagery that is unfamiliar to the model
    guided: bool = True  # by the bags, if there are any
    confidence_path: str | None = None
    # The map records where it and its model will be, once the run has succeeded.
    final_map: str = ""
    final_model: str = ""


class Mapper:
    """A model that has been made ready for one scene."""

    def __init__(
        self,
        engine: Engine,
        model: protocol.ModelInfo,
        scene: Scene,
        sea: Sea,
        options: MappingOptions,
        progress: Progress,
    ) -> None:
        self._engine, self._model, self._sea, self._progress = engine, model, sea, progress
        self._view = SceneView.for_model(scene, model.pixel_size, model.pixel_sides, progress)
        job = protocol.OpenScene(
            model.handle,
            self._view.info,
            sample_sea(self._view, sea, progress),
            options.device,
            options.reduced_precision,
            options.trusted,
            list(scene.ids),
        )
        self._classifier = engine.call(job, progress)

    def guide(self, bags: SceneBags) -> None:
        grid, views = self._view.grid, [self._view]
        step = max(4, grid.step_for(_GUIDANCE_CELLS_ACROSS))
        coarse = grid.coarsened(step)
        (chips,) = sample_chips([bags], [NO_LABELS], 0, self._progress, _GUIDANCE_BYTES, (), views)
        job = protocol.Guide(
            self._classifier.handle,
            chips=chips,
            bounds=bounds_of(bags.bags),
            cells=Rasterizer(coarse, [bag.geometry for bag in bags.bags]).burn(coarse.whole),
            step=step,
        )
        self._classifier = self._engine.call(job, self._progress)

    def blocks(self, stride: int) -> Generator[tuple[Window, np.ndarray, np.ndarray], None, None]:
        """Each block's classes, and the probabilities of every `stride`-th row and column.

        A stride of 0 gives none. The engine always has the next block in hand.
        """
        engine, view, progress = self._engine, self._view, self._progress
        under_way: deque[tuple[Window, Window, np.ndarray, Pending[protocol.MappedBlock]]] = deque()
        done, mapped, computing = 0, 0, 0.0
        started, asked = time.perf_counter(), stride if view.is_native else 1
        with closing(blocks_of(view, self._classifier.halo, len(self._model.values))) as blocks:
            while True:
                for own, window, pixels in islice(blocks, _BLOCKS_UNDER_WAY - len(under_way)):
                    job = protocol.Classify(
                        self._classifier.handle, pixels, window.top, window.left, asked
                    )
                    pending = engine.send(job)
                    under_way.append((own, window, self._sea.excluded(own), pending))
                if not under_way:
                    break
                own, window, excluded, pending = under_way.popleft()
                block = pending.result(progress)
                values, probabilities = block.values, cast(np.ndarray, block.probabilities)
                computing += block.seconds
                if not view.is_native:
                    probabilities = view.restored(probabilities, window, own)
                    values = np.array(self._model.values, np.uint8)[probabilities.argmax(0)]
                    excluded |= np.isnan(probabilities[0])
                    probabilities = probabilities[:, :: stride or 1, :: stride or 1]
                values[excluded] = NO_DATA
                if stride:
                    probabilities[:, excluded[::stride, ::stride]] = np.nan
                yield own, values, probabilities
                done, mapped = done + values.size, mapped + int(np.count_nonzero(values != NO_DATA))
                progress.progress(done / (view.scene.grid.width * view.scene.grid.height))
        if not mapped:
            raise UserError(
                tr("The mask leaves nothing of {scene} to map. Check the mask.", scene=view.name)
            )
        taken = time.perf_counter() - started
        log.debug("Classified in %.1f s, of which the model took %.1f s.", taken, computing)


def classify(
    engine: Engine,
    model: protocol.ModelInfo,
    scene: Scene,
    sea: Sea,
    bags: SceneBags | None,
    options: MappingOptions,
    progress: Progress,
) -> np.ndarray:
    """The bags, if there are any, have the model's classes. Returns each class's pixels."""
    progress.step(tr("Preparing the model"), 0.15 if bags and options.guided else 0.02)
    mapper = Mapper(engine, model, scene, sea, options, progress)
    if bags and options.guided:
        mapper.guide(bags)

    progress.step(tr("Classifying"), 0.92)
    grid, shown = scene.grid, model.names[1:] if len(model.names) == 2 else model.names
    # Only the U-Net's probabilities are expected shares.
    tally = fractions.FractionTally(grid, model.values) if model.method == Method.UNET else None
    wanted = [
        (options.probability_path, shown, lambda shares: shares[-len(shown) :]),
        (options.confidence_path, [tr("Confidence")], lambda shares: 1 - uncertainty(shares)),
    ]
    with ExitStack() as stack:
        classes = RasterWriter.of_classes(
            options.classes_path, grid, model.classes, options.colours
        )
        stack.enter_context(classes)
        others = [
            (stack.enter_context(RasterWriter(path, grid, names, floats=True)), measure)
            for path, names, measure in wanted
            if path
        ]
        _note_origin(classes, scene, model, bags, options)
        stride, pixels = 1 if others else tally.stride if tally else 0, np.zeros(NO_DATA + 1, int)
        for window, values, probabilities in stack.enter_context(closing(mapper.blocks(stride))):
            classes.write(window, values)
            pixels += counts_of(values)
            for writer, measure in others:
                writer.write(window, rounded(measure(probabilities)))
            if tally:
                skip = tally.stride // stride
                tally.add(window, values, probabilities[:, ::skip, ::skip])
        if tally:
            classes.note(fractions.ITEM, tally.text(), fractions.DOMAIN)
        if tally and bags:
            compare_areas(bags, tally, progress)
        progress.step(tr("Adding overviews"), 1)
        for writer in (classes, *(writer for writer, _ in others)):
            writer.finish(progress)
    return pixels[model.values]


def _note_origin(
    writer: RasterWriter,
    scene: Scene,
    model: protocol.ModelInfo,
    bags: SceneBags | None,
    options: MappingOptions,
) -> None:
    writer.note(SCENE_ID, scene.id)
    writer.note(SCENE_TITLE, scene.title)
    writer.note(ACQUIRED, stamp(scene.time))
    taught = [shape for scene_id in scene.ids for shape in model.labels.get(scene_id, ())]
    writer.note(TRAINING_LABELS, json.dumps(taught) if taught else "")
    text = origin.origin_text(scene, options.final_model, bags, options.final_map)
    writer.note(origin.ITEM, text, fractions.DOMAIN)


def rounded(shares: np.ndarray) -> np.ndarray:
    return np.rint(shares * _PROBABILITY_STEPS) / _PROBABILITY_STEPS
