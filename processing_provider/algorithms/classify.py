"""floewise:classify"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterMultipleLayers

from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class Classify(Algorithm):
    ID = "classify"
    GROUP = Group.CHARTS

    def displayName(self) -> str:
        return tr("Classify a scene with a model")

    def help(self) -> list[str]:
        return [
            tr("Maps every pixel of a scene with a trained model."),
            tr(
                "A model that learnt at sea leaves land out by a coastline. Given the bags of this "
                "scene's chart, the map ends where they do instead, and the chart guides it as far "
                "as the imagery bears the chart out."
            ),
            tr(
                "Other units, band orders and pixel sizes are converted. A scene that is unlike "
                "what the model learnt from is refused."
            ),
            tr("The mean of the Probability output over an area is its concentration."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        title = tr("Bags of this scene")
        return [
            parameters.raster(),
            parameters.model_input(keys.MODEL, tr("Model"), optional=False),
            QgsProcessingParameterMultipleLayers(
                keys.BAGS, title, parameters.POLYGONS, optional=True
            ),
            *parameters.land_options(),
            parameters.unit(),
            parameters.classes(),
            parameters.unfamiliar(),
            parameters.device(),
            *parameters.mapping_options(),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.workflows.mapping import classify
        from ...plugin.workflows.models import open_model
        from ..options import mapping_options, sea_of

        options = mapping_options(run, trusted=run.values.boolean(keys.UNFAMILIAR))
        engine = run.start_engine()
        scene, bags = run.inputs.scene(), None
        run.outputs.name_after(scene.title)
        if run.values.layers(keys.BAGS):
            (bags,) = run.inputs.bags(only_of=scene)
            bags.scene.title, scene = scene.title, bags.scene
        land = run.inputs.land(scene.grid)
        model = open_model(engine, run.values.path(keys.MODEL), run.progress)
        sea = sea_of(run, land, model, [bag.geometry for bag in bags.bags] if bags else [])
        bags = bags and bags.with_classes(model.names, run.inputs.matcher())
        classify(engine, model, scene, sea, bags, options, run.progress)
