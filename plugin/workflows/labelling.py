"""Active labelling of one scene, for the dock and for the algorithms."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from qgis.core import QgsGeometry

from ..bridge.engine import Engine
from ..core import protocol
from ..core.chips import REGION_REACH, Bounds
from ..core.classes import NO_DATA
from ..core.errors import UserError
from ..core.i18n import tr
from ..core.reporting import Reporter
from ..geo.raster.class_raster import ClassRaster
from ..geo.raster.grid import Window
from ..geo.raster.rasterize import NOTHING, polygons_of
from ..geo.raster.resampling import SceneView
from ..geo.raster.scene import Scene
from ..geo.raster.sea_mask import MappedSea, Sea
from ..geo.samples.bags import bounds_of
from ..geo.samples.chips import sample_sea
from ..geo.samples.labels import LabelledPixels
from ..geo.samples.noted_view import NotedView
from ..geo.samples.origin import Origin
from ..geo.samples.patches import draw_pool, patches_of

_MOST_LABELS = 3000  # An SVM's cost grows as their square.
_CORRECTING_POOL = 60_000
_GROUP_SIDE = 16
_PREVIEW_PIXELS, _PREVIEW_VALUES = 160_000, 16_000_000
_TRUTH_PIXELS, _LEAST_TRUTH_PER_CLASS = 60_000, 20


class Labeller:
    """A scene with a pool of pixels to choose among.

    Labels map pixel ids (see `geo.samples.patches`) to positions in a list of class names.
    """

    def __init__(
        self,
        engine: Engine,
        view: SceneView,
        sea: Sea,
        learner: protocol.LearnerInfo,
        pool: np.ndarray,
        reporter: Reporter,
    ) -> None:
        self._engine, self._scene, self._reporter = engine, view.scene, reporter
        self._view, self._sea, self._learner = view, sea, learner
        self._added: set[int] = set()
        self._previewed: tuple[Window, np.ndarray] | None = None
        viewed, self._has_data = self._add(pool)
        if not self._has_data.any():
            raise UserError(tr("{scene} has no data at those pixels.", scene=view.name))
        self._own_ids = dict(zip(viewed.tolist(), pool.tolist()))  # by the view's
        self._pool = engine.call(protocol.ClosePool(learner.handle), reporter)

    @classmethod
    def with_pool(
        cls,
        engine: Engine,
        scene: Scene,
        sea: Sea,
        pool: np.ndarray,
        reporter: Reporter,
        *,
        start: protocol.ModelInfo | None = None,
        spatial: bool = True,
    ) -> Labeller:
        view = SceneView(scene)
        if start:
            view = SceneView.for_model(scene, start.pixel_size, start.pixel_sides, reporter)
        sample, handle = sample_sea(view, sea, reporter), start.handle if start else None
        learner = engine.call(protocol.BeginLabelling(view.info, sample, spatial, handle), reporter)
        return cls(engine, view, sea, learner, pool, reporter)

    @classmethod
    def with_random_pool(
        cls,
        engine: Engine,
        scene: Scene,
        sea: Sea,
        seed: int,
        reporter: Reporter,
        *,
        start: protocol.ModelInfo | None,
        spatial: bool,
    ) -> Labeller:
        pool = draw_pool(scene, sea, seed, reporter)
        return cls.with_pool(engine, scene, sea, pool, reporter, start=start, spatial=spatial)

    @classmethod
    def correcting(cls, engine: Engine, origin: Origin, reporter: Reporter) -> Labeller:
        view, sea = NotedView(origin, reporter), MappedSea(origin.map)
        names, none = list(view.classes.values()), np.zeros((0, len(view.classes)))
        bounds = bounds_of(origin.bags) if origin.bags else Bounds(none, none)
        sample = sample_sea(SceneView(origin.scene), sea, reporter)
        learner = engine.call(protocol.BeginCorrecting(view.info, sample, names, bounds), reporter)
        pool = draw_pool(origin.scene, sea, 0, reporter)[:_CORRECTING_POOL]
        return cls(engine, view, sea, learner, pool, reporter)

    def suggest(
        self,
        labels: dict[int, int],
        classes: Sequence[str],
        skipped: Iterable[int],
        query: protocol.Query,
    ) -> protocol.Suggestion:
        passed, has_data = self._add(np.array(list(skipped), np.int64))
        job = protocol.Suggest(self._pool, self._known(labels, classes), passed[has_data], query)
        suggestion = self._engine.call(job, self._reporter)
        return replace(suggestion, ids=[self._own_ids[pixel] for pixel in suggestion.ids])

    def learn(
        self,
        labelled: LabelledPixels,
        classes: dict[int, str],
        *,
        at_sea: bool = False,
    ) -> protocol.Learnt:
        known = self._known(by_id(labelled, self._scene), list(classes.values()))
        rows, columns = np.divmod(known.ids, self._view.grid.width)
        groups = rows // _GROUP_SIDE * 7919 + columns // _GROUP_SIDE  # Neighbours would flatter.
        shapes = {self._scene.id: list(labelled.shapes)}
        job = protocol.LearnLabels(self._pool, known, list(classes), shapes, at_sea, groups)
        return self._engine.call(job, self._reporter)

    def preview(
        self, labels: dict[int, int], classes: Sequence[str], window: Window
    ) -> protocol.PreviewBlock | None:
        """Map a window of the scene. A large one is mapped from some of its rows and columns."""
        view, halo, seen = self._view, self._learner.halo, None
        if self._previewed is None or self._previewed[0] != window:
            around = view.grid.clipped(view.around(window))
            most = min(_PREVIEW_PIXELS, _PREVIEW_VALUES // view.bands)
            step = math.ceil(math.sqrt(around.width * around.height / most))
            pixels = view.read_sparsely(around.grown(halo * step), step)
            coarse = view.grid.part(around).coarsened(step)
            missing = np.isnan(pixels[0, halo:-halo, halo:-halo])
            self._previewed = window, missing | self._sea.on(coarse).excluded(coarse.whole)
            seen = protocol.View(pixels, around.top, around.left, step)
        job = protocol.Preview(self._pool, self._known(labels, classes), seen)
        block, missing = self._engine.call(job, self._reporter), self._previewed[1]
        return block and protocol.PreviewBlock(
            np.where(missing, NO_DATA, block.positions),
            np.where(missing, np.nan, block.uncertainty),
        )

    def region(self, pixel: int) -> QgsGeometry | None:
        """Outline the floe, lead or field that a pixel lies in."""
        view, halo = self._view, self._learner.halo
        row, column = map(int, view.places(*np.divmod(np.array(pixel), self._scene.grid.width)))
        window = Window(column - REGION_REACH, row - REGION_REACH, *[2 * REGION_REACH] * 2)
        pixels, grid = view.read(window.grown(halo)), view.grid.part(window)
        job = protocol.Snap(self._pool, protocol.View(pixels, window.top, window.left))
        mask = self._engine.call(job, self._reporter) & np.isfinite(
            pixels[0, halo:-halo, halo:-halo]
        )
        mask &= ~self._sea.on(view.grid).excluded(window)
        shapes = [shape for _, shape in polygons_of(np.where(mask, 0, NOTHING), grid)]
        return next((s for s in shapes if s.contains(self._scene.grid.centre_of(pixel))), None)

    def simulate(
        self, truth: np.ndarray, experiment: protocol.Experiment
    ) -> list[protocol.LearningCurve]:
        """`truth` holds the class of each pixel of the pool, which is in order of id."""
        width = self._view.grid.width
        job = protocol.Simulate(self._pool, truth[self._has_data], width, experiment)
        return self._engine.call(job, self._reporter)

    def _known(self, labels: dict[int, int], classes: Sequence[str]) -> protocol.PixelLabels:
        pairs = sorted(thinned(labels, _MOST_LABELS).items())
        ids, positions = np.array(pairs, np.int64).reshape(-1, 2).T
        ids, has_data = self._add(ids)
        return protocol.PixelLabels(ids[has_data], positions[has_data], list(classes))

    def _add(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Have the engine compute the features that it lacks.

        Returns the pixels' ids in the view, and a mask of those that have data.
        """
        rows, columns = self._view.places(*np.divmod(ids, self._scene.grid.width))
        ids = rows * self._view.grid.width + columns
        fresh = np.array(sorted(set(ids.tolist()) - self._added), np.int64)
        under_way = []
        for patches in patches_of(self._view, fresh, self._learner.halo, self._reporter):
            under_way.append(self._engine.send(protocol.AddPixels(self._learner.handle, patches)))
            self._added.update(pixel for patch in patches for pixel in patch.ids)
            if len(under_way) > 1:
                under_way.pop(0).result(self._reporter)
        for pending in under_way:
            pending.result(self._reporter)
        return ids, np.array([pixel in self._added for pixel in ids.tolist()], bool)


