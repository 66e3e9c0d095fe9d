"""A raster of how unsure the engine's current model is."""

from __future__ import annotations

import numpy as np

from ..bridge.engine import Engine
from ..core.text import tr
from ..geo.scene import Scene
from ..geo.sea import Sea
from ..geo.writing import RasterWriter
from .mapping import Mapper, MappingOptions, rounded
from .progress import Progress


def write_uncertainty(
    engine: Engine, scene: Scene, sea: Sea, path: str, progress: Progress
) -> None:
    """0 where one class is certain, and 1 where the two likeliest tie."""
    progress.step(tr("Mapping the uncertainty"), 0.95)
    mapper = Mapper(engine, scene, sea, MappingOptions(path), progress)
    with RasterWriter(path, scene.grid, [tr("Uncertainty")], floats=True) as writer:
        for window, _, chances in mapper.blocks(stride=1):
            second, first = np.partition(chances, -2, axis=0)[-2:]
            writer.write(window, rounded(1 - (first - second)))
        progress.step(tr("Adding overviews"), 1)
        writer.finish(progress)
