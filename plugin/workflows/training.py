"""From bags to a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsCoordinateTransformContext

from ..bridge.engine import Engine
from ..bridge.settings import profile_folder
from ..core import protocol
from ..core.enums import DeviceChoice
from ..core.i18n import tr
from ..core.meanings import Matcher
from ..geo.raster.resampling import SceneView
from ..geo.raster.scene import Scene
from ..geo.samples.bags import Bag, SceneBags, bounds_of
from ..geo.samples.chips import sample_chips
from ..geo.samples.labels import NO_LABELS, LabelledPixels, Labels
from ..geo.vector.coastline import Coast
from ..geo.vector.reproject import rings_of
from ..report.training import BagName, training_report
from .land import are_of_sea_ice
from .models import open_optional_model, save_model
from .progress import Progress

CHECKPOINT_SECONDS = 60


@dataclass(frozen=True)
class TrainingOptions:
    settings: protocol.Settings
    device: DeviceChoice
    labels: Labels | None
    matcher: Matcher
    start_model: str | None
    model_path: str | None
    report_path: str | None


def train(
    engine: Engine,
    scenes: Sequence[SceneBags],
    options: TrainingOptions,
    progress: Progress,
    labelled: Sequence[LabelledPixels] = (),
) -> protocol.ModelInfo:
    """Each scene's `labelled` pixels, if given, stand for the labels among the options."""
    progress.step(tr("Reading the scenes"), 0.08)
    start, views = open_optional_model(engine, options.start_model, progress), []
    if start:
        scenes = [found.with_classes(start.names, options.matcher) for found in scenes]
        views = [
            SceneView.for_model(found.scene, start.pixel_size, start.pixel_sides, progress)
            for found in scenes
        ]
    classes = list(scenes[0].classes)
    if options.labels and not labelled:
        labelled = options.labels.on([s.scene for s in scenes], dict(enumerate(classes)), progress)
    labelled = labelled or [NO_LABELS] * len(scenes)
    bags = [bag for found in scenes for bag in found.bags]
    bounds = bounds_of(bags)
    job = protocol.Train(
        chips=sample_chips(scenes, labelled, options.settings.seed, progress, views=views),
        bounds=bounds,
        classes=classes,
        labels={
            found.scene.id: list(own.shapes) for found, own in zip(scenes, labelled) if len(own)
        },
        settings=options.settings,
        device=options.device,
        checkpoints=protocol.Checkpoints(str(profile_folder() / "checkpoints"), CHECKPOINT_SECONDS),
        start=start.handle if start else None,
        at_sea=_are_at_sea(scenes),
    )
    pending = engine.send(job)
    del job  # Its chips are large, and the engine has them now.

    progress.step(tr("Training"), 1)
    trained = pending.result(progress)
    save_model(engine, trained.model, options.model_path, progress)
    progress.info(
        tr(
            "Trained on {bags} bags and {labelled_pixels} labelled pixels. In a typical polygon, "
            "the mapped shares differ from the charted ones by {chart_error:.1%}.",
            **vars(trained.record.summary),
        )
    )
    if options.report_path:
        names = [_named(found.scene, bag) for found in scenes for bag in found.bags]
        training_report(trained, bounds, names).save(options.report_path)
    return trained.model


def _named(scene: Scene, bag: Bag) -> BagName:
    def outline() -> list[np.ndarray]:
        return rings_of(scene.grid.to_pixels(bag.geometry))

    return BagName(scene.name, bag.number, bag.description, outline, scene.thumbnail)


def _are_at_sea(scenes: Sequence[SceneBags]) -> bool:
    """A few scenes tell as well as all would."""
    context, asked = QgsCoordinateTransformContext(), scenes[:: len(scenes) // 5 + 1]
    return are_of_sea_ice(scenes[0].classes) and any(
        Coast(found.scene.grid, context).is_at_sea([bag.geometry for bag in found.bags])
        for found in asked
    )