def sample_truth(
    truth: ClassRaster, scene: Scene, seed: int, reporter: Reporter
) -> tuple[np.ndarray, np.ndarray]:
    """Draw the ids and classes of a pool of pixels, in which every class has some."""
    if not truth.grid.coincides_with(scene.grid):
        raise UserError(tr("{name} is not on the scene's grid. Align it first.", name=truth.name))
    rate = _TRUTH_PIXELS / max(int(truth.totals(reporter).sum()), 1)
    return truth.sample(
        lambda total: max(round(rate * total), _LEAST_TRUTH_PER_CLASS), seed, reporter
    )


def by_id(labelled: LabelledPixels, scene: Scene) -> dict[int, int]:
    ids = labelled.rows * scene.grid.width + labelled.columns
    return dict(zip(ids.tolist(), labelled.classes.tolist()))


def thinned(labels: dict[int, int], most: int) -> dict[int, int]:
    """Small classes keep all their pixels, and large ones share what is left."""
    if len(labels) <= most:
        return labels
    ids, positions = np.random.default_rng(0).permutation(list(labels.items())).T
    rank = np.zeros(len(ids), np.int64)
    for position in np.unique(positions):
        rank[positions == position] = np.arange(np.count_nonzero(positions == position))
    kept = np.argsort(rank, kind="stable")[:most]
    return dict(zip(ids[kept].tolist(), positions[kept].tolist()))
