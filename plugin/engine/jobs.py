"""What QGIS can ask of the engine. Each public method is a job."""

from __future__ import annotations

import time
from typing import Any

import numpy as np
import torch

from ..core.chips import Bounds, Chips, SceneInfo
from ..core.text import Reporter, tr
from .active.jobs import LabellingJobs
from .blocks import sample_blocks
from .classifier import Classifier
from .device import choose_device
from .guidance import Guidance, guide
from .model import Model, load_model
from .status import status
from .training import Settings, device_for, train
from .validation import score_fold


class Jobs(LabellingJobs):
    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._model: Model | None = None
        self._classifier: Classifier
        self._guidance: Guidance | None = None

    def status(self) -> list[tuple[str, str]]:
        return status()

    def open_model(self, path: str) -> dict[str, Any]:
        """Make a saved model the current one."""
        self._model = load_model(path)
        return self.model_facts()

    def model_facts(self) -> dict[str, Any]:
        """The fields of `workflows.models.ModelFacts`, for the current model."""
        model = self._current()
        return {
            "method": model.method,
            "names": model.classes,
            "values": model.values,
            "labels": model.labels,
            "pixel_size": model.radiometry.pixel_size,
            "pixel_sides": model.radiometry.pixel_sides,
        }

    def train(
        self,
        chips: Chips,
        bounds: Bounds,
        classes: list[str],
        settings: dict[str, Any],
        device: int,
        checkpoints: tuple[str, float],
    ) -> dict[str, Any]:
        """Train a model, onward from the current one if there is one, and make it current."""
        how = Settings(**settings), choose_device(device), self._reporter
        model, evidence = train(chips, bounds, classes, *how, self._model, checkpoints)
        self._model = model
        return {
            **evidence,
            "method": model.method,
            "learnt": model.learnt,
            "summary": model.summary,
        }

    def hold(self, **data: Any) -> None:
        """Keep the arguments of `score_fold` that all folds share."""
        self._held = data

    def score_fold(
        self, held_out: np.ndarray, settings: dict[str, Any], device: int
    ) -> dict[str, Any]:
        how: dict[str, Any] = {"settings": Settings(**settings), "device": choose_device(device)}
        return score_fold(**self._held, held_out=held_out, **how, reporter=self._reporter)

    def save_model(self, path: str | None, labels: dict[str, list[str]]) -> None:
        """Note the labels that the current model learnt from, and save it if there is a path."""
        for scene, shapes in labels.items():
            self._current().labels.setdefault(scene, []).extend(shapes)
        if path:
            self._current().save(path)
            load_model(path)  # It replaces an older file only if it opens.

    def _current(self) -> Model:
        if self._model is None:
            raise RuntimeError("no model is open")
        return self._model

    def open_scene(
        self, scene: SceneInfo, glance: np.ndarray, device: int, reduced: bool, trusted: bool
    ) -> int:
        """Prepare the current model for a scene, of which `glance` holds some chips.

        A `trusted` scene need not be familiar. Returns the halo that blocks need.
        """
        model = self._current()
        chosen = device_for(model.method, choose_device(device, reduced=reduced))
        self._reporter.info(chosen.explanation)
        blocks = sample_blocks(torch.from_numpy(glance), scene)
        reading = model.radiometry.reading(scene, blocks, self._reporter, training=trusted)
        self._classifier, self._guidance = Classifier(model, reading, chosen), None
        return self._classifier.halo

    def guide(self, chips: Chips, bounds: Bounds, cells: np.ndarray, step: int) -> None:
        self._guidance = guide(self._classifier, chips, bounds, cells, step, self._reporter)
        self._reporter.info(
            tr(
                "The chart guides the map. Its shares seem to be off by about {error:.0%}.",
                error=self._guidance.chart_error,
            )
        )

    def classify(
        self, pixels: np.ndarray, top: int, left: int, stride: int
    ) -> tuple[np.ndarray, np.ndarray | None, float]:
        """One block of the open scene, given with its halo.

        Returns its classes, the probabilities of every `stride`-th row and column (none for 0),
        and the seconds taken.
        """
        size = (side - 2 * self._classifier.halo for side in pixels.shape[1:])
        offsets = self._guidance.over(top, left, *size) if self._guidance else None
        started = time.perf_counter()
        values, chances = self._classifier.classify(pixels, probability=stride > 0, offsets=offsets)
        sampled = None if chances is None else chances[:, ::stride, ::stride]
        return values, sampled, time.perf_counter() - started
