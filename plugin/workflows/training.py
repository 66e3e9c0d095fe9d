"""From bags to a model."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from qgis.core import QgsCoordinateTransformContext

from ..bridge.engine import Engine
from ..bridge.settings import profile_folder
from ..core import job_folder, protocol
from ..core.enums import DeviceChoice, Method
from ..core.errors import UserError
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
from .sharding import budget_for, stored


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
    start = open_optional_model(engine, options.start_model, progress)
    with engine.workspace() as folder:
        data = _gathered(scenes, start, options, folder, progress, labelled)
        progress.step(tr("Training"), 1)
        job = protocol.Train(
            data,
            options.settings,
            options.device,
            protocol.Checkpoints(
                str(profile_folder() / "checkpoints"), protocol.CHECKPOINT_SECONDS
            ),
            start.handle if start else None,
        )
        trained = engine.call(job, progress)
    save_model(engine, trained.model, options.model_path, progress)
    progress.info(trained.record.summary.sentence())
    if options.report_path:
        names = [_named(found.scene, bag) for found in scenes for bag in found.bags]
        training_report(trained, data.bounds, names).save(options.report_path)
    return trained.model


def export_job(
    start: protocol.ModelInfo | None,
    scenes: Sequence[SceneBags],
    options: TrainingOptions,
    folder: Path,
    progress: Progress,
) -> None:
    """Write all that the training needs into a new folder. `start` is the options' model."""
    if (start.method if start else options.settings.method) != Method.UNET:
        raise UserError(tr("Only the default method can be exported. Choose it, or train here."))
    progress.step(tr("Reading the scenes"), 1)
    folder.mkdir()
    data = _gathered(scenes, start, options, folder / job_folder.SHARDS, progress)
    if options.start_model:
        shutil.copyfile(options.start_model, folder / job_folder.START_MODEL)
    job_folder.write_job(protocol.ExportedJob(data, options.settings, start is not None), folder)


def _gathered(
    scenes: Sequence[SceneBags],
    start: protocol.ModelInfo | None,
    options: TrainingOptions,
    folder: Path,
    progress: Progress,
    labelled: Sequence[LabelledPixels] = (),
) -> protocol.TrainingData:
    """Store the scenes' shards in `folder`, with the classes and pixel size of any `start`."""
    settings, views = options.settings, []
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
    budget = budget_for([start.method if start else settings.method], settings.effort, len(scenes))
    shards = sample_chips(scenes, labelled, settings.seed, progress, budget, views=views)
    return protocol.TrainingData(
        shards=stored(shards, folder),
        bounds=bounds_of([bag for found in scenes for bag in found.bags]),
        classes=classes,
        labels={
            found.scene.id: list(own.shapes) for found, own in zip(scenes, labelled) if len(own)
        },
        at_sea=_are_at_sea(scenes),
    )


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
