"""What QGIS's side knows of the engine's current model."""

from __future__ import annotations

from dataclasses import dataclass

from ..bridge.engine import Engine
from ..core.text import Reporter
from ..geo.resampling import SceneView
from ..geo.scene import Scene


@dataclass(frozen=True)
class ModelFacts:
    method: int
    names: list[str]  # of its classes
    values: list[int]
    labels: dict[str, list[str]]  # by scene id, the shapes that it learnt from
    pixel_size: float | None
    pixel_sides: list[float] | None

    @classmethod
    def opened(cls, engine: Engine, path: str, reporter: Reporter) -> ModelFacts:
        """Make a saved model the current one."""
        return cls(**engine.call("open_model", reporter, path=path))

    @classmethod
    def current(cls, engine: Engine, reporter: Reporter) -> ModelFacts:
        return cls(**engine.call("model_facts", reporter))

    @property
    def classes(self) -> dict[int, str]:
        return dict(zip(self.values, self.names))

    def view_of(self, scene: Scene, reporter: Reporter) -> SceneView:
        return SceneView.for_model(scene, self.pixel_size, self.pixel_sides, reporter)
