"""floewise:crossvalidate"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterMultipleLayers,
)

from ...plugin.core.enums import DeviceChoice, Effort, FeatureSet, Method, Split
from ...plugin.core.i18n import tr
from ...plugin.core.names import feature_set_names, method_names, split_names
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run

_FIGURES: dict[str, type] = {
    "pixels": int,
    "proportion_error": float,
    "accuracy": float,
    "concentration_r2": float,
    "stage_f1": float,
    "edge_distance": float,
}


class CrossValidate(Algorithm):
    ID = "crossvalidate"
    GROUP = Group.PRODUCTS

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
            keys.FEATURES,
            tr("Features of the baselines"),
            feature_set_names(),
            [FeatureSet.MANY_WINDOWS],
        )
        noise = parameters.number(keys.NOISE, tr("Noise added to the training shares"), 0.0, 0, 1)
        return [
            *parameters.bags_and_rasters(),
            parameters.choices(keys.METHODS, tr("Methods"), method_names(), [Method.UNET]),
            QgsProcessingParameterMultipleLayers(
                keys.TRUTH, tr("Truth"), parameters.RASTERS, optional=True
            ),
            parameters.classes(),
            parameters.choice(keys.SPLIT, tr("Hold out"), split_names()),
            parameters.whole_number(keys.FOLDS, tr("Folds"), 5, 2, 1000),
            parameters.effort(),
            parameters.advanced(noise),
            parameters.advanced(features),
            parameters.seed(),
            parameters.device(),
            parameters.report(),
            QgsProcessingParameterFeatureSink(keys.OUTPUT, tr("Scores"), parameters.TABLE),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.geo.raster.class_raster import ClassRaster
        from ...plugin.geo.vector.writer import Table
        from ...plugin.report.accuracy import cross_validation_report
        from ...plugin.workflows.cross_validation import Design, cross_validate

        run.outputs.layer(keys.OUTPUT)
        report = run.outputs.file(keys.REPORT)
        engine = run.start_engine()
        scenes = run.inputs.bags()
        design = Design(
            methods=run.values.choices(keys.METHODS, Method),
            feature_sets=run.values.choices(keys.FEATURES, FeatureSet),
            split=run.values.choice(keys.SPLIT, Split),
            folds=run.values.integer(keys.FOLDS),
            noise=run.values.number(keys.NOISE),
            effort=run.values.choice(keys.EFFORT, Effort),
            seed=run.values.integer(keys.SEED),
            device=run.values.choice(keys.DEVICE, DeviceChoice),
        )
        truths = [ClassRaster.of_layer(layer) for layer in run.values.layers(keys.TRUTH)]
        scores = cross_validate(engine, scenes, truths, run.inputs.matcher(), design, run.progress)

        errors = {f"error_{k}": float for k in range(len(scenes[0].classes))}
        unknown = [None] * len(errors)
        rows = [
            [
                own.method,
                own.fold,
                *map(own.figure, _FIGURES),
                *(own.score.partial_errors or unknown),
            ]
            for own in scores
        ]
        columns = {"method": str, "fold": int, **_FIGURES, **errors}
        run.outputs.write_layer(keys.OUTPUT, Table.of_rows(columns, rows))
        if report:
            setting = [
                (tr("Scenes"), len(scenes)),
                (tr("Bags"), sum(len(found.bags) for found in scenes)),
                (tr("Hold out"), split_names()[design.split]),
                (tr("Folds"), max(score.fold for score in scores)),
                (tr("Noise added to the training shares"), design.noise),
            ]
            cross_validation_report(scores, setting).save(report)
