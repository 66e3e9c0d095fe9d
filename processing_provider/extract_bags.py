"""floewise:extractbags"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterFeatureSink

from ..plugin.core.text import tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from .run import Run


class ExtractBags(Algorithm):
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
            parameters.unit("SCENE_UNIT"),
            QgsProcessingParameterFeatureSink("OUTPUT", tr("Bags"), parameters.POLYGONS),
        ]

    def work(self, run: Run) -> None:
        from ..plugin.geo.bag_layer import bag_features, bag_fields, path_for_layer
        from ..plugin.geo.bags import extract_bags
        from ..plugin.geo.styles import style_bags
        from .options import chart_on

        scene, file = run.scene(), run.claim_layer("OUTPUT")
        run.progress.step(tr("Extracting bags"), 1)
        chart = chart_on(run, scene)
        found = extract_bags(scene, chart, run.mask(scene), run.progress)
        fields = bag_fields(chart.fields, len(chart.classes))
        scene_path = path_for_layer(run.lasting_copy(scene, file), file)
        features = bag_features(found, fields, scene_path)
        run.write_layer("OUTPUT", fields, "MultiPolygon", scene.grid.crs, features, style_bags)
