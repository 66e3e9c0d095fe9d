"""floewise:suggestpixels"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterFeatureSink

from ...plugin.core.enums import Heuristic
from ...plugin.core.i18n import tr
from ...plugin.core.names import heuristic_names, two_class_note
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class SuggestPixels(Algorithm):
    ID = "suggestpixels"
    GROUP = Group.LABELS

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
            parameters.model_input(keys.MODEL, tr("Model trained on charts"), optional=True),
            parameters.whole_number(keys.COUNT, tr("Number of pixels"), 10, 1, 1000),
            *parameters.land_options(),
            parameters.unit(),
            parameters.advanced(
                parameters.choice(keys.HEURISTIC, tr("Heuristic"), heuristic_names())
            ),
            parameters.spatial(),
            parameters.diverse(),
            parameters.seed(),
            QgsProcessingParameterFeatureSink(
                keys.OUTPUT, tr("Pixels to label"), parameters.POINTS
            ),
            parameters.optional_raster(keys.UNCERTAINTY, tr("Uncertainty")),
            parameters.report(),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.core.protocol import Query
        from ...plugin.geo.samples.label_layer import suggestion_table
        from ...plugin.geo.samples.labels import NO_LABELS
        from ...plugin.geo.vector import styles
        from ...plugin.report.labelling import suggestion_report
        from ...plugin.workflows.labelling import Labeller, by_id
        from ...plugin.workflows.models import is_for_sea, open_optional_model
        from ...plugin.workflows.uncertainty import write_uncertainty

        run.outputs.layer(keys.OUTPUT)
        uncertainty = run.outputs.optional_raster(keys.UNCERTAINTY, styles.style_uncertainty)
        report = run.outputs.file(keys.REPORT)
        engine = run.start_engine()
        scene, labels, progress = run.inputs.scene(), run.inputs.optional_labels(), run.progress
        land = run.inputs.land(scene.grid)
        run.outputs.name_after(scene.title)
        query = Query(
            run.values.choice(keys.HEURISTIC, Heuristic),
            run.values.integer(keys.COUNT),
            run.values.boolean(keys.DIVERSE),
            run.values.integer(keys.SEED),
        )

        progress.step(tr("Measuring the pixels"), 0.2 if uncertainty else 0.9)
        start = open_optional_model(engine, run.values.path(keys.MODEL), progress)
        classes, labelled = start.classes if start else {}, NO_LABELS
        if labels:
            classes = labels.classes(classes)
            (labelled,) = labels.on([scene], classes, progress, sparse=True)
        at_sea = land.is_work_at_sea(classes.values(), labelled.rows, labelled.columns)
        at_sea = is_for_sea(start) if start else at_sea
        sea = land.sea(at_sea, progress)
        labeller = Labeller.with_random_pool(
            engine,
            scene,
            sea,
            query.seed,
            progress,
            start=start,
            spatial=run.values.boolean(keys.SPATIAL),
        )
        names = list(classes.values())
        suggestion = labeller.suggest(by_id(labelled, scene), names, (), query)
        if suggestion.rationale:
            name = heuristic_names()[suggestion.rationale.heuristic]
            progress.info(tr("The pixels were chosen by {name}.", name=name))
            if suggestion.rationale.class_count == 2:
                progress.info(two_class_note())

        table = suggestion_table(suggestion, scene, names)
        run.outputs.write_layer(keys.OUTPUT, table, styles.style_suggestions)
        if report:
            suggestion_report(suggestion.rationale).save(report)
        if uncertainty:
            model = labeller.learn(labelled, classes).model
            write_uncertainty(engine, model, scene, sea, uncertainty, progress)
