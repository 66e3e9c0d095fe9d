"""floewise:examplescene"""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from qgis.core import QgsProcessingParameterFeatureSink, QgsProcessingParameterRasterDestination

from ..plugin.core.classes import ICE_AND_WATER, NO_DATA, STAGES
from ..plugin.core.text import tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from .run import Run


class ExampleScene(Algorithm):
    def displayName(self) -> str:
        return tr("Make an example scene (simulated)")

    def help(self) -> list[str]:
        return [
            tr(
                "Simulates an HH and HV scene in dB, its SIGRID-3 chart and the true class of each "
                "pixel, to try Floewise on. It has floes of several stages, leads, wind-roughened "
                "water, an incidence trend, a noise floor, speckle and a coast."
            ),
            tr("Each seed gives another scene. Results on these say little about real imagery."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        truths = [tr("Ice and water"), tr("Ice stages")]
        return [
            parameters.whole_number("SEED", tr("Random seed"), 0, 0, 2**31 - 1),
            parameters.choice("TARGET", tr("What the truth shows"), truths),
            parameters.advanced(
                parameters.whole_number("SIZE", tr("Size in pixels"), 768, 128, 2048)
            ),
            QgsProcessingParameterRasterDestination("RASTER", tr("Simulated scene")),
            QgsProcessingParameterFeatureSink("CHART", tr("Simulated chart"), parameters.POLYGONS),
            QgsProcessingParameterRasterDestination("TRUTH", tr("Simulated truth"), optional=True),
        ]

    def work(self, run: Run) -> None:
        import numpy as np

        from ..plugin.core.simulation import simulate
        from ..plugin.geo import sigrid, styles
        from ..plugin.geo.example import example_chart, example_grid
        from ..plugin.geo.tables import fields_of
        from ..plugin.geo.writing import RasterWriter

        scene_path = cast(str, run.raster("RASTER", styles.style_backscatter))
        truth_path = run.raster("TRUTH", styles.style_classes)
        run.claim_layer("CHART")
        seed, size = run.value("Int", "SEED"), run.value("Int", "SIZE")
        scene, grid = simulate(seed, size, coast=True), example_grid(size, seed)

        with RasterWriter(scene_path, grid, ["HH", "HV"], floats=True) as writer:
            writer.write(grid.whole, scene.image)
            writer.finish(run.progress)
        if truth_path:
            names = STAGES if run.value("Enum", "TARGET") else ICE_AND_WATER
            truth = np.where(
                scene.stages == NO_DATA, NO_DATA, scene.stages.clip(max=len(names) - 1)
            )
            with RasterWriter.of_classes(truth_path, grid, dict(enumerate(names))) as writer:
                writer.write(grid.whole, truth)
                writer.finish(run.progress)
        fields = fields_of(sigrid.COLUMNS)
        chart = example_chart(scene, grid, fields)
        run.write_layer("CHART", fields, "MultiPolygon", grid.crs, chart, styles.style_sigrid)
