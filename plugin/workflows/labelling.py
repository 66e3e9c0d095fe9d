"""Active labelling of one scene, for the dock and for the algorithms."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..bridge.engine import Engine
from ..core.classes import NO_DATA, Heuristic
from ..core.text import Reporter, UserError, tr
from ..geo.grid import Window
from ..geo.labels import LabelledPixels
from ..geo.patches import aligned, draw_pool, patches_of
from ..geo.resampling import SceneView
from ..geo.sampling import glance
from ..geo.scene import Scene
from ..geo.sea import Sea
from .models import ModelFacts

_MOST_LABELS = 3000  # an SVM's cost grows as their square


@dataclass(frozen=True)
class Query:
    heuristic: int = Heuristic.AUTOMATIC
    count: int = 5
    diverse: bool = True
    seed: int = 0


class Labeller:
    """Labels map pixel ids (see `geo.patches`) to positions in a list of class names."""

    def __init__(
        self,
        engine: Engine,
        scene: Scene,
        sea: Sea,
        reporter: Reporter,
        *,
        model: str = "",
        spatial: bool = True,
    ) -> None:
        self._engine, self.scene, self._sea, self._reporter = engine, scene, sea, reporter
        self.model_classes: dict[int, str] = {}
        self._view = SceneView(scene)
        if model:
            opened = ModelFacts.opened(engine, model, reporter)
            self.model_classes, self._view = opened.classes, opened.view_of(scene, reporter)
        view, some = self._view, glance(self._view, sea, reporter)
        self._halo = engine.call(
            "begin_labelling", reporter, scene=view.info, glance=some, spatial=spatial
        )
        self._described: set[int] = set()
        self._pool: dict[int, int] = {}  # the scene's ids, by the view's that the engine knows

    def fill_pool(self, seed: int) -> None:
        self.set_pool(draw_pool(self.scene, self._sea, seed, self._reporter))

    def set_pool(self, ids: np.ndarray) -> np.ndarray:
        """Returns a mask of those that have data."""
        viewed, valid = self._describe(ids)
        if not valid.any():
            raise UserError(tr("{scene} has no data at those pixels.", scene=self.scene.name))
        self._pool = dict(zip(viewed.tolist(), ids.tolist()))
        self._engine.call("close_pool", self._reporter)
        return valid

    def suggest(
        self, labels: dict[int, int], classes: Sequence[str], skipped: Iterable[int], query: Query
    ) -> dict[str, Any]:
        """See `engine.active.learner.Learner.suggest`."""
        passed, valid = self._describe(np.array(list(skipped), np.int64))
        known = self._known(labels, classes) | vars(query)
        answer = self._engine.call("suggest", self._reporter, skipped=passed[valid], **known)
        return answer | {"ids": [self._pool[pixel] for pixel in answer["ids"]]}

    def learn(self, labels: dict[int, int], classes: dict[int, str]) -> None:
        """Make the labels' model the engine's current one."""
        known = self._known(labels, list(classes.values()))
        self._engine.call("learn_labels", self._reporter, values=list(classes), **known)

    def preview(self, window: Window) -> tuple[np.ndarray, np.ndarray] | None:
        """Class positions and uncertainty in an aligned window, as of the last suggestion."""
        view = self._view
        around = aligned(view.grid.clipped(view.around(window)))
        pixels = view.read(around.grown(self._halo))
        answer = self._engine.call("preview", self._reporter, pixels=pixels)
        if answer is None:
            return None
        missing = np.isnan(pixels[0][around.within(around.grown(self._halo))])
        rows, columns = view.places(
            window.top + np.arange(window.height), window.left + np.arange(window.width)
        )
        own = np.ix_(rows - around.top, columns - around.left)
        return np.where(missing, NO_DATA, answer[0])[own], np.where(missing, np.nan, answer[1])[own]

    def _known(self, labels: dict[int, int], classes: Sequence[str]) -> dict[str, Any]:
        pairs = sorted(thinned(labels, _MOST_LABELS).items())
        ids, positions = np.array(pairs, np.int64).reshape(-1, 2).T
        ids, valid = self._describe(ids)
        return {"ids": ids[valid], "labels": positions[valid], "classes": list(classes)}

    def _describe(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Have the engine compute the features that it lacks.

        Returns the pixels' ids in the view, and a mask of those that have data.
        """
        rows, columns = self._view.places(*np.divmod(ids, self.scene.grid.width))
        ids, waiting = rows * self._view.grid.width + columns, 0
        fresh = np.array(sorted(set(ids.tolist()) - self._described), np.int64)
        for patches in patches_of(self._view, fresh, self._halo, self._reporter):
            self._engine.send("describe", patches=patches)
            self._described.update(pixel for patch in patches for pixel in patch.ids)
            if waiting:
                self._engine.receive(self._reporter)
            waiting = 1
        if waiting:
            self._engine.receive(self._reporter)
        return ids, np.array([pixel in self._described for pixel in ids.tolist()], bool)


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
