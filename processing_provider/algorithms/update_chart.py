"""floewise:updatechart"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterMultipleLayers,
)

from ...plugin.core.errors import UserError
from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class UpdateChart(Algorithm):
    ID = "updatechart"
    GROUP = Group.PRODUCTS

    def displayName(self) -> str:
        return tr("Update a chart from maps")

    def help(self) -> list[str]:
        return [
            tr(
                "Makes today's chart from the last one and any number of maps. The newest scene "
                "wins where they overlap, and what no scene saw is carried over. Borders that have "
                "not really moved stay where they were."
            ),
            tr("Each polygon records its source and its time. The report maps what has changed."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterFeatureSource(
                keys.CHART, tr("The last chart"), [parameters.POLYGONS], optional=True
            ),
            QgsProcessingParameterMultipleLayers(keys.RASTERS, tr("Maps"), parameters.RASTERS),
            parameters.mask(),
            *parameters.drafting_options(),
            parameters.classes(),
            parameters.share_unit(),
            QgsProcessingParameterFeatureSink(keys.OUTPUT, tr("Draft chart"), parameters.POLYGONS),
            parameters.ice_edge(),
            parameters.report(),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.workflows.updating import Updater, chart_wkt
        from ..charting import write_chart, write_ice_edge

        run.outputs.layer(keys.OUTPUT)
        run.outputs.layer(keys.ICE_EDGE)
        report, maps = run.outputs.file(keys.REPORT), run.inputs.class_rasters(keys.RASTERS)
        if not maps:
            raise UserError(tr("Choose at least one map."))
        newest = max(filter(None, (raster.time for raster in maps)), default=None)
        run.outputs.name_after(f"{newest:%Y-%m-%d}" if newest else maps[0].title)
        last = run.inputs.whole_chart() if run.values.has(keys.CHART) else None
        context, wkt = run.inputs.transforms, chart_wkt(maps, last.crs if last else None)
        updater = Updater([], wkt, run.inputs.mask(), context, run.progress)
        updater.chart = last.placed(updater.crs, context) if last else []
        sizes = map(run.values.number, (keys.SCALE, keys.MIN_AREA))
        updater.update(maps, run.inputs.matcher(), *sizes)

        run.progress.step(tr("Writing the chart"), 1)
        write_chart(run, updater.chart, updater.crs)
        write_ice_edge(run, updater.chart, updater.crs)
        if report:
            updater.report().save(report)
