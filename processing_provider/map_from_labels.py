"""floewise:mapfromlabels"""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from ..plugin.core.text import tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from ..plugin.geo.labels import Labels
    from .run import Run


class MapFromLabels(Algorithm):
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
        start = parameters.model_input("START_MODEL", tr("Model trained on charts"), optional=True)
        return [
            parameters.raster(),
            *parameters.labels(optional=False),
            parameters.mask(),
            parameters.unit(),
            parameters.advanced(start),
            parameters.spatial(),
            parameters.seed(),
            parameters.class_map(),
            parameters.model_output(optional=True),
        ]

    def work(self, run: Run) -> None:
        from ..plugin.geo.sea import Sea
        from ..plugin.geo.styles import colours_of, style_classes
        from ..plugin.workflows.labelling import Labeller, by_id
        from ..plugin.workflows.mapping import MappingOptions, classify

        path, model_path = cast(str, run.raster("OUTPUT", style_classes)), run.file("MODEL")
        engine, scene, progress = run.start_engine(), run.scene(), run.progress
        labels, sea = cast("Labels", run.labels()), Sea(scene.grid, run.mask(scene))

        progress.step(tr("Learning from the labels"), 0.15)
        start, spatial = run.value("File", "START_MODEL"), run.value("Boolean", "SPATIAL")
        labeller = Labeller(engine, scene, sea, progress, model=start, spatial=spatial)
        classes = labels.classes(labeller.model_classes)
        (labelled,) = labels.on([scene], classes, progress)
        labeller.fill_pool(run.value("Int", "SEED"))
        labeller.learn(by_id(labelled, scene), classes)
        engine.call("save_model", progress, path=model_path, labels={scene.id: labelled.shapes})

        progress.part(15, 100)
        colours = colours_of(run.value("VectorLayer", "LABELS"), labels.field)
        classify(engine, scene, sea, None, MappingOptions(path, colours=colours), progress)
