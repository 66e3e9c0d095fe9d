"""floewise:simulatelabelling"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterRasterLayer,
)

from ...plugin.core.enums import Heuristic, Variant
from ...plugin.core.i18n import tr
from ...plugin.core.names import heuristic_names, variant_names
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run

_COLUMNS: dict[str, type] = {"heuristic": str, "repeat": int, "labels": int, "kappa": float}
_NO_ACRONYMS = (Heuristic.AUTOMATIC, Heuristic.RANDOM)


class SimulateLabelling(Algorithm):
    ID = "simulatelabelling"
    GROUP = Group.LABELS

    def displayName(self) -> str:
        return tr("Compare labelling heuristics")

    def help(self) -> list[str]:
        return [
            tr(
                "Lets a truth raster play the analyst: 5 labels a class to start, a pool of 700 "
                "pixels, and 20 rounds of 5 more. The report plots kappa for each heuristic."
            ),
            tr(
                "Test pixels drawn at random lie next to labelled ones, which flatters spatial "
                "features. Set a block size to test on separate blocks instead."
            ),
            tr("With spatial features and diversity both off, it is the published method."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        block = tr("Test on disjoint blocks of this many pixels (0 for random pixels)")
        return [
            parameters.raster(),
            QgsProcessingParameterRasterLayer(keys.TRUTH, tr("Truth")),
            parameters.choices(keys.HEURISTICS, tr("Heuristics"), heuristic_names(), Heuristic),
            parameters.choice(keys.VARIANT, tr("Classes"), variant_names()),
            parameters.whole_number(keys.BLOCK, block, 0, 0, 100_000),
            parameters.whole_number(keys.REPEATS, tr("Repeats"), 5, 1, 1000),
            parameters.spatial(),
            parameters.diverse(),
            parameters.seed(),
            parameters.report(),
            QgsProcessingParameterFeatureSink(keys.OUTPUT, tr("Kappa table"), parameters.TABLE),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.core.protocol import Experiment
        from ...plugin.geo.raster.sea_mask import Sea
        from ...plugin.geo.vector.writer import Table
        from ...plugin.report.labelling import simulation_report
        from ...plugin.workflows.labelling import Labeller, sample_truth

        run.outputs.layer(keys.OUTPUT)
        report = run.outputs.file(keys.REPORT)
        engine = run.start_engine()
        scene, progress = run.inputs.scene(), run.progress
        spatial = run.values.boolean(keys.SPATIAL)
        design = Experiment(
            heuristics=run.values.choices(keys.HEURISTICS, Heuristic),
            variant=run.values.choice(keys.VARIANT, Variant),
            block=run.values.integer(keys.BLOCK),
            repeats=run.values.integer(keys.REPEATS),
            diverse=run.values.boolean(keys.DIVERSE),
            seed=run.values.integer(keys.SEED),
        )

        progress.step(tr("Measuring the pixels"), 0.1)
        pool, truth = sample_truth(
            run.inputs.class_raster(keys.TRUTH), scene, design.seed, progress
        )
        labeller = Labeller.with_pool(
            engine, scene, Sea(scene.grid, []), pool, progress, spatial=spatial
        )
        progress.step(tr("Simulating"), 1)
        curves = labeller.simulate(truth, design)

        # Scripts read these names, so they are neither translated nor explained.
        names = {h: h.name.title() if h in _NO_ACRONYMS else h.name for h in Heuristic}
        rows = [
            (names[curve.heuristic], curve.repeat, *point)
            for curve in curves
            for point in zip(curve.labels, curve.kappas)
        ]
        run.outputs.write_layer(keys.OUTPUT, Table.of_rows(_COLUMNS, rows))
        if report:
            blocks = tr("blocks of {size}", size=design.block)
            setting = [
                (tr("Scene"), scene.name),
                (tr("Classes"), variant_names()[design.variant]),
                (tr("Test pixels"), blocks if design.block else tr("random")),
                (tr("Use spatial features"), tr("yes") if spatial else tr("no")),
                (tr("Keep each batch diverse"), tr("yes") if design.diverse else tr("no")),
                (tr("Repeats"), design.repeats),
            ]
            simulation_report(curves, setting).save(report)
