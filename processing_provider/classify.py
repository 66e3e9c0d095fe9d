"""floewise:classify"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterMultipleLayers

from ..plugin.core.text import tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from .run import Run


class Classify(Algorithm):
    def displayName(self) -> str:
        return tr("Classify a scene with a model")

    def help(self) -> list[str]:
        return [
            tr("Maps every pixel of a scene with a trained model."),
            tr(
                "A model cannot tell land from ice. Give land polygons to leave out, or the bags "
                "of this scene's chart: the map then ends where they do, and the chart guides it "
                "as far as the imagery bears the chart out."
            ),
            tr("The mean of the Probability output over an area is its concentration."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        title = tr("Bags of this scene")
        return [
            parameters.raster(),
            parameters.model_input("MODEL", tr("Model"), optional=False),
            QgsProcessingParameterMultipleLayers("BAGS", title, parameters.POLYGONS, optional=True),
            parameters.mask(),
            parameters.device(),
            *parameters.mapping_options(),
        ]

    def work(self, run: Run) -> None:
        from ..plugin.geo.bag_layer import read_bags
        from ..plugin.geo.sea import Sea
        from ..plugin.workflows.mapping import classify
        from .options import mapping_options

        options, engine = mapping_options(run), run.start_engine()
        scene, bags, charted = run.scene(), None, None
        layers = run.layers("BAGS")
        if layers:
            (bags,) = read_bags(
                layers, [scene], run.transforms, run.progress, only_given_rasters=True
            )
            charted = None if run.value("Boolean", "OUTSIDE") else [b.geometry for b in bags.bags]
        sea = Sea(scene.grid, run.mask(scene), charted)
        engine.call("open_model", run.progress, path=run.value("File", "MODEL"))
        classify(engine, scene, sea, bags, options, run.progress)
