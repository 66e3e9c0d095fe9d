"""Labelled points, lines and polygons, as pixels of a scene."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsCoordinateTransformContext, QgsFeatureSource, QgsGeometry

from ...core.chips import representatives
from ...core.classes import MAX_CLASSES, NO_DATA
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.meanings import (
    Matcher,
    class_key,
    class_name,
    is_number,
    meaning_of,
    numbered,
    question,
)
from ...core.reporting import Reporter
from ..charts.dialects import Row
from ..raster.class_raster import ClassRaster
from ..raster.grid import Grid, Window
from ..raster.rasterize import NOTHING, Rasterizer
from ..raster.scene import Scene
from ..vector.reproject import Reprojector, is_polygon
from ..vector.sources import crs_of, located_features
from ..vector.tables import row_of

FORMAT_VERSION = 2  # Its labels are polygons. Points are still written as version 1.
POINTS_VERSION = 1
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


NO_LABELS = LabelledPixels(*np.zeros((3, 0), np.int64))


def scene_id_in(row: Row, layer: str) -> str | None:
    """Other layers may have fields called `scene_id` and `version`, but no fingerprint in them."""
    scene_id, version = str(row.get("SCENE_ID")), class_name(row.get("VERSION"))
    if not re.fullmatch("[0-9a-f]{16}", scene_id):
        return None
    if is_number(version) and int(version) > FORMAT_VERSION:
        raise UserError(tr("{layer} needs a newer Floewise. Update the plugin.", layer=layer))
    return scene_id


class Labels:
    """A layer's features that have a class: a name, or an integer."""

    def __init__(
        self,
        source: QgsFeatureSource,
        field: str,
        context: QgsCoordinateTransformContext,
        matcher: Matcher | None = None,
    ) -> None:
        self.field = field = field or CLASS_FIELD
        self._context, self.name = context, source.sourceName()
        self.matcher = matcher or Matcher()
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
        self._placeless, spelling = 0, dict[str, str]()
        self.map_ids: list[str | None] = []  # of every feature, labelled or not
        self._crs, features = located_features(source)
        for feature in features:
            row = row_of(feature)
            name, scene_id = class_name(row[field.upper()]), scene_id_in(row, self.name)
            self.map_ids.append(row.get("MAP_ID"))
            if name and feature.geometry().isEmpty():
                self._placeless += 1
            elif name:
                name = spelling.setdefault(class_key(name), name)
                self._features.append((feature.geometry(), name, scene_id))
        self.names = sorted(spelling.values(), key=class_key)
        if len(self.names) > MAX_CLASSES:
            raise UserError(
                tr(
                    "{layer} has {count} different classes, and the limit is {most}. "
                    "Check the Class field.",
                    layer=self.name,
                    count=len(self.names),
                    most=MAX_CLASSES,
                )
            )

    def classes(self, known: Mapping[int, str] | None = None) -> dict[int, str]:
        """Names by map value: the `known` ones, and then any others that the labels hold.

        An unknown name may be another word for a known class. It is taken for a new class only if
        every known one has its labels already.
        """
        known, matcher = known or {}, self.matcher
        matched = matcher.match(self.names, known)
        fresh = [name for name in self.names if name not in matched]
        is_complete = set(matched.values()) == set(known)
        unclear = [
            name
            for name in fresh
            if known
            and not matcher.is_answered(name)
            and (matcher.candidates(name, known) or not (meaning_of(name) or is_complete))
        ]
        if unclear:
            raise question(self.name, unclear, known)
        names = {class_key(name): name for name in map(matcher.meant, fresh)}
        return numbered(names.values(), known)

    def on(
        self,
        scenes: Sequence[Scene | ClassRaster],
        classes: Mapping[int, str],
        reporter: Reporter,
        most_each: int = _MOST_PIXELS_EACH,
        *,
        sparse: bool = False,
    ) -> list[LabelledPixels]:
        """Ice drifts, so a label counts for the scene that it names, or the only one it lies on.

        If `sparse`, the dock's regions give just the pixels that they give in the dock.
        """
        values = self.matcher.require(self.names, classes, self.name)
        for name, value in values.items():
            if class_key(name) != class_key(classes[value]):
                reporter.info(tr('"{name}" is read as "{known}".', name=name, known=classes[value]))
        position = {name: list(classes).index(value) for name, value in values.items()}
        shapes = [geometry for geometry, _, _ in self._features]
        reprojectors = [
            Reprojector(crs_of(self._crs, shapes, scene.grid, self.name), scene.grid, self._context)
            for scene in scenes
        ]
        outlines = [scene.grid.outline() for scene in scenes]
        placed: list[list[tuple[QgsGeometry, int]]] = [[] for _ in scenes]
        usable = [feature for feature in self._features if feature[1] in position]
        for geometry, name, scene_id in usable:
            reporter.check_canceled()
            copies = {
                index: reprojectors[index].place(geometry)
                for index, scene in enumerate(scenes)
                if not (scene_id and scene.ids) or scene_id in scene.ids
            }
            hits = [index for index, shape in copies.items() if outlines[index].intersects(shape)]
            if len(hits) == 1:
                placed[hits[0]].append((copies[hits[0]], position[name]))
        left_out = {
            tr("they have no geometry"): self._placeless,
            tr("they are of land or no data, which is no class here"): len(self._features)
            - len(usable),
            tr(
                "they lie outside the imagery, belong to another scene, or lie on several and have "
                "no scene_id"
            ): len(usable) - sum(map(len, placed)),
        }
        for reason, count in left_out.items():
            if count:
                reporter.warn(
                    tr(
                        "Left out {count} of the {total} labels in {layer}: {reason}.",
                        count=count,
                        total=len(self._features) + self._placeless,
                        layer=self.name,
                        reason=reason,
                    )
                )
        sparse = sparse and all(scene_id for _, _, scene_id in usable)
        return [_pixels(own, s.grid, most_each, reporter, sparse) for own, s in zip(placed, scenes)]


