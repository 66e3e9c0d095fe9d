"""The part of a labelling session that runs in the background, with the engine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import QgsGeometry

from ...bridge.engine import Engine
from ...bridge.interpreter import Interpreter
from ...core.text import Reporter, UserError
from ...geo.grid import Window
from ...geo.scene import Scene
from ...geo.sea import Sea
from ...workflows.labelling import Labeller, Query

CHIP = 33


@dataclass(frozen=True)
class Setup:
    """What the features depend on. Changing any of it starts the engine afresh."""

    model: str = ""
    spatial: bool = True
    mask: tuple[QgsGeometry, ...] = ()


class Assistant:
    """Its methods run on one thread, which alone reads the scene."""

    def __init__(self, scene: Scene, python: Interpreter, reporter: Reporter) -> None:
        self._scene, self._python, self._reporter = scene, python, reporter
        self.engine: Engine | None = None
        self._labeller: Labeller | None = None
        self._setup = Setup()

    def model_classes(self, setup: Setup) -> list[str]:
        return list(self._ready(setup).model_classes.values())

    def suggest(
        self,
        setup: Setup,
        labels: dict[int, int],
        classes: list[str],
        skipped: set[int],
        query: Query,
    ) -> dict[str, Any]:
        try:
            return self._ready(setup).suggest(labels, classes, skipped, query)
        except UserError:
            self.close()  # so that the next request starts a new engine
            raise

    def preview(self, window: Window) -> tuple[np.ndarray, np.ndarray] | None:
        return self._labeller.preview(window) if self._labeller else None

    def chip(self, pixel: int) -> np.ndarray:
        row, column = divmod(pixel, self._scene.grid.width)
        return self._scene.read(Window(column, row, 1, 1).grown(CHIP // 2))

    def close(self) -> None:
        if self.engine:
            self.engine.close()
        self.engine = self._labeller = None
        self._scene.release()

    def _ready(self, setup: Setup) -> Labeller:
        if self._labeller is None or setup is not self._setup:
            self.close()
            self.engine, self._setup = Engine(self._python), setup
            options: dict[str, Any] = {"model": setup.model, "spatial": setup.spatial}
            sea = Sea(self._scene.grid, setup.mask)
            labeller = Labeller(self.engine, self._scene, sea, self._reporter, **options)
            labeller.fill_pool(seed=0)
            self._labeller = labeller
        return self._labeller
