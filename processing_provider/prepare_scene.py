"""floewise:preparescene"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, cast

from qgis.core import (
    QgsProcessingParameterCrs,
    QgsProcessingParameterFile,
    QgsProcessingParameterRasterDestination,
)

from ..plugin.core.text import UserError, tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from .run import Run


class PrepareScene(Algorithm):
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
            "CRS", tr("CRS (polar stereographic if empty)"), optional=True
        )
        return [
            QgsProcessingParameterFile("INPUT", tr("Product or raster")),
            parameters.whole_number("PIXEL_SIZE", tr("Pixel size in metres"), 80, 1, 10_000),
            parameters.switch("INCIDENCE", tr("Add the incidence angle as a band"), default=True),
            parameters.advanced(crs),
            parameters.unit(),
            QgsProcessingParameterRasterDestination("OUTPUT", tr("Scene")),
        ]

    def resolved(self, parameters: dict[str, Any]) -> dict[str, Any]:
        from ..plugin.geo.preparing import product_file

        given = parameters.get("INPUT")
        if isinstance(given, str) and Path(given).is_dir():
            return {**parameters, "INPUT": product_file(given) or given}
        return parameters

    def work(self, run: Run) -> None:
        from ..plugin.geo.files import files_behind
        from ..plugin.geo.preparing import open_product, prepare
        from ..plugin.geo.stacking import open_exports, stack
        from ..plugin.geo.styles import style_backscatter
        from ..plugin.geo.writing import RasterWriter

        source, size = run.value("File", "INPUT"), run.value("Int", "PIXEL_SIZE")
        crs, progress = run.value("Crs", "CRS"), run.progress
        if crs.isGeographic():
            raise UserError(tr("Choose a CRS in metres, or leave it empty."))
        path = cast(str, run.raster("OUTPUT", style_backscatter))
        scratch = run.enter_context(TemporaryDirectory(dir=Path(path).parent))

        progress.step(tr("Calibrating"), 0.45)
        product = open_product(source)
        if product is None:
            exports = open_exports(source, run.unit())
            run.staging.protect(file for each in exports for file in files_behind(each.source))
            scene = stack(exports, size, crs.toWkt(), progress)
        else:
            run.staging.protect(product.files)
            if not run.value("Boolean", "INCIDENCE"):
                product = replace(product, incidence=None)
            scene = prepare(product, size, crs.toWkt(), f"{scratch}/radar.tif", progress)

        progress.step(tr("Writing the scene"), 0.9)
        with RasterWriter(path, scene.grid, scene.bands, floats=True) as writer:
            writer.note("ACQUISITION_START_TIME", scene.started)
            for window, values in scene.blocks:
                writer.write(window, values)
                progress.progress(window.top / scene.grid.height)
            progress.step(tr("Adding overviews"), 1)
            writer.finish(progress)
