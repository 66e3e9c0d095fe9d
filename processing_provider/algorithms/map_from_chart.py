"""floewise:mapfromchart"""

from __future__ import annotations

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
                "Save the model to use it on other scenes."
            ),
            tr("To try it without data of your own, run Make an example scene first."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        guided = parameters.switch(keys.GUIDED, tr("Let the chart guide the map"), default=True)
        return [
            parameters.raster(),
            parameters.chart(),
            *parameters.chart_options(),
            parameters.mask(),
            parameters.unit(keys.SCENE_UNIT),
            *parameters.training_options(),
            parameters.advanced(guided),
            *parameters.mapping_options(),
            parameters.model_output(optional=True),
            parameters.report(),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.geo.raster.sea_mask import Sea
        from ...plugin.geo.samples.bags import extract_bags
        from ...plugin.workflows.mapping import classify
        from ...plugin.workflows.training import train
        from ..options import chart_options, mapping_options, training_options

        training = training_options(run)
        mapping = mapping_options(run, guided=run.values.boolean(keys.GUIDED))
        engine = run.start_engine()
        scene, progress = run.inputs.scene(), run.progress

        progress.step(tr("Laying the chart on the scene"), 0.03)
        chart = run.inputs.chart(scene, chart_options(run))
        mask = run.inputs.mask(scene.grid)
        bags = extract_bags(scene, chart, mask, progress)
        progress.part(3, 88)
        model = train(engine, [bags], training, progress)

        progress.part(88, 100)
        charted = None if run.values.boolean(keys.OUTSIDE) else [p.geometry for p in chart.sea]
        sea = Sea(scene.grid, [*chart.land, *mask], charted)
        bags = bags.with_classes(model.names, training.matcher)
        classify(engine, model, scene, sea, bags, mapping, progress)
