"""floewise:preparescene"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingParameterCrs,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFile,
    QgsProcessingParameterRasterDestination,
)

from ...plugin.core.errors import UserError
from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class PrepareScene(Algorithm):
    ID = "preparescene"
    GROUP = Group.PREPARATION

    def displayName(self) -> str:
        return tr("Prepare a SAR scene")

    def help(self) -> list[str]:
        return [
            tr(
                "Turns a Sentinel-1 GRD, RADARSAT-2 or RADARSAT Constellation product into a "
                "calibrated, geocoded scene in dB. Choose its zip, or the manifest.safe or "
                "product.xml in its folder. Sentinel-1's thermal noise is removed."
            ),
            tr(
                "Any other raster is resampled, with its backscatter in dB. For an export with one "
                "file per polarisation, choose any of the files: the others are found beside it."
            ),
            tr("An AI4Arctic or ASID netCDF file gives its ice chart too."),
            tr("Larger pixels have less speckle. Use one size for all the scenes of a model."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        crs = QgsProcessingParameterCrs(
            keys.CRS, tr("CRS (polar stereographic if empty)"), optional=True
        )
        return [
            QgsProcessingParameterFile(keys.INPUT, tr("Product or raster")),
            *parameters.preparation_options(),
            parameters.advanced(crs),
            parameters.unit(),
            QgsProcessingParameterRasterDestination(keys.OUTPUT, tr("Scene")),
            QgsProcessingParameterFeatureSink(
                keys.CHART,
                tr("Ice chart"),
                parameters.POLYGONS,
                optional=True,
                createByDefault=False,
            ),
        ]

    def resolved(self, parameters: dict[str, Any]) -> dict[str, Any]:
        from ...plugin.geo.sar.preparing import product_file

        given = parameters.get(keys.INPUT)
        if isinstance(given, str) and Path(given).is_dir():
            return {**parameters, keys.INPUT: product_file(given) or given}
        return parameters

    def work(self, run: Run) -> None:
        from ...plugin.geo.charts.chart_styles import style_chart
        from ...plugin.geo.vector.styles import style_backscatter
        from ...plugin.workflows.preparing import Preparation, prepare_scene

        source, crs = Path(run.values.path(keys.INPUT)), run.values.crs(keys.CRS)
        if crs.isGeographic():
            raise UserError(tr("Choose a CRS in metres, or leave it empty."))
        path = run.outputs.raster(keys.OUTPUT, style_backscatter)
        run.outputs.layer(keys.CHART)
        run.outputs.name_after(
            (source.parent if source.suffix in (".safe", ".xml") else source).stem
        )
        size, incidence = run.values.integer(keys.PIXEL_SIZE), run.values.boolean(keys.INCIDENCE)
        how = Preparation(size, incidence, crs.toWkt(), run.inputs.unit())
        chart = prepare_scene(run.values.path(keys.INPUT), path, how, run.staging, run.progress)
        if run.values.has(keys.CHART):
            if chart is None:
                raise UserError(
                    tr("{name} holds no ice chart. Leave that output empty.", name=source.name)
                )
            run.outputs.write_layer(keys.CHART, chart, style_chart)
