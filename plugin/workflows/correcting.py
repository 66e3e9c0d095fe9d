"""From a map and labels to a better map: its network learns from its chart and the labels."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..bridge.engine import Engine
from ..core.classes import NO_DATA
from ..core.enums import NETWORK_METHODS
from ..core.i18n import tr
from ..core.reporting import Silent
from ..geo.raster.grid import Window
from ..geo.raster.rasterize import NOTHING, Rasterizer
from ..geo.raster.sea_mask import MappedSea
from ..geo.samples.bags import bounds_of
from ..geo.samples.labels import LabelledPixels, Labels
from ..geo.samples.origin import Origin
from .labelling import Labeller, by_id
from .mapping import MappingOptions, classify
from .models import open_optional_model
from .progress import Progress
from .training import TrainingOptions, train

_TILE = 128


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
    labelled = (
        [_with_overruled(engine, origin, training.labels, progress)] if training.labels else []
    )
    model = train(engine, [bags], training, progress, labelled)
    progress.part(88, 100)
    charted = bags.with_classes(model.names, training.matcher) if origin.bags else None
    classify(engine, model, origin.scene, MappedSea(origin.map), charted, mapping, progress)


def _with_overruled(
    engine: Engine, origin: Origin, labels: Labels, progress: Progress
) -> LabelledPixels:
    """Around labels that overrule their bag, take the dock's preview of that bag as labels too.

    The chart would otherwise hold the network back from all but the labels themselves.
    """
    classes, scene, grid = origin.map.classes(progress), origin.scene, origin.map.grid
    (labelled,) = labels.on([scene], classes, progress)
    if not (origin.bags and len(labelled)):
        return labelled
    bags = Rasterizer(grid, [bag.geometry for bag in origin.bags])
    ruled_out = bounds_of(origin.bags).ruled_out()
    corners = np.stack([labelled.columns, labelled.rows], 1) // _TILE * _TILE
    few = by_id(labels.on([scene], classes, Silent(), sparse=True)[0], scene)
    found, labeller = by_id(labelled, scene), None
    for left, top in np.unique(corners, axis=0).tolist():
        window = grid.clipped(Window(left, top, _TILE, _TILE).grown(_TILE // 2))
        bag, own = bags.burn(window), (corners == (left, top)).all(1)
        under = bag[labelled.rows[own] - window.top, labelled.columns[own] - window.left]
        overruled = under[ruled_out[under, labelled.classes[own]] & (under != NOTHING)]
        if not len(overruled):
            continue
        labeller = labeller or Labeller.correcting(engine, origin, progress)
        if preview := labeller.preview(few, list(classes.values()), window):
            kept = np.isin(bag, overruled) & (preview.positions != NO_DATA)
            rows, columns = np.add(np.argwhere(kept), (window.top, window.left)).T
            found = by_id(LabelledPixels(rows, columns, preview.positions[kept]), scene) | found
    ids, positions = np.array(list(found.items())).T
    return LabelledPixels(ids // grid.width, ids % grid.width, positions, labelled.shapes)
