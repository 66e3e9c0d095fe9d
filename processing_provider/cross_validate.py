"""floewise:crossvalidate"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterMultipleLayers,
)

from ..plugin.core.names import feature_set_names, method_names
from ..plugin.core.text import tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from .run import Run

_COLUMNS: dict[str, type] = {
    "method": str,
    "fold": int,
    "pixels": int,
    "proportion_error": float,
    "accuracy": float,
}


class CrossValidate(Algorithm):
    def displayName(self) -> str:
        return tr("Cross-validate methods")

    def help(self) -> list[str]:
        return [
            tr(
                "Trains each method several times, each time without some of the bags, and scores "
                "it on those. Folds by scene tell how a model does on tomorrow's scene."
            ),
            tr(
                "The error of the held-out shares needs no truth. For pixel accuracy, add truth "
                "rasters on the scenes' grids. It takes one training for each fold and method."
            ),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        features = parameters.choices(
            "FEATURES", tr("Features of the baselines"), feature_set_names(), [1]
        )
        noise = parameters.number("NOISE", tr("Noise added to the training shares"), 0.0, 0, 1)
        return [
            *parameters.bags_and_rasters(),
            parameters.choices("METHODS", tr("Methods"), method_names(), [0]),
            QgsProcessingParameterMultipleLayers(
                "TRUTH", tr("Truth"), parameters.RASTERS, optional=True
            ),
            parameters.classes(),
            parameters.choice("SPLIT", tr("Hold out"), [tr("Bags"), tr("Scenes")]),
            parameters.whole_number("FOLDS", tr("Folds"), 5, 2, 1000),
            parameters.effort(),
            parameters.advanced(noise),
            parameters.advanced(features),
            parameters.seed(),
            parameters.device(),
            parameters.report(),
            QgsProcessingParameterFeatureSink("OUTPUT", tr("Scores"), parameters.TABLE),
        ]

    def work(self, run: Run) -> None:
        from ..plugin.geo.class_raster import ClassRaster
        from ..plugin.geo.tables import feature_of, fields_of
        from ..plugin.report.accuracy import cross_validation_report
        from ..plugin.workflows.cross_validation import Design, cross_validate

        run.claim_layer("OUTPUT")
        report, engine, scenes = run.file("REPORT"), run.start_engine(), run.bags()
        design = Design(
            methods=run.value("Enums", "METHODS"),
            feature_sets=run.value("Enums", "FEATURES"),
            by_scene=run.value("Enum", "SPLIT") == 1,
            folds=run.value("Int", "FOLDS"),
            noise=run.value("Double", "NOISE"),
            effort=run.value("Enum", "EFFORT"),
            seed=run.value("Int", "SEED"),
            device=run.value("Enum", "DEVICE"),
        )
        truths = [ClassRaster.of_layer(layer) for layer in run.layers("TRUTH")]
        scores = cross_validate(engine, scenes, truths, run.matcher(), design, run.progress)

        fields = fields_of(_COLUMNS)
        rows = [
            feature_of(fields, QgsGeometry(), [score[name] for name in _COLUMNS])
            for score in scores
        ]
        run.write_layer("OUTPUT", fields, "NoGeometry", QgsCoordinateReferenceSystem(), rows)
        if report:
            setting = [
                (tr("Scenes"), len(scenes)),
                (tr("Bags"), sum(len(found.bags) for found in scenes)),
                (tr("Hold out"), tr("Scenes") if design.by_scene else tr("Bags")),
                (tr("Folds"), max(score["fold"] for score in scores)),
                (tr("Noise added to the training shares"), design.noise),
            ]
            cross_validation_report(scores, setting).save(report)
