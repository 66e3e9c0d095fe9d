"""The part of a labelling session that runs in the background, with the engine."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from qgis.core import QgsGeometry

from ...bridge.engine import Engine
from ...bridge.interpreter import Interpreter
from ...core.errors import UserError
from ...core.protocol import PreviewBlock, Query, Suggestion
from ...core.reporting import Reporter
from ...geo.raster.grid import Window
from ...geo.raster.scene import Scene
from ...geo.raster.sea_mask import Sea
from ...workflows.labelling import Labeller
from ...workflows.models import open_optional_model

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
        self._model_classes: list[str] = []

    def model_classes(self, setup: Setup) -> list[str]:
        self._ready(setup)
        return self._model_classes

    def suggest(
        self,
        setup: Setup,
        labels: dict[int, int],
        classes: list[str],
        skipped: set[int],
        query: Query,
    ) -> Suggestion:
        try:
            return self._ready(setup).suggest(labels, classes, skipped, query)
        except UserError:
            self.close()  # so that the next request starts a new engine
            raise

    def preview(self, window: Window) -> PreviewBlock | None:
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
            start = open_optional_model(self.engine, setup.model, self._reporter)
            self._model_classes = start.names if start else []
            sea = Sea(self._scene.grid, setup.mask)
            self._labeller = Labeller.with_random_pool(
                self.engine, self._scene, sea, 0, self._reporter, start=start, spatial=setup.spatial
            )
        return self._labeller
