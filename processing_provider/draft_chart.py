"""floewise:draftchart"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterRasterLayer,
)

from ..plugin.core.text import tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from .run import Run

_SCALES_ACROSS, _LEAST_SCALE = 60, 8
_SCALES_IN_A_POLYGON = 12


class DraftChart(Algorithm):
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
        edge = parameters.whole_number("EDGE", tr("Concentration at the ice edge (%)"), 10, 1, 99)
        return [
            QgsProcessingParameterRasterLayer("RASTER", tr("Map")),
            QgsProcessingParameterFeatureSource(
                "CHART", tr("Chart to compare with"), [parameters.POLYGONS], optional=True
            ),
            parameters.mask(),
            parameters.number("SCALE", tr("Scale in km (0 for automatic)"), 0.0, 0, 10_000),
            parameters.number(
                "MIN_AREA", tr("Smallest polygon in km² (0 for automatic)"), 0.0, 0, 1e8
            ),
            parameters.advanced(edge),
            parameters.classes(),
            parameters.share_unit(),
            QgsProcessingParameterFeatureSink("OUTPUT", tr("Draft chart"), parameters.POLYGONS),
            parameters.optional_raster("CONCENTRATION", tr("Concentration")),
            QgsProcessingParameterFeatureSink(
                "ICE_EDGE", tr("Ice edge"), parameters.LINES, optional=True, createByDefault=False
            ),
        ]

    def work(self, run: Run) -> None:
        from ..plugin.geo import chart_layers, styles
        from ..plugin.geo.chart import ChartOptions, read_chart
        from ..plugin.geo.drafting import Draft, concentration_of
        from ..plugin.geo.ice_map import IceMap
        from ..plugin.geo.sea import Sea
        from ..plugin.geo.share_fields import Unit
        from ..plugin.geo.tables import feature_of, fields_of
        from ..plugin.geo.writing import RasterWriter

        run.claim_layer("OUTPUT")
        run.claim_layer("ICE_EDGE")
        concentration = run.raster("CONCENTRATION", styles.style_share)
        raster, source, progress = run.classes("RASTER"), run.source("CHART"), run.progress
        grid, land, chart = raster.grid, run.mask(raster), None
        if source is not None:
            options = ChartOptions(unit=Unit(run.value("Enum", "UNIT")))
            chart = read_chart(
                source, run.file_of("CHART"), raster, options, run.transforms, progress
            )
            land += chart.land
        progress.step(tr("Reading the map"), 0.1)
        ice_map = IceMap(raster, Sea(grid, land), run.matcher(), progress)
        kilometres = (grid.pixel_size() or 1000) / 1000
        usual = max(max(grid.width, grid.height) / _SCALES_ACROSS, _LEAST_SCALE)
        scale = run.value("Double", "SCALE") / kilometres or usual

        progress.step(tr("Generalising the map"), 0.4)
        draft = Draft(ice_map, scale, progress)
        progress.step(tr("Measuring the polygons"), 0.8)
        if source is not None and chart:
            fields, features = chart_layers.compared(source, chart, ice_map, progress)
            run.write_layer(
                "OUTPUT",
                fields,
                "MultiPolygon",
                source.sourceCrs(),
                features,
                styles.style_difference,
            )
        else:
            least = (
                run.value("Double", "MIN_AREA") / kilometres**2 or _SCALES_IN_A_POLYGON * scale**2
            )
            fields, features = chart_layers.coded(draft.polygons(least, land), ice_map, progress)
            run.write_layer(
                "OUTPUT", fields, "MultiPolygon", grid.crs, features, styles.style_sigrid
            )

        if run.has("ICE_EDGE"):
            percent, fields = run.value("Int", "EDGE"), fields_of({"percent": int})
            lines = [feature_of(fields, line, [percent]) for line in draft.ice_edge(percent / 100)]
            run.write_layer(
                "ICE_EDGE", fields, "LineString", grid.crs, lines, styles.style_ice_edge
            )
        if concentration:
            progress.step(tr("Writing the concentration"), 1)
            step = max(round(scale), -(-max(grid.width, grid.height) // 4096))
            with RasterWriter(
                concentration, grid.coarsened(step), ["concentration"], floats=True
            ) as writer:
                writer.write(
                    grid.coarsened(step).whole,
                    concentration_of(ice_map.counts_by_cell(step, progress)),
                )
                writer.finish(progress)
