"""From bags to a model, which stays current in the engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..bridge.engine import Engine
from ..bridge.settings import profile_folder
from ..core.meanings import Matcher
from ..core.text import tr
from ..geo.bags import SceneBags, bounds_of
from ..geo.labels import NO_LABELS, Labels
from ..geo.sampling import sample_chips
from ..report.training import BagName, training_report
from .models import ModelFacts
from .progress import Progress

CHECKPOINT_SECONDS = 60


@dataclass(frozen=True)
class TrainingOptions:
    settings: dict[str, int]  # of `engine.training.Settings`
    device: int
    labels: Labels | None
    matcher: Matcher
    start_model: str | None
    model_path: str | None
    report_path: str | None


def train(
    engine: Engine, scenes: Sequence[SceneBags], options: TrainingOptions, progress: Progress
) -> Sequence[SceneBags]:
    """Returns the bags under the model's names for their classes."""
    progress.step(tr("Reading the scenes"), 0.08)
    views = []
    if options.start_model:
        start = ModelFacts.opened(engine, options.start_model, progress)
        scenes = [found.with_classes(start.names, options.matcher) for found in scenes]
        views = [start.view_of(found.scene, progress) for found in scenes]
    classes = list(scenes[0].classes)
    labelled = [NO_LABELS] * len(scenes)
    if options.labels:
        labelled = options.labels.on([s.scene for s in scenes], dict(enumerate(classes)), progress)
    bags = [bag for found in scenes for bag in found.bags]
    bounds = bounds_of(bags)
    engine.send(
        "train",
        chips=sample_chips(scenes, labelled, options.settings["seed"], progress, views=views),
        bounds=bounds,
        classes=classes,
        settings=options.settings,
        device=options.device,
        checkpoints=(str(profile_folder() / "checkpoints"), CHECKPOINT_SECONDS),
    )

    progress.step(tr("Training"), 1)
    outcome = engine.receive(progress)
    shapes = {found.scene.id: list(own.shapes) for found, own in zip(scenes, labelled) if len(own)}
    engine.call("save_model", progress, path=options.model_path, labels=shapes)
    progress.info(
        tr(
            "Trained on {bags} bags and {labelled_pixels} labelled pixels. The mapped shares "
            "differ from the charted ones by {proportion_error:.1%}.",
            **outcome["summary"],
        )
    )
    if options.report_path:
        names = [BagName(s.scene.name, b.number, b.description) for s in scenes for b in s.bags]
        training_report(outcome, classes, bounds, names).save(options.report_path)
    return scenes
