"""Labelled points and polygons, as pixels of a scene."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsCoordinateTransformContext, QgsFeatureSource, QgsGeometry

from ..core.classes import ICE_AND_WATER, MAX_CLASSES, NO_DATA, STAGES
from ..core.text import Reporter, UserError, listed, tr
from .burning import NOTHING, Burner
from .class_raster import ClassRaster
from .dialects import code_of
from .grid import Grid, Window
from .placing import Placer, features_of, is_polygon
from .scene import Scene
from .tables import row_of

FORMAT_VERSION = 1
CLASS_FIELD = "class"
COLUMNS: dict[str, type] = {CLASS_FIELD: str, "scene_id": str, "version": int}
VALIDATION_COLUMNS = COLUMNS | {"map_id": str}  # points drawn at random within a map's classes
_MOST_PIXELS_EACH = 20_000
_BLOCK = 1024


@dataclass(frozen=True)
class LabelledPixels:
    rows: np.ndarray
    columns: np.ndarray
    classes: np.ndarray  # positions in a list of classes
    shapes: Sequence[str] = ()  # the labels as drawn: WKT in pixel coordinates

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: np.ndarray) -> LabelledPixels:
        return LabelledPixels(
            self.rows[which], self.columns[which], self.classes[which], self.shapes
        )


NO_LABELS = LabelledPixels(*np.zeros((3, 0), np.int64))


class Labels:
    """A layer's features that have a class: a name, or an integer."""

    def __init__(
        self, source: QgsFeatureSource, field: str, context: QgsCoordinateTransformContext
    ) -> None:
        self.field = field = field or CLASS_FIELD
        self._crs, self._context, self.name = source.sourceCrs(), context, source.sourceName()
        if source.fields().lookupField(field) < 0:
            raise UserError(
                tr(
                    "{layer} has no field {field}. Choose its Class field, from {fields}.",
                    layer=self.name,
                    field=field,
                    fields=listed(source.fields().names(), 20),
                )
            )
        self._features: list[tuple[QgsGeometry, str, str | None]] = []
        self._spelling: dict[str, str] = {}
        self.map_ids: list[str | None] = []  # of every feature, labelled or not
        for feature in features_of(source):
            row = row_of(feature)
            if "SCENE_ID" in row and int(row.get("VERSION") or 0) > FORMAT_VERSION:
                raise UserError(
                    tr("{layer} needs a newer Floewise. Update the plugin.", layer=self.name)
                )
            self.map_ids.append(row.get("MAP_ID"))
            key = code_of(row[field.upper()])
            if key and feature.hasGeometry():
                self._spelling.setdefault(key, " ".join(str(row[field.upper()]).split()))
                self._features.append((feature.geometry(), key, row.get("SCENE_ID") or None))

    def classes(self, known: dict[int, str] | None = None) -> dict[int, str]:
        """Names by map value: the `known` ones, and then any others that the labels hold.

        Integers keep their values, and ice classes their usual ones.
        """
        classes = dict(known or {})
        keys = sorted(self._spelling.keys() - class_positions(classes).keys())
        if len(keys) > MAX_CLASSES:
            raise UserError(
                tr(
                    "{layer} has {count} different classes, and the limit is {most}. "
                    "Check the Class field.",
                    layer=self.name,
                    count=len(keys),
                    most=MAX_CLASSES,
                )
            )
        if all(key.isdecimal() and int(key) < NO_DATA for key in keys):
            return classes | {int(key): key for key in sorted(keys, key=int)}
        for preset in () if classes else (ICE_AND_WATER, STAGES):
            if set(keys) <= set(map(code_of, preset)):
                return {k: name for k, name in enumerate(preset) if code_of(name) in keys}
        first = max(classes, default=-1) + 1
        return classes | {value: self._spelling[key] for value, key in enumerate(keys, first)}

    def on(
        self,
        scenes: Sequence[Scene | ClassRaster],
        classes: dict[int, str],
        reporter: Reporter,
        most_each: int = _MOST_PIXELS_EACH,
    ) -> list[LabelledPixels]:
        """Ice drifts, so a label counts for the scene that it names, or the only one it lies on."""
        position = self._checked_positions(classes)
        placers = [Placer(self._crs, scene.grid, self._context) for scene in scenes]
        outlines = [scene.grid.outline() for scene in scenes]
        placed: list[list[tuple[QgsGeometry, int]]] = [[] for _ in scenes]
        for geometry, key, scene_id in self._features:
            reporter.check_canceled()
            shapes = {
                index: placers[index].place(geometry)
                for index, scene in enumerate(scenes)
                if None in (scene_id, scene.id) or scene_id == scene.id
            }
            hits = [index for index, shape in shapes.items() if outlines[index].intersects(shape)]
            if len(hits) == 1:
                placed[hits[0]].append((shapes[hits[0]], position[key]))
        unused = len(self._features) - sum(map(len, placed))
        if unused:
            reporter.warn(
                tr(
                    "Left out {count} of the {total} labels in {layer}: they lie outside the "
                    "imagery, belong to another scene, or lie on several and have no scene_id.",
                    count=unused,
                    total=len(self._features),
                    layer=self.name,
                )
            )
        return [
            _pixels(shapes, scene.grid, most_each, reporter)
            for shapes, scene in zip(placed, scenes)
        ]

    def _checked_positions(self, classes: dict[int, str]) -> dict[str, int]:
        known = class_positions(classes)
        unknown = [self._spelling[key] for key in self._spelling if key not in known]
        if unknown:
            raise UserError(
                tr(
                    "{layer} has labels of {unknown}, but the classes are {known}. "
                    "Use those names or numbers.",
                    layer=self.name,
                    unknown=listed(unknown),
                    known=listed(f"{value} {name}" for value, name in classes.items()),
                )
            )
        return known


