"""floewise:preparescene"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingParameterCrs,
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
            tr("Larger pixels have less speckle. Use one size for all the scenes of a model."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        crs = QgsProcessingParameterCrs(
            keys.CRS, tr("CRS (polar stereographic if empty)"), optional=True
        )
        return [
            QgsProcessingParameterFile(keys.INPUT, tr("Product or raster")),
            parameters.whole_number(keys.PIXEL_SIZE, tr("Pixel size in metres"), 80, 1, 10_000),
            parameters.switch(
                keys.INCIDENCE, tr("Add the incidence angle as a band"), default=True
            ),
            parameters.advanced(crs),
            parameters.unit(),
            QgsProcessingParameterRasterDestination(keys.OUTPUT, tr("Scene")),
        ]

    def resolved(self, parameters: dict[str, Any]) -> dict[str, Any]:
        from ...plugin.geo.sar.preparing import product_file

        given = parameters.get(keys.INPUT)
        if isinstance(given, str) and Path(given).is_dir():
            return {**parameters, keys.INPUT: product_file(given) or given}
        return parameters

    def work(self, run: Run) -> None:
        from ...plugin.geo.raster.dates import ACQUIRED
        from ...plugin.geo.raster.writer import RasterWriter
        from ...plugin.geo.sar.preparing import open_product, prepare
        from ...plugin.geo.sar.stacking import open_exports, stack
        from ...plugin.geo.vector.files import files_behind
        from ...plugin.geo.vector.styles import style_backscatter

        source, size = run.values.path(keys.INPUT), run.values.integer(keys.PIXEL_SIZE)
        crs, progress = run.values.crs(keys.CRS), run.progress
        if crs.isGeographic():
            raise UserError(tr("Choose a CRS in metres, or leave it empty."))
        path = run.outputs.raster(keys.OUTPUT, style_backscatter)
        run.outputs.name_after(
            Path(source).parent.stem if source.endswith((".safe", ".xml")) else Path(source).stem
        )
        scratch = run.ending.enter_context(TemporaryDirectory(dir=Path(path).parent))

        progress.step(tr("Calibrating"), 0.45)
        product = open_product(source)
        if product is None:
            exports = open_exports(source, run.inputs.unit())
            run.staging.protect(file for each in exports for file in files_behind(each.source))
            scene = stack(exports, size, crs.toWkt(), progress)
        else:
            run.staging.protect(product.files)
            if not run.values.boolean(keys.INCIDENCE):
                product = replace(product, incidence=None)
            scene = prepare(product, size, crs.toWkt(), f"{scratch}/radar.tif", progress)

        progress.step(tr("Writing the scene"), 0.9)
        with RasterWriter(path, scene.grid, scene.bands, floats=True) as writer:
            writer.note(ACQUIRED, scene.started)
            for window, values in scene.blocks:
                writer.write(window, values)
                progress.progress(window.top / scene.grid.height)
            progress.step(tr("Adding overviews"), 1)
            writer.finish(progress)
