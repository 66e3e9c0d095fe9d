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
                "A model cannot tell land from ice. Give land polygons to leave out, or the bags "
                "of this scene's chart: the map then ends where they do, and the chart guides it "
                "as far as the imagery bears the chart out."
            ),
            tr(
                "Other units, band orders and pixel sizes are converted. A scene that is unlike "
                "what the model learnt from is refused."
            ),
            tr("The mean of the Probability output over an area is its concentration."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        title = tr("Bags of this scene")
        unfamiliar = tr("Map imagery that is unlike what the model learnt from")
        return [
            parameters.raster(),
            parameters.model_input(keys.MODEL, tr("Model"), optional=False),
            QgsProcessingParameterMultipleLayers(
                keys.BAGS, title, parameters.POLYGONS, optional=True
            ),
            parameters.mask(),
            parameters.unit(),
            parameters.classes(),
            parameters.advanced(parameters.switch(keys.UNFAMILIAR, unfamiliar, default=False)),
            parameters.device(),
            *parameters.mapping_options(),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.geo.raster.sea_mask import Sea
        from ...plugin.workflows.mapping import classify
        from ...plugin.workflows.models import open_model
        from ..options import mapping_options

        options = mapping_options(run, trusted=run.values.boolean(keys.UNFAMILIAR))
        engine = run.start_engine()
        scene, bags, charted = run.inputs.scene(), None, None
        if run.values.layers(keys.BAGS):
            (bags,) = run.inputs.bags(only_of=scene)
            scene = bags.scene
            charted = (
                None if run.values.boolean(keys.OUTSIDE) else [bag.geometry for bag in bags.bags]
            )
        sea = Sea(scene.grid, run.inputs.mask(scene.grid), charted)
        model = open_model(engine, run.values.path(keys.MODEL), run.progress)
        bags = bags and bags.with_classes(model.names, run.inputs.matcher())
        classify(engine, model, scene, sea, bags, options, run.progress)