def class_positions(classes: dict[int, str]) -> dict[str, int]:
    """Each way to name a class: by value, by name or, for ice, by any stage."""
    known = {str(value): position for position, value in enumerate(classes)}
    known |= {code_of(name): position for position, name in enumerate(classes.values())}
    if tuple(classes.values()) == ICE_AND_WATER:
        known |= {code_of(stage): 1 for stage in STAGES[1:]}
    return known


def _pixels(
    labels: list[tuple[QgsGeometry, int]], grid: Grid, most_each: int, reporter: Reporter
) -> LabelledPixels:
    """A pixel labelled twice keeps its later label. Large polygons are sampled evenly."""
    found = [np.zeros((3, 0), np.int64)]
    rng = np.random.default_rng(0)
    for geometry, position in labels:
        reporter.check_canceled()
        in_pixels = grid.to_pixels(geometry)
        if is_polygon(geometry):
            box = in_pixels.boundingBox()
            corner = int(box.xMinimum()) - 1, int(box.yMinimum()) - 1
            around = grid.clipped(Window(*corner, int(box.width()) + 3, int(box.height()) + 3))
            burner, kept = Burner(grid, [geometry]), most_each / max(in_pixels.area(), 1)
            places = []
            for top in range(around.top, around.top + around.height, _BLOCK):
                height = min(_BLOCK, around.top + around.height - top)
                within = np.argwhere(
                    burner.burn(around._replace(top=top, height=height)) != NOTHING
                )
                places.append(within[rng.random(len(within)) < kept] + (top, around.left))
            rows, columns = np.concatenate(places or [np.zeros((0, 2), int)]).T
        if not is_polygon(geometry) or not len(rows):
            points = in_pixels.pointOnSurface() if is_polygon(geometry) else in_pixels
            rows, columns = np.floor([(p.y(), p.x()) for p in points.vertices()]).astype(int).T
        found.append(np.stack([rows, columns, np.full_like(rows, position)]))
    rows, columns, classes = np.concatenate(found, 1)[:, ::-1]
    inside = (rows >= 0) & (rows < grid.height) & (columns >= 0) & (columns < grid.width)
    shapes = [grid.to_pixels(geometry).asWkt(2) for geometry, _ in labels]
    pixels = LabelledPixels(rows, columns, classes, shapes)[inside]
    return pixels[np.unique(pixels.rows * grid.width + pixels.columns, return_index=True)[1]]
