"""Bags as an ordinary polygon layer."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFields,
    QgsVectorLayer,
)

from ...core.classes import MAX_CLASSES
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.meanings import Matcher
from ...core.reporting import Reporter
from ..charts.dialects import Row
from ..raster.base import Overrides
from ..raster.scene import Scene
from ..vector.files import file_of_layer
from ..vector.reproject import Reprojector
from ..vector.sources import crs_of, features_of
from ..vector.tables import extended, feature_of, row_of
from .bags import Bag, SceneBags

FORMAT_VERSION = 1
_COLUMNS = {
    "classes": str,
    "version": int,
    "pixels": int,
    "coverage": float,
    "scene": str,
    "scene_id": str,
    "polygon": int,
    "egg": str,
    "scene_opts": str,
}
_KNOWN_ONLY_TO_GDAL = re.compile(r"/vsi|\w{2,}:")  # archives, subdatasets and the like


def bag_fields(chart_fields: QgsFields, classes: int) -> QgsFields:
    sides = {f"{side}_{k}": float for k in range(classes) for side in ("lo", "hi")}
    return extended(chart_fields, {**sides, **_COLUMNS})


def bag_features(found: SceneBags, fields: QgsFields, scene_path: str) -> Iterator[QgsFeature]:
    classes = json.dumps(list(found.classes), ensure_ascii=False)
    said = found.scene.overrides.stated()
    overrides = json.dumps(said) if said else None
    for bag in found.bags:
        sides = [bound for pair in zip(bag.lower, bag.upper) for bound in pair]
        own = [classes, FORMAT_VERSION, bag.pixels, bag.coverage, scene_path, found.scene.id]
        bag.geometry.convertToMultiType()
        values = [*bag.attributes, *sides, *own, bag.number, bag.description, overrides]
        yield feature_of(fields, bag.geometry, values)


def path_for_layer(source: str, layer_path: str | None) -> str:
    """Relative to a layer's file, so that the two can move together."""
    if _KNOWN_ONLY_TO_GDAL.match(source):
        return source
    if layer_path:
        try:
            folder = os.path.dirname(os.path.realpath(layer_path))
            return Path(os.path.relpath(os.path.realpath(source), folder)).as_posix()
        except ValueError:  # on another drive
            pass
    return os.path.abspath(source)


def read_bags(
    layers: Iterable[QgsVectorLayer],
    rasters: Sequence[Scene],
    context: QgsCoordinateTransformContext,
    reporter: Reporter,
    matcher: Matcher,
    unit: int | None = None,
    *,
    only_given_rasters: bool = False,
) -> list[SceneBags]:
    """The layers' bags, by scene. `rasters` stand in for the scenes that they fingerprint as."""
    given = {scene_id: scene for scene in rasters for scene_id in scene.ids}
    scenes: dict[tuple[str, str], Scene] = {}
    by_scene: dict[str, SceneBags] = {}
    classes: list[str] = []
    for layer in layers:
        reprojectors: dict[str, Reprojector] = {}
        features = list(features_of(layer))
        for feature in features:
            reporter.check_canceled()
            row = row_of(feature)
            names, bag, overrides = _parsed(row, feature, layer.name())
            overrides = overrides if unit is None else replace(overrides, unit=unit)
            classes = classes or names
            if names != classes:
                bag = bag.reordered(matcher.one_to_one(names, classes, layer.name()))
            # Narrow swaths could share an id in the first release, so the path tells them apart.
            scene_id, path = str(row["SCENE_ID"]), str(row["SCENE"])
            if (scene_id, path) not in scenes:
                if scene_id in given:
                    scenes[scene_id, path] = _as_extracted(given[scene_id], overrides)
                elif only_given_rasters:
                    continue
                else:
                    scenes[scene_id, path] = _find_scene(path, scene_id, overrides, layer)
            scene = scenes[scene_id, path]
            if scene.id not in reprojectors:
                crs = crs_of(
                    layer.crs(), [f.geometry() for f in features], scene.grid, layer.name()
                )
                reprojectors[scene.id] = Reprojector(crs, scene.grid, context)
            geometry = reprojectors[scene.id].place(bag.geometry)
            if not geometry.isEmpty():
                found = by_scene.setdefault(scene.id, SceneBags(scene, classes, []))
                found.bags.append(replace(bag, geometry=geometry))
    if not by_scene:
        raise UserError(
            tr(
                "No bag belongs to {scene}. Run Extract bags on this scene, or leave Bags empty.",
                scene=rasters[0].name,
            )
            if only_given_rasters
            else tr("There are no bags. Check the layers' filters, or run Extract bags again.")
        )
    return list(by_scene.values())


def _parsed(row: Row, feature: QgsFeature, layer: str) -> tuple[list[str], Bag, Overrides]:
    if not {"CLASSES", "VERSION", "SCENE", "SCENE_ID"} <= row.keys():
        raise UserError(tr("{layer} is not a bags layer. Run Extract bags first.", layer=layer))
    try:
        if int(row["VERSION"]) > FORMAT_VERSION:
            raise UserError(tr("{layer} needs a newer Floewise. Update the plugin.", layer=layer))
        names = [str(name) for name in _decoded(row["CLASSES"])]
        overrides = Overrides(**_decoded(row.get("SCENE_OPTS") or "{}"))
        lower = [float(row[f"LO_{k}"]) for k in range(len(names))]
        upper = [float(row[f"HI_{k}"]) for k in range(len(names))]
        coverage = float(row.get("COVERAGE") or 1)
        ordered = all(0 <= low <= high <= 1 for low, high in zip(lower, upper))
        if not (
            ordered and 1 < len(names) <= MAX_CLASSES and sum(lower) - 0.01 < 1 < sum(upper) + 0.01
        ):
            raise ValueError(names)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(
            tr(
                "Feature {number} of {layer} is not a whole bag. It needs its classes and version, "
                "and lo_ and hi_ bounds from 0 to 1 that let all classes add up to 1.",
                number=feature.id(),
                layer=layer,
            )
        ) from error
    number = feature.id() if row.get("POLYGON") is None else row["POLYGON"]
    return (
        names,
        Bag(number, feature.geometry(), lower, upper, str(row.get("EGG") or ""), coverage=coverage),
        overrides,
    )


def _decoded(value: Any) -> Any:
    """JSON, which GeoJSON files hand back already parsed."""
    return json.loads(value) if isinstance(value, str) else value


def _as_extracted(scene: Scene, overrides: Overrides) -> Scene:
    """What was said of a scene when its bags were made holds, unless its layer says otherwise."""
    merged = replace(overrides, **scene.overrides.stated())
    return scene if merged == scene.overrides else Scene(scene.source, merged)


def _find_scene(path: str, scene_id: str, overrides: Overrides, layer: QgsVectorLayer) -> Scene:
    file = file_of_layer(layer)
    if file and not _KNOWN_ONLY_TO_GDAL.match(path):
        path = os.path.normpath(os.path.join(os.path.dirname(os.path.realpath(file)), path))
    try:
        scene = Scene(path, overrides)
    except UserError as error:
        raise UserError(
            tr(
                "The scene of {layer} is missing: {path}. Put it back, or choose it under Rasters.",
                layer=layer.name(),
                path=path,
            )
        ) from error
    if scene_id not in scene.ids:
        raise UserError(
            tr(
                "{path} is no longer the scene that {layer} was extracted from. Extract the bags "
                "again, or choose the original under Rasters.",
                layer=layer.name(),
                path=path,
            )
        )
    scene.release()
    return scene