def pixels_of(geometry: QgsGeometry, grid: Grid, most: int = _MOST_PIXELS_EACH) -> np.ndarray:
    """Give the ids of a label's pixels."""
    rows, columns = _covered(geometry, grid, most).T
    inside = (rows >= 0) & (rows < grid.height) & (columns >= 0) & (columns < grid.width)
    return (rows * grid.width + columns)[inside]


def _pixels(
    labels: list[tuple[QgsGeometry, int]],
    grid: Grid,
    most_each: int,
    reporter: Reporter,
    sparse: bool,
) -> LabelledPixels:
    """A pixel that has labels of two classes is left out. Large polygons are sampled evenly."""
    found = [np.zeros(0, np.int64)]
    for geometry, position in labels:
        reporter.check_canceled()
        own = pixels_of(geometry, grid, most_each)
        found.append((representatives(own) if sparse else own) * NO_DATA + position)
    ids, classes = np.divmod(np.unique(np.concatenate(found)), NO_DATA)
    ids, first, claims = np.unique(ids, return_index=True, return_counts=True)
    agreed = claims == 1
    agreed &= ~_under_other_polygons(ids, classes[first], labels, grid, most_each)
    if not agreed.all():
        reporter.warn(
            tr(
                "Left out {count:,} pixels that are labelled as two different classes.",
                count=int((~agreed).sum()),
            )
        )
    shapes = [grid.to_pixels(geometry).asWkt(2) for geometry, _ in labels]
    rows, columns = np.divmod(ids[agreed], grid.width)
    return LabelledPixels(rows, columns, classes[first][agreed], shapes)


def _covered(geometry: QgsGeometry, grid: Grid, most: int) -> np.ndarray:
    """Rows and columns (pixels, 2): a point's, all along a line, or those centred in a polygon."""
    in_pixels = grid.to_pixels(geometry)
    if is_polygon(geometry):
        rng, kept = np.random.default_rng(0), most / max(in_pixels.area(), 1)
        places = [np.zeros((0, 2), int)]
        for window, inside in _burnt(geometry, grid):
            within = np.argwhere(inside)
            places.append(within[rng.random(len(within)) < kept] + (window.top, window.left))
        if any(map(len, places)):
            return np.concatenate(places)
        in_pixels = in_pixels.pointOnSurface()
    elif in_pixels.length() > 0:
        burnt = _burnt(geometry, grid)
        return np.concatenate([np.add(np.argwhere(inside), (w.top, w.left)) for w, inside in burnt])
    return np.floor([(point.y(), point.x()) for point in in_pixels.vertices()]).astype(int)


def _under_other_polygons(
    ids: np.ndarray,
    classes: np.ndarray,
    labels: list[tuple[QgsGeometry, int]],
    grid: Grid,
    most: int,
) -> np.ndarray:
    """A polygon that is only sampled still disputes every pixel of another class in it."""
    rows, columns = np.divmod(ids, grid.width)
    disputed = np.zeros(len(ids), bool)
    for geometry, position in labels:
        if is_polygon(geometry) and geometry.area() > most * grid.pixel_area:
            for (left, top, width, height), inside in _burnt(geometry, grid):
                near = (rows >= top) & (rows < top + height) & (classes != position)
                near &= (columns >= left) & (columns < left + width)
                disputed[near] |= inside[rows[near] - top, columns[near] - left]
    return disputed


def _burnt(geometry: QgsGeometry, grid: Grid) -> Iterator[tuple[Window, np.ndarray]]:
    """Strips around a geometry, each with a mask of its pixels."""
    box, rasterizer = grid.to_pixels(geometry).boundingBox(), Rasterizer(grid, [geometry])
    corner = int(box.xMinimum()) - 1, int(box.yMinimum()) - 1
    around = grid.clipped(Window(*corner, int(box.width()) + 3, int(box.height()) + 3))
    for top in range(around.top, around.top + around.height, _BLOCK):
        strip = around._replace(top=top, height=min(_BLOCK, around.top + around.height - top))
        yield strip, rasterizer.burn(strip) != NOTHING
