"""floewise:mapfromchart"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class MapFromChart(Algorithm):
    ID = "mapfromchart"
    GROUP = Group.CHARTS

    def displayName(self) -> str:
        return tr("Map ice from a scene and its chart")

    def help(self) -> list[str]:
        return [
            tr(
                "Choose a SAR scene and the ice chart of the same day, and press Run. Floewise "
                "learns from the share of ice in each polygon, then classifies every pixel."
            ),
            tr(
                "The map ends where the chart's sea polygons do, so land is never mapped as ice. "
                "The model is kept beside the map, to use on other scenes."
            ),
            tr("To try it without data of your own, run Make an example scene first."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        guided = parameters.switch(keys.GUIDED, tr("Let the chart guide the map"), default=True)
        return [
            parameters.raster(),
            parameters.chart(),
            *parameters.chart_options(),
            *parameters.land_options(),
            parameters.unit(keys.SCENE_UNIT),
            *parameters.training_options(),
            parameters.advanced(guided),
            *parameters.mapping_options(),
            parameters.model_output(),
            parameters.report(),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.geo.samples.bags import extract_bags
        from ...plugin.workflows.mapping import classify
        from ...plugin.workflows.training import train
        from ..options import chart_options, mapping_options, sea_of, training_options

        mapping = mapping_options(run, guided=run.values.boolean(keys.GUIDED))
        title = run.values.raster_layer(keys.RASTER).name()
        training = training_options(
            run, run.outputs.kept_model(title), run.outputs.file(keys.REPORT)
        )
        mapping = replace(mapping, **run.outputs.origin_paths())
        run.outputs.name_after(title)
        engine = run.start_engine()
        scene, progress = run.inputs.scene(), run.progress

        progress.step(tr("Laying the chart on the scene"), 0.03)
        chart = run.inputs.chart(scene, chart_options(run))
        land = run.inputs.land(scene.grid)
        bags = extract_bags(scene, chart, list(land.mask), progress)
        progress.part(3, 88)
        model = train(engine, [bags], training, progress)

        progress.part(88, 100)
        land = replace(land, mask=[*chart.land, *land.mask])
        sea = sea_of(run, land, model, [polygon.geometry for polygon in chart.sea])
        bags = bags.with_classes(model.names, training.matcher)
        classify(engine, model, scene, sea, bags, mapping, progress)
        progress.info(tr("The model is kept as {path}.", path=run.outputs.results[keys.MODEL]))
