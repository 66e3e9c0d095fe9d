"""The engine's jobs for active labelling."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.chips import Patch, SceneInfo
from ...core.classes import Heuristic, Variant
from ...core.text import Reporter
from ..model import Model
from . import protocol
from .learner import Learner


class LabellingJobs:
    _reporter: Reporter
    _model: Model | None
    _learner: Learner

    def begin_labelling(self, scene: SceneInfo, glance: np.ndarray, spatial: bool) -> int:
        """Build on the current model, if there is one. Returns the halo that patches need."""
        self._learner = Learner(scene, glance, self._model, self._reporter, spatial=spatial)
        return self._learner.halo

    def describe(self, patches: list[Patch]) -> None:
        self._learner.describe(patches)

    def close_pool(self) -> None:
        self._learner.close_pool()

    def suggest(self, heuristic: int, **arguments: Any) -> dict[str, Any]:
        return self._learner.suggest(heuristic=Heuristic(heuristic), **arguments)

    def preview(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        return self._learner.preview(pixels)

    def learn_labels(
        self, ids: np.ndarray, labels: np.ndarray, classes: list[str], values: list[int]
    ) -> None:
        """Make the labels' model the current one."""
        self._learner.fit(ids, labels, classes)
        self._model = self._learner.model(classes, values)

    def simulate(
        self,
        truth: np.ndarray,
        width: int,
        heuristics: list[int],
        variant: int,
        block: int,
        repeats: int,
        diverse: bool,
        seed: int,
    ) -> list[dict[str, Any]]:
        """`truth` holds each pool pixel's class, in order of id. Heuristics share each split."""
        features, places = self._learner.pool, np.stack(np.divmod(self._learner.ids, width), 1)
        rows, truth = protocol.varied(truth, features, Variant(variant))
        runs = []
        for repeat in range(repeats):
            split = protocol.split(
                rows, truth, places, block, np.random.default_rng([seed, repeat])
            )
            for heuristic in map(Heuristic, heuristics):
                rng = np.random.default_rng([seed, repeat, heuristic])
                kappas, table, used = protocol.run_protocol(
                    features, truth, split, heuristic, rng, diverse=diverse
                )
                counts = len(split.first) + protocol.BATCH * np.arange(len(kappas))
                runs.append(
                    {
                        "heuristic": heuristic,
                        "used": used,
                        "repeat": repeat,
                        "labels": counts.tolist(),
                        "kappas": kappas,
                        "indicators": table,
                    }
                )
                self._reporter.progress(len(runs) / (repeats * len(heuristics)))
        return runs
