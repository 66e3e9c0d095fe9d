"""floewise:simulatelabelling"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterRasterLayer,
)

from ..plugin.core.names import heuristic_names, variant_names
from ..plugin.core.text import UserError, tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from .run import Run

_TRUTH_PIXELS = 60_000


class SimulateLabelling(Algorithm):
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
            QgsProcessingParameterRasterLayer("TRUTH", tr("Truth")),
            parameters.choices("HEURISTICS", tr("Heuristics"), heuristic_names()),
            parameters.choice("VARIANT", tr("Classes"), variant_names()),
            parameters.whole_number("BLOCK", block, 0, 0, 100_000),
            parameters.whole_number("REPEATS", tr("Repeats"), 5, 1, 1000),
            parameters.spatial(),
            parameters.diverse(),
            parameters.seed(),
            parameters.report(),
            QgsProcessingParameterFeatureSink("OUTPUT", tr("Kappa table"), parameters.TABLE),
        ]

    def work(self, run: Run) -> None:
        from ..plugin.geo.sea import Sea
        from ..plugin.geo.tables import feature_of, fields_of
        from ..plugin.report.labelling import simulation_report
        from ..plugin.workflows.labelling import Labeller

        run.claim_layer("OUTPUT")
        report, progress, seed = run.file("REPORT"), run.progress, run.value("Int", "SEED")
        engine, scene, truth = run.start_engine(), run.scene(), run.classes("TRUTH")
        if not truth.grid.coincides_with(scene.grid):
            raise UserError(
                tr("{name} is not on the scene's grid. Align it first.", name=truth.name)
            )

        progress.step(tr("Describing the scene"), 0.1)
        chance = _TRUTH_PIXELS / max(int(truth.totals(progress).sum()), 1)
        ids, values = truth.sample(lambda total: max(round(chance * total), 20), seed, progress)
        spatial, diverse = run.value("Boolean", "SPATIAL"), run.value("Boolean", "DIVERSE")
        labeller = Labeller(engine, scene, Sea(scene.grid, []), progress, spatial=spatial)
        values = values[labeller.set_pool(ids)]

        progress.step(tr("Simulating"), 1)
        variant, block, repeats = (
            run.value("Enum", "VARIANT"),
            run.value("Int", "BLOCK"),
            run.value("Int", "REPEATS"),
        )
        runs = engine.call(
            "simulate",
            progress,
            truth=values,
            width=scene.grid.width,
            heuristics=run.value("Enums", "HEURISTICS"),
            variant=variant,
            block=block,
            repeats=repeats,
            diverse=diverse,
            seed=seed,
        )
        fields = fields_of({"heuristic": str, "repeat": int, "labels": int, "kappa": float})
        rows = [
            feature_of(
                fields, QgsGeometry(), [heuristic_names()[one["heuristic"]], one["repeat"], *point]
            )
            for one in runs
            for point in zip(one["labels"], one["kappas"])
        ]
        run.write_layer("OUTPUT", fields, "NoGeometry", QgsCoordinateReferenceSystem(), rows)
        if report:
            setting = [
                (tr("Scene"), scene.name),
                (tr("Classes"), variant_names()[variant]),
                (tr("Test pixels"), tr("blocks of {size}", size=block) if block else tr("random")),
                (tr("Use spatial features"), tr("yes") if spatial else tr("no")),
                (tr("Keep each batch diverse"), tr("yes") if diverse else tr("no")),
                (tr("Repeats"), repeats),
            ]
            simulation_report(runs, setting).save(report)
