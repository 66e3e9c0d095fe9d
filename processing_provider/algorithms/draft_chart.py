"""floewise:draftchart"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterRasterLayer,
)

from ...plugin.core.enums import ShareUnit
from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class DraftChart(Algorithm):
    ID = "draftchart"
    GROUP = Group.PRODUCTS

    def displayName(self) -> str:
        return tr("Draft a chart from a map")

    def help(self) -> list[str]:
        return [
            tr(
                "Generalises an ice map into polygons with SIGRID-3 codes, and can add a "
                "concentration raster and the ice edge. A map of stages gives stages too."
            ),
            tr(
                "Given your own chart, it keeps your polygons instead, and colours them by how far "
                "the mapped concentration differs from the charted one. Labels mark "
                "where the mapped ice is thicker or thinner."
            ),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterRasterLayer(keys.RASTER, tr("Map")),
            QgsProcessingParameterFeatureSource(
                keys.CHART, tr("Chart to compare with"), [parameters.POLYGONS], optional=True
            ),
            parameters.mask(),
            *parameters.drafting_options(),
            parameters.classes(),
            parameters.share_unit(),
            QgsProcessingParameterFeatureSink(keys.OUTPUT, tr("Draft chart"), parameters.POLYGONS),
            parameters.optional_raster(keys.CONCENTRATION, tr("Concentration")),
            parameters.ice_edge(),
        ]

    def work(self, run: Run) -> None:
        from dataclasses import replace

        from ...plugin.geo.charts.chart import ChartOptions
        from ...plugin.geo.outputs.comparison import compared
        from ...plugin.geo.outputs.drafting import CELLS_ACROSS, draft, write_concentration
        from ...plugin.geo.outputs.ice_map import IceMap
        from ...plugin.geo.raster.sea_mask import Sea
        from ...plugin.geo.vector import styles
        from ..charting import generalisation, write_chart, write_ice_edge

        run.outputs.layer(keys.OUTPUT)
        run.outputs.layer(keys.ICE_EDGE)
        concentration = run.outputs.optional_raster(keys.CONCENTRATION, styles.style_share)
        raster, progress = run.inputs.class_raster(keys.RASTER), run.progress
        grid, land, chart = raster.grid, run.inputs.mask().on(raster.grid), None
        how, unit = generalisation(run, grid), run.values.choice(keys.UNIT, ShareUnit)
        run.outputs.name_after(raster.title)
        if run.values.has(keys.CHART):
            chart = run.inputs.chart(raster, ChartOptions(unit=unit))
            land += chart.land
        progress.step(tr("Reading the map"), 0.2)
        ice_map = IceMap(raster, Sea(grid, land), run.inputs.matcher(), progress)

        progress.step(tr("Generalising the map"), 0.7)
        cells = ice_map.cells(grid.step_for(CELLS_ACROSS), progress)
        polygons = [
            replace(polygon, source=raster.title, observed=raster.time)
            for polygon in draft(cells, how, grid.outline(), land)
        ]
        if chart:
            progress.step(tr("Measuring the polygons"), 0.9)
            table = compared(run.values.source(keys.CHART), chart, unit, ice_map, progress)
            run.outputs.write_layer(keys.OUTPUT, table, styles.style_difference)
        else:
            write_chart(run, polygons, grid.crs)
        write_ice_edge(run, polygons, grid.crs)
        if concentration:
            progress.step(tr("Writing the concentration"), 1)
            write_concentration(concentration, ice_map, how.scale, progress)
