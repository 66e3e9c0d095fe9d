"""floewise:mapfromlabels"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class MapFromLabels(Algorithm):
    ID = "mapfromlabels"
    GROUP = Group.LABELS

    def displayName(self) -> str:
        return tr("Map from labelled pixels")

    def help(self) -> list[str]:
        return [
            tr(
                "Classifies any raster from points or polygons that carry a class name or number, "
                "with support vector machines on each pixel's bands and surroundings."
            ),
            tr(
                "Numbers from 0 to 254 become the map's values. Given a model trained on charts, "
                "the map starts from that model's, and the labels correct it."
            ),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        start = parameters.model_input(
            keys.START_MODEL, tr("Model trained on charts"), optional=True
        )
        return [
            parameters.raster(),
            *parameters.labels(optional=False),
            *parameters.land_options(),
            parameters.unit(),
            parameters.advanced(start),
            parameters.spatial(),
            parameters.seed(),
            parameters.class_map(),
            parameters.optional_raster(keys.CONFIDENCE, tr("Confidence")),
            parameters.model_output(),
            parameters.report(),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.geo.vector.styles import colours_of, style_classes, style_confidence
        from ...plugin.report.labelling import labels_report
        from ...plugin.workflows.labelling import Labeller
        from ...plugin.workflows.mapping import MappingOptions, classify
        from ...plugin.workflows.models import is_for_sea, open_optional_model, save_model

        path = run.outputs.raster(keys.OUTPUT, style_classes)
        model_path = run.outputs.kept_model(run.values.raster_layer(keys.RASTER).name())
        confidence = run.outputs.optional_raster(keys.CONFIDENCE, style_confidence)
        report = run.outputs.file(keys.REPORT)
        engine = run.start_engine()
        scene, labels, progress = run.inputs.scene(), run.inputs.labels(), run.progress
        land = run.inputs.land(scene.grid)
        run.outputs.name_after(scene.title)

        progress.step(tr("Learning from the labels"), 0.15)
        start = open_optional_model(engine, run.values.path(keys.START_MODEL), progress)
        classes = labels.classes(start.classes if start else None)
        (labelled,) = labels.on([scene], classes, progress, sparse=True)
        seed, spatial = run.values.integer(keys.SEED), run.values.boolean(keys.SPATIAL)
        at_sea = land.is_work_at_sea(classes.values(), labelled.rows, labelled.columns)
        at_sea = is_for_sea(start) if start else at_sea
        sea = land.sea(at_sea, progress)
        labeller = Labeller.with_random_pool(
            engine, scene, sea, seed, progress, start=start, spatial=spatial
        )
        learnt = labeller.learn(labelled, classes, at_sea=at_sea)
        save_model(engine, learnt.model, model_path, progress)

        progress.part(15, 100)
        colours = colours_of(run.values.layer(keys.LABELS), labels.field)
        options = MappingOptions(
            path, colours=colours, confidence_path=confidence, **run.outputs.origin_paths()
        )
        pixels = classify(engine, learnt.model, scene, sea, None, options, progress)
        if report:
            labels_report(list(classes.values()), learnt.held_out, pixels).save(report)
