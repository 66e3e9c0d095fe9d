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

_SCALES_ACROSS, _LEAST_SCALE = 60, 8
_SCALES_IN_A_POLYGON = 12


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
                "the mapped concentration differs from the charted one."
            ),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        edge = parameters.whole_number(
            keys.EDGE, tr("Concentration at the ice edge (%)"), 10, 1, 99
        )
        return [
            QgsProcessingParameterRasterLayer(keys.RASTER, tr("Map")),
            QgsProcessingParameterFeatureSource(
                keys.CHART, tr("Chart to compare with"), [parameters.POLYGONS], optional=True
            ),
            parameters.mask(),
            parameters.number(keys.SCALE, tr("Scale in km (0 for automatic)"), 0.0, 0, 10_000),
            parameters.number(
                keys.MIN_AREA, tr("Smallest polygon in km² (0 for automatic)"), 0.0, 0, 1e8
            ),
            parameters.advanced(edge),
            parameters.classes(),
            parameters.share_unit(),
            QgsProcessingParameterFeatureSink(keys.OUTPUT, tr("Draft chart"), parameters.POLYGONS),
            parameters.optional_raster(keys.CONCENTRATION, tr("Concentration")),
            QgsProcessingParameterFeatureSink(
                keys.ICE_EDGE,
                tr("Ice edge"),
                parameters.LINES,
                optional=True,
                createByDefault=False,
            ),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.geo.charts.chart import ChartOptions
        from ...plugin.geo.outputs import chart_layers
        from ...plugin.geo.outputs.drafting import Draft, write_concentration
        from ...plugin.geo.outputs.ice_map import IceMap
        from ...plugin.geo.raster.sea_mask import Sea
        from ...plugin.geo.vector import styles

        run.outputs.layer(keys.OUTPUT)
        run.outputs.layer(keys.ICE_EDGE)
        concentration = run.outputs.optional_raster(keys.CONCENTRATION, styles.style_share)
        raster, progress = run.inputs.class_raster(keys.RASTER), run.progress
        grid, land, chart = raster.grid, run.inputs.mask(raster.grid), None
        if run.values.has(keys.CHART):
            chart = run.inputs.chart(
                raster, ChartOptions(unit=run.values.choice(keys.UNIT, ShareUnit))
            )
            land += chart.land
        progress.step(tr("Reading the map"), 0.1)
        ice_map = IceMap(raster, Sea(grid, land), run.inputs.matcher(), progress)
        kilometres = (grid.pixel_size() or 1000) / 1000
        usual = max(max(grid.width, grid.height) / _SCALES_ACROSS, _LEAST_SCALE)
        scale = run.values.number(keys.SCALE) / kilometres or usual

        progress.step(tr("Generalising the map"), 0.4)
        draft = Draft(ice_map, scale, progress)
        progress.step(tr("Measuring the polygons"), 0.8)
        if chart:
            table = chart_layers.compared(run.values.source(keys.CHART), chart, ice_map, progress)
            run.outputs.write_layer(keys.OUTPUT, table, styles.style_difference)
        else:
            least = run.values.number(keys.MIN_AREA) / kilometres**2
            polygons = draft.polygons(least or _SCALES_IN_A_POLYGON * scale**2, land)
            table = chart_layers.coded(polygons, ice_map, progress)
            run.outputs.write_layer(keys.OUTPUT, table, styles.style_sigrid)
        if run.values.has(keys.ICE_EDGE):
            table = chart_layers.ice_edge(draft, run.values.integer(keys.EDGE), grid.crs)
            run.outputs.write_layer(keys.ICE_EDGE, table, styles.style_ice_edge)
        if concentration:
            progress.step(tr("Writing the concentration"), 1)
            write_concentration(concentration, ice_map, scale, progress)
