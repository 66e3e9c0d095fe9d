"""floewise:accuracy"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterRasterLayer

from ..plugin.core.text import UserError, tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from .run import Run


class Accuracy(Algorithm):
    def displayName(self) -> str:
        return tr("Assess a map's accuracy")

    def help(self) -> list[str]:
        return [
            tr(
                "Compares a map with a truth raster, or with labelled points or polygons. Labels "
                "that trained the map are left out."
            ),
            tr(
                "With no truth at hand, use Check a map's accuracy in the labelling dock. Its "
                "random points give accuracy and areas with 95% intervals."
            ),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterRasterLayer("RASTER", tr("Map")),
            QgsProcessingParameterRasterLayer("TRUTH", tr("Truth"), optional=True),
            *parameters.labels(optional=True),
            parameters.report(),
        ]

    def initAlgorithm(self, _: dict[str, Any] | None = None) -> None:
        super().initAlgorithm()
        self.addOutput(QgsProcessingOutputNumber("ACCURACY", tr("Overall accuracy")))
        self.addOutput(QgsProcessingOutputNumber("KAPPA", tr("Kappa")))

    def work(self, run: Run) -> None:
        from ..plugin.core import scoring
        from ..plugin.geo.assessment import assess
        from ..plugin.report.accuracy import accuracy_report

        report, mapped, labels = run.file("REPORT"), run.classes("RASTER"), run.labels()
        if run.has("TRUTH") == (labels is not None):
            raise UserError(tr("Choose either a truth raster or labels."))
        run.progress.step(tr("Comparing"), 1)
        found = assess(mapped, labels or run.classes("TRUTH"), run.matcher(), run.progress)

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
        run.results |= {
            "ACCURACY": scoring.accuracy(found.evidence),
            "KAPPA": scoring.kappa(found.evidence),
        }
        run.progress.info(tr("Overall accuracy {ACCURACY:.1%}, kappa {KAPPA:.3f}.", **run.results))
        if report:
            facts = found.names, found.matrix, found.areas, found.estimates, notes
            accuracy_report(*facts, in_square_kilometres=bool(mapped.grid.wkt)).save(report)
