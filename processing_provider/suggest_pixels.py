"""floewise:suggestpixels"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsGeometry, QgsProcessingParameterFeatureSink

from ..plugin.core.names import heuristic_names, two_class_note
from ..plugin.core.text import tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from .run import Run


class SuggestPixels(Algorithm):
    def displayName(self) -> str:
        return tr("Suggest pixels to label")

    def help(self) -> list[str]:
        return [
            tr(
                "Finds the pixels whose labels would help most. Fill in their class field, merge "
                "them with your other labels, and run it again. The labelling dock does the same "
                "with a key press for each pixel."
            ),
            tr(
                "With labels, it asks where they leave the classes in doubt; with a model, where "
                "that is unsure; with neither, it picks varied pixels to start from."
            ),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.raster(),
            *parameters.labels(optional=True),
            parameters.model_input("MODEL", tr("Model trained on charts"), optional=True),
            parameters.whole_number("COUNT", tr("Number of pixels"), 10, 1, 1000),
            parameters.mask(),
            parameters.unit(),
            parameters.advanced(parameters.choice("HEURISTIC", tr("Heuristic"), heuristic_names())),
            parameters.spatial(),
            parameters.diverse(),
            parameters.seed(),
            QgsProcessingParameterFeatureSink("OUTPUT", tr("Pixels to label"), parameters.POINTS),
            parameters.optional_raster("UNCERTAINTY", tr("Uncertainty")),
            parameters.report(),
        ]

    def work(self, run: Run) -> None:
        from ..plugin.geo import labels as label_format
        from ..plugin.geo import styles
        from ..plugin.geo.sea import Sea
        from ..plugin.geo.tables import feature_of, fields_of
        from ..plugin.report.labelling import suggestion_report
        from ..plugin.workflows.labelling import Labeller, Query, by_id
        from ..plugin.workflows.uncertainty import write_uncertainty

        run.claim_layer("OUTPUT")
        uncertainty, report = (
            run.raster("UNCERTAINTY", styles.style_uncertainty),
            run.file("REPORT"),
        )
        engine, scene, given, progress = run.start_engine(), run.scene(), run.labels(), run.progress
        sea, seed = Sea(scene.grid, run.mask(scene)), run.value("Int", "SEED")

        progress.step(tr("Describing the scene"), 0.2 if uncertainty else 0.9)
        model, spatial = run.value("File", "MODEL"), run.value("Boolean", "SPATIAL")
        labeller = Labeller(engine, scene, sea, progress, model=model, spatial=spatial)
        classes, labels = labeller.model_classes, {}
        if given:
            classes = given.classes(classes)
            labels = by_id(given.on([scene], classes, progress)[0], scene)
        labeller.fill_pool(seed)
        query = Query(
            run.value("Enum", "HEURISTIC"),
            run.value("Int", "COUNT"),
            run.value("Boolean", "DIVERSE"),
            seed,
        )
        names = list(classes.values())
        answer = labeller.suggest(labels, names, (), query)
        if "heuristic" in answer:
            progress.info(
                tr("The pixels were chosen by {name}.", name=heuristic_names()[answer["heuristic"]])
            )
        if answer.get("classes") == 2:
            progress.info(two_class_note())

        fields = fields_of({**label_format.COLUMNS, "rank": int, "predicted": str})
        guesses = [names[k] for k in answer.get("predicted", [])] or [None] * len(answer["ids"])
        features = [
            feature_of(
                fields,
                QgsGeometry.fromPointXY(scene.grid.centre_of(pixel)),
                [None, scene.id, label_format.FORMAT_VERSION, rank, guess],
            )
            for rank, (pixel, guess) in enumerate(zip(answer["ids"], guesses), 1)
        ]
        run.write_layer(
            "OUTPUT", fields, "Point", scene.grid.crs, features, styles.style_suggestions
        )
        if report:
            suggestion_report(answer).save(report)
        if uncertainty:
            labeller.learn(labels, classes)
            write_uncertainty(engine, scene, sea, uncertainty, progress)
