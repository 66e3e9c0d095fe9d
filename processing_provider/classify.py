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
        unfamiliar = tr("Map imagery that is unlike what the model learnt from")
        return [
            parameters.raster(),
            parameters.model_input("MODEL", tr("Model"), optional=False),
            QgsProcessingParameterMultipleLayers("BAGS", title, parameters.POLYGONS, optional=True),
            parameters.mask(),
            parameters.unit(),
            parameters.classes(),
            parameters.advanced(parameters.switch("UNFAMILIAR", unfamiliar, default=False)),
            parameters.device(),
            *parameters.mapping_options(),
        ]

    def work(self, run: Run) -> None:
        from ..plugin.geo.bag_layer import read_bags
        from ..plugin.geo.sea import Sea
        from ..plugin.workflows.mapping import classify
        from ..plugin.workflows.models import ModelFacts
        from .options import mapping_options

        options = mapping_options(run, trusted=run.value("Boolean", "UNFAMILIAR"))
        engine, matcher = run.start_engine(), run.matcher()
        scene, bags, charted = run.scene(), None, None
        layers = run.layers("BAGS")
        if layers:
            (bags,) = read_bags(
                layers, [scene], run.transforms, run.progress, matcher, only_given_rasters=True
            )
            scene = bags.scene
            charted = None if run.value("Boolean", "OUTSIDE") else [b.geometry for b in bags.bags]
        sea = Sea(scene.grid, run.mask(scene), charted)
        model = ModelFacts.opened(engine, run.value("File", "MODEL"), run.progress)
        bags = bags and bags.with_classes(model.names, matcher)
        classify(engine, scene, sea, bags, options, run.progress)
