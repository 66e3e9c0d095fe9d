"""floewise:examplescene"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterFeatureSink, QgsProcessingParameterRasterDestination

from ...plugin.core.classes import ICE_AND_WATER, NO_DATA, STAGES
from ...plugin.core.enums import Target
from ...plugin.core.i18n import tr
from ...plugin.core.names import target_names
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class ExampleScene(Algorithm):
    ID = "examplescene"
    GROUP = Group.PREPARATION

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
        truths = {
            target: name for target, name in target_names().items() if target != Target.FIELDS
        }
        return [
            parameters.whole_number(keys.SEED, tr("Random seed"), 0, 0, 2**31 - 1),
            parameters.choice(keys.TARGET, tr("What the truth shows"), truths),
            parameters.advanced(
                parameters.whole_number(keys.SIZE, tr("Size in pixels"), 768, 128, 2048)
            ),
            QgsProcessingParameterRasterDestination(keys.RASTER, tr("Simulated scene")),
            QgsProcessingParameterFeatureSink(
                keys.CHART, tr("Simulated chart"), parameters.POLYGONS
            ),
            QgsProcessingParameterRasterDestination(
                keys.TRUTH, tr("Simulated truth"), optional=True
            ),
        ]

    def work(self, run: Run) -> None:
        import numpy as np

        from ...plugin.core.simulation import simulate
        from ...plugin.geo.charts.chart_styles import style_chart
        from ...plugin.geo.outputs.example import example_chart, example_grid, example_time
        from ...plugin.geo.raster.dates import ACQUIRED, stamp
        from ...plugin.geo.raster.writer import RasterWriter
        from ...plugin.geo.vector import styles

        scene_path = run.outputs.raster(keys.RASTER, styles.style_backscatter)
        truth_path = run.outputs.optional_raster(keys.TRUTH, styles.style_classes)
        run.outputs.layer(keys.CHART)
        seed, size = run.values.integer(keys.SEED), run.values.integer(keys.SIZE)
        scene, grid = simulate(seed, size, coast=True), example_grid(size, seed)

        with RasterWriter(scene_path, grid, ["HH", "HV"], floats=True) as writer:
            writer.note(ACQUIRED, stamp(example_time(seed)))
            writer.write(grid.whole, scene.image)
            writer.finish(run.progress)
        if truth_path:
            names = (
                STAGES if run.values.choice(keys.TARGET, Target) == Target.STAGES else ICE_AND_WATER
            )
            truth = np.where(
                scene.stages == NO_DATA, NO_DATA, scene.stages.clip(max=len(names) - 1)
            )
            with RasterWriter.of_classes(truth_path, grid, dict(enumerate(names))) as writer:
                writer.note(ACQUIRED, stamp(example_time(seed)))
                writer.write(grid.whole, truth)
                writer.finish(run.progress)
        run.outputs.write_layer(keys.CHART, example_chart(scene, grid), style_chart)
