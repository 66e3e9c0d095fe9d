"""From a map and labels to a better map: its network learns from its chart and the labels."""

from __future__ import annotations

from dataclasses import replace

from ..bridge.engine import Engine
from ..core.enums import NETWORK_METHODS
from ..core.i18n import tr
from ..geo.raster.sea_mask import MappedSea
from ..geo.samples.origin import Origin
from .mapping import MappingOptions, classify
from .models import open_optional_model
from .progress import Progress
from .training import TrainingOptions, train


def correct(
    engine: Engine,
    origin: Origin,
    training: TrainingOptions,
    mapping: MappingOptions,
    progress: Progress,
) -> None:
    """The new map covers just what the old one did."""
    bags, start = (
        origin.bags_to_learn_from(progress),
        open_optional_model(engine, origin.model, progress),
    )
    # The file may have been replaced by another model since the map was made.
    if start and start.method in NETWORK_METHODS and start.classes == origin.map.classes(progress):
        training = replace(training, start_model=origin.model)
    else:
        progress.info(tr("The map's own network is not to be had, so a new one is trained."))
    progress.part(0, 88)
    model = train(engine, [bags], training, progress)
    progress.part(88, 100)
    charted = bags.with_classes(model.names, training.matcher) if origin.bags else None
    classify(engine, model, origin.scene, MappedSea(origin.map), charted, mapping, progress)
