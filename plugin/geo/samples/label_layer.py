"""The dock's labels: an ordinary GeoPackage, written at every change."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsGeometry,
    QgsProject,
    QgsVectorLayer,
)

from ...core.chips import representatives
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.protocol import Suggestion
from ...core.staging import Staging, unused
from ..raster.colours import class_colour
from ..raster.grid import Window
from ..raster.scene import Scene
from ..vector.files import file_of_layer, is_temporary
from ..vector.open_layers import OpenLayers
from ..vector.reproject import is_polygon_layer, polygons_in
from ..vector.styles import colours_of, save_style, style_labels
from ..vector.tables import feature_of, fields_of, row_of
from ..vector.writer import Table, write_table
from .labels import CLASS_FIELD, COLUMNS, FORMAT_VERSION, POINTS_VERSION, pixels_of, scene_id_in


@dataclass(frozen=True)
class Label:
    feature: int
    name: str | None  # None while a validation point waits for its class
    shape: QgsGeometry  # in the scene's CRS
    pixels: list[int]  # the few that stand for it


def labels_path(source: str, suffix: str, identity: str, profile: Path) -> str:
    """Beside the raster or, where that cannot last, in the `profile` folder."""
    raster = Path(source)
    lasting = raster.is_file() and os.access(raster.parent, os.W_OK) and not is_temporary(source)
    if lasting:
        return str(raster.with_name(f"{raster.stem}_{suffix}.gpkg"))
    return str(profile / f"{suffix}_{identity}.gpkg")


def suggestion_table(suggestion: Suggestion, scene: Scene, classes: Sequence[str]) -> Table:
    """Make labels whose class is still to be filled in, the most wanted first."""
    fields, rationale = fields_of({**COLUMNS, "rank": int, "predicted": str}), suggestion.rationale
    points = [
        feature_of(
            fields,
            QgsGeometry.fromPointXY(scene.grid.centre_of(pixel)),
            [None, scene.id, POINTS_VERSION, n + 1, rationale and classes[rationale.predicted[n]]],
        )
        for n, pixel in enumerate(suggestion.ids)
    ]
    return Table(fields, "Point", scene.grid.crs, points)


def migrate_to_polygons(path: str, scene: Scene) -> None:
    """Turn a file of version 1 into one of version 2, and keep the old one beside it.

    Each point becomes a square within its own pixel, and keeps all of its attributes.
    """
    points = QgsVectorLayer(path)
    if is_polygon_layer(points) or not set(COLUMNS) <= set(points.fields().names()):
        return
    features, colours = list(points.getFeatures()), colours_of(points, CLASS_FIELD)
    to_layer = QgsCoordinateTransform(scene.grid.crs, points.crs(), QgsCoordinateTransformContext())
    half = (
        to_layer.transform(scene.grid.point(0, 0)).distance(
            to_layer.transform(scene.grid.point(1, 0))
        )
        / 50
    )
    for feature in features:
        scene_id_in(row_of(feature), points.name())
        if feature.hasGeometry():
            square = QgsGeometry.fromRect(feature.geometry().boundingBox().buffered(half))
            square.convertToMultiType()
            feature.setGeometry(square)
        feature["version"] = FORMAT_VERSION
    table = Table(points.fields(), "MultiPolygon", points.crs(), features)
    points.reload()
    del points
    with Staging(holders=OpenLayers(QgsProject.instance())) as staging:
        staged = staging.stage(path)
        old = gdal.VectorTranslate(staging.stage(unused(Path(path).with_suffix(".v1.gpkg"))), path)
        del old
        write_table(staged, table, lambda layer: style_labels(layer, colours))


class LabelLayer:
    """One scene's labels in a layer of the project. Its legend is the list of classes.

    Each label is known by one of its pixels. Points for checking a map stay points.
    """

    def __init__(
        self, layer: QgsVectorLayer, scene: Scene, columns: Mapping[str, type] = COLUMNS
    ) -> None:
        if not layer.isValid() or not set(columns) <= set(layer.fields().names()):
            raise UserError(
                tr("{path} is not a Floewise labels file. Move it away.", path=file_of_layer(layer))
            )
        self.layer, self._scene, self._has_regions = layer, scene, is_polygon_layer(layer)
        context = QgsCoordinateTransformContext()
        self._to_scene = QgsCoordinateTransform(layer.crs(), scene.grid.crs, context)
        self._to_layer = QgsCoordinateTransform(scene.grid.crs, layer.crs(), context)
        self.by_pixel: dict[int, Label] = {}
        self.colours: dict[str, str] = {}
        self.reload()

    @classmethod
    def at(cls, path: str, scene: Scene, columns: Mapping[str, type] = COLUMNS) -> LabelLayer:
        """The file's layer in the project; both are made if need be."""
        shape = "MultiPolygon" if columns is COLUMNS else "Point"
        if os.path.exists(path) and columns is COLUMNS:
            migrate_to_polygons(path, scene)
        if not os.path.exists(path):
            with Staging() as staging:
                table = Table(fields_of(dict(columns)), shape, scene.grid.crs, [])
                write_table(staging.stage(path), table)
        project = QgsProject.instance()
        for layer in project.mapLayers().values():
            if isinstance(layer, QgsVectorLayer) and Path(file_of_layer(layer)) == Path(path):
                return cls(layer, scene, columns)
        labels = cls(QgsVectorLayer(path, Path(path).stem), scene, columns)
        project.addMapLayer(labels.layer, False)
        project.layerTreeRoot().insertLayer(0, labels.layer)
        return labels

    def reload(self) -> None:
        self.by_pixel = {}
        for feature in self.layer.dataProvider().getFeatures():
            row = row_of(feature)
            scene_id = scene_id_in(row, self.layer.name())
            if feature.hasGeometry() and scene_id in (None, *self._scene.ids):
                shape = feature.geometry()
                shape.transform(self._to_scene)
                pixel = self._scene.grid.pixel_at(shape.pointOnSurface().asPoint())
                if pixel is not None:
                    self.by_pixel[pixel] = self._label(feature.id(), row["CLASS"] or None, shape)
        self.colours = colours_of(self.layer, CLASS_FIELD)
        self.add_classes([label.name for label in self.by_pixel.values() if label.name])

    def add_classes(self, names: list[str]) -> None:
        colours = dict(self.colours)
        for name in names:
            colours.setdefault(name, class_colour(name, len(colours), colours.values()))
        self.set_classes(colours)

    def set_classes(self, colours: dict[str, str]) -> None:
        if colours != colours_of(self.layer, CLASS_FIELD) or not colours:
            save_style(
                self.layer, file_of_layer(self.layer), lambda layer: style_labels(layer, colours)
            )
            self.layer.emitStyleChanged()
            self.layer.triggerRepaint()
        self.colours = colours

    def covering(self, pixel: int) -> int | None:
        """Find the label that a pixel lies in."""
        centre = self._scene.grid.centre_of(pixel)
        holders = (own for own, label in self.by_pixel.items() if label.shape.contains(centre))
        return pixel if pixel in self.by_pixel else next(holders, None)

    def assign(
        self, names: Mapping[int, str | None], region: QgsGeometry | None = None, **attributes: Any
    ) -> None:
        """Label pixels, or the `region` around one, or relabel them, in the file and at once."""
        provider, column = self.layer.dataProvider(), self.layer.fields().indexOf(CLASS_FIELD)
        old = {pixel: name for pixel, name in names.items() if pixel in self.by_pixel}
        changes = {self.by_pixel[pixel].feature: {column: name} for pixel, name in old.items()}
        self._check(not changes or provider.changeAttributeValues(changes))
        self.by_pixel |= {
            pixel: replace(self.by_pixel[pixel], name=own) for pixel, own in old.items()
        }
        shapes = {pixel: self._shape(pixel, region) for pixel in names if pixel not in old}
        if shapes:
            added, features = provider.addFeatures(
                [self._feature(shape, names[pixel], attributes) for pixel, shape in shapes.items()]
            )
            self._check(added)
            for (pixel, shape), feature in zip(shapes.items(), features):
                self.by_pixel[pixel] = self._label(feature.id(), names[pixel], shape)
            self.layer.updateExtents()

    def unclaimed(self, region: QgsGeometry) -> QgsGeometry:
        """Take the other labels out of a region, so that no pixel has two."""
        taken = [label.shape for label in self.by_pixel.values() if label.shape.intersects(region)]
        return polygons_in(region.difference(QgsGeometry.unaryUnion(taken))) if taken else region

    def remove(self, pixels: list[int]) -> None:
        features = [self.by_pixel[pixel].feature for pixel in pixels if pixel in self.by_pixel]
        self._check(self.layer.dataProvider().deleteFeatures(features))
        self.by_pixel = {
            pixel: label for pixel, label in self.by_pixel.items() if pixel not in pixels
        }

    def _shape(self, pixel: int, region: QgsGeometry | None) -> QgsGeometry:
        grid = self._scene.grid
        if not self._has_regions:
            return QgsGeometry.fromPointXY(grid.centre_of(pixel))
        return region or grid.outline(Window(*divmod(pixel, grid.width)[::-1], 1, 1))

    def _label(self, feature: int, name: str | None, shape: QgsGeometry) -> Label:
        pixels = representatives(pixels_of(shape, self._scene.grid)).tolist()
        return Label(feature, name, shape, pixels)

    def _feature(
        self, shape: QgsGeometry, name: str | None, attributes: dict[str, Any]
    ) -> QgsFeature:
        feature, stored = QgsFeature(self.layer.dataProvider().fields()), QgsGeometry(shape)
        stored.transform(self._to_layer)
        if self._has_regions:
            stored.convertToMultiType()
        feature.setGeometry(stored)
        version = FORMAT_VERSION if self._has_regions else POINTS_VERSION
        own = dict(zip(COLUMNS, (name, self._scene.id, version)))
        for field, value in (own | attributes).items():
            feature[field] = value
        return feature

    def _check(self, saved: bool) -> None:
        self.layer.triggerRepaint()
        if not saved:
            raise UserError(
                tr(
                    "The label could not be saved in {path}. Check the disk, and that no other "
                    "program has the file open.",
                    path=file_of_layer(self.layer),
                )
            )
