"""floewise:extractbags"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterFeatureSink

from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class ExtractBags(Algorithm):
    ID = "extractbags"
    GROUP = Group.CHARTS

    def displayName(self) -> str:
        return tr("Extract bags")

    def help(self) -> list[str]:
        return [
            tr(
                "Lays an ice chart on a scene and makes bags to train on: the part of each polygon "
                "that the scene shows, with the least and the most that each class can cover."
            ),
            tr(
                "Ice codes are recognised by themselves. For any other polygons, choose the Share "
                "fields. Land and no-data are left out, and the log says what else was, and why."
            ),
            tr("Bags are an ordinary layer: filter them, merge them, or correct lo_ and hi_."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.raster(),
            parameters.chart(),
            *parameters.chart_options(),
            parameters.mask(),
            parameters.unit(keys.SCENE_UNIT),
            QgsProcessingParameterFeatureSink(keys.OUTPUT, tr("Bags"), parameters.POLYGONS),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.geo.samples.bag_layer import bag_features, bag_fields, path_for_layer
        from ...plugin.geo.samples.bags import extract_bags
        from ...plugin.geo.vector.styles import style_bags
        from ...plugin.geo.vector.writer import Table
        from ..options import chart_options

        file = run.outputs.layer(keys.OUTPUT)
        scene = run.inputs.scene()
        run.outputs.name_after(scene.title)
        run.progress.step(tr("Laying the chart on the scene"), 1)
        chart = run.inputs.chart(scene, chart_options(run))
        found = extract_bags(scene, chart, run.inputs.mask().on(scene.grid), run.progress)
        fields = bag_fields(chart.fields, len(chart.classes))
        scene_path = path_for_layer(run.outputs.lasting_copy(scene, file, run.progress), file)
        features = list(bag_features(found, fields, scene_path))
        table = Table(fields, "MultiPolygon", scene.grid.crs, features)
        run.outputs.write_layer(keys.OUTPUT, table, style_bags)
