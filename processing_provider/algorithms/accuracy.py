"""floewise:accuracy"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterRasterLayer,
)

from ...plugin.core.errors import UserError
from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ...plugin.geo.raster.class_raster import ClassRaster
    from ..run import Run


class Accuracy(Algorithm):
    ID = "accuracy"
    GROUP = Group.PRODUCTS

    def displayName(self) -> str:
        return tr("Assess a map's accuracy")

    def help(self) -> list[str]:
        return [
            tr(
                "Compares a map with a truth raster, or with labelled points or polygons. Labels "
                "that trained the map are left out."
            ),
            tr(
                "With no truth at hand, compare it with a chart, or use "
                "Check a map's accuracy in the labelling dock. Its "
                "random points give accuracy and areas with 95% intervals."
            ),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterRasterLayer(keys.RASTER, tr("Map")),
            QgsProcessingParameterRasterLayer(keys.TRUTH, tr("Truth"), optional=True),
            *parameters.labels(optional=True),
            QgsProcessingParameterFeatureSource(
                keys.CHART, tr("Ice chart"), [parameters.POLYGONS], optional=True
            ),
            parameters.share_unit(),
            parameters.report(),
        ]

    def initAlgorithm(self, _: dict[str, Any] | None = None) -> None:
        super().initAlgorithm()
        self.addOutput(QgsProcessingOutputNumber(keys.ACCURACY, tr("Overall accuracy")))
        self.addOutput(QgsProcessingOutputNumber(keys.KAPPA, tr("Kappa")))
        self.addOutput(QgsProcessingOutputNumber(keys.CONCENTRATION_R2, tr("Concentration R²")))
        self.addOutput(QgsProcessingOutputNumber(keys.STAGE_F1, tr("Stage F1")))
        self.addOutput(
            QgsProcessingOutputNumber(keys.EDGE_DISTANCE, tr("Mean distance between the ice edges"))
        )

    def work(self, run: Run) -> None:
        from ...plugin.core import scoring
        from ...plugin.geo.outputs.assessment import assess
        from ...plugin.report.accuracy import accuracy_report

        report = run.outputs.file(keys.REPORT)
        mapped, labels = run.inputs.class_raster(keys.RASTER), run.inputs.optional_labels()
        if sum(map(run.values.has, (keys.TRUTH, keys.LABELS, keys.CHART))) != 1:
            raise UserError(tr("Choose either a truth raster or labels, or else a chart."))
        run.progress.step(tr("Comparing"), 1)
        if run.values.has(keys.CHART):
            _score_against_chart(run, mapped, report)
            return
        found = assess(
            mapped,
            labels or run.inputs.class_raster(keys.TRUTH),
            run.inputs.matcher(),
            run.progress,
        )

        notes = []
        if found.trained_on:
            notes.append(
                tr(
                    "{count:,} pixels trained this map, so they are left out.",
                    count=found.trained_on,
                )
            )
            run.progress.warn(notes[0])
        if found.estimates:
            notes.append(
                tr(
                    "The points are a stratified random sample of this map, so the figures are "
                    "adjusted for class areas, with 95% intervals (Olofsson et al. 2014)."
                )
            )
        elif labels:
            notes.append(tr("The figures hold for the whole map only if the labels lie at random."))
        accuracy, kappa = scoring.accuracy(found.scored), scoring.kappa(found.scored)
        run.outputs.results |= {keys.ACCURACY: accuracy, keys.KAPPA: kappa}
        run.progress.info(
            tr(
                "Overall accuracy {ACCURACY:.1%}, kappa {KAPPA:.3f}.",
                ACCURACY=accuracy,
                KAPPA=kappa,
            )
        )
        if report:
            facts = found.names, found.matrix, found.areas, found.estimates, notes
            accuracy_report(*facts, in_square_kilometres=bool(mapped.grid.wkt)).save(report)


def _score_against_chart(run: Run, mapped: ClassRaster, report: str | None) -> None:
    from ...plugin.workflows.chart_scoring import score_against_chart

    chart = run.inputs.whole_chart().placed(mapped.grid.crs, run.inputs.transforms)
    found = score_against_chart(mapped, chart, run.inputs.matcher(), run.progress)
    run.outputs.results |= {
        keys.CONCENTRATION_R2: found.scores.concentration_r2,
        keys.STAGE_F1: found.scores.stage_f1,
        keys.EDGE_DISTANCE: found.edge_km,
    }
    for title, figure in found.rows():
        run.progress.info(f"{title}: {figure}")
    if report:
        found.report().save(report)
