"""A raster of how unsure a model is."""

from __future__ import annotations

from ..bridge.engine import Engine
from ..core.i18n import tr
from ..core.protocol import ModelInfo
from ..core.scoring import uncertainty
from ..geo.raster.scene import Scene
from ..geo.raster.sea_mask import Sea
from ..geo.raster.writer import RasterWriter
from .mapping import Mapper, MappingOptions, rounded
from .progress import Progress


def write_uncertainty(
    engine: Engine, model: ModelInfo, scene: Scene, sea: Sea, path: str, progress: Progress
) -> None:
    progress.step(tr("Mapping the uncertainty"), 0.95)
    mapper = Mapper(engine, model, scene, sea, MappingOptions(path), progress)
    with RasterWriter(path, scene.grid, [tr("Uncertainty")], floats=True) as writer:
        for window, _, probabilities in mapper.blocks(stride=1):
            writer.write(window, rounded(uncertainty(probabilities)))
        progress.step(tr("Adding overviews"), 1)
        writer.finish(progress)
