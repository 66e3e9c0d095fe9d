"""The dock's labels: an ordinary GeoPackage of points, written at every change."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsGeometry,
    QgsProject,
    QgsVectorLayer,
)

from ...core.errors import UserError
from ...core.i18n import tr
from ...core.protocol import Suggestion
from ...core.staging import Staging
from ..raster.colours import class_colour
from ..raster.scene import Scene
from ..vector.files import file_of_layer, is_temporary
from ..vector.styles import colours_of, save_style, style_labels
from ..vector.tables import feature_of, fields_of, row_of
from ..vector.writer import Table, write_table
from .labels import CLASS_FIELD, COLUMNS, FORMAT_VERSION, scene_id_in


@dataclass(frozen=True)
class Label:
    feature: int
    name: str | None  # None while a validation point waits for its class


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
            [None, scene.id, FORMAT_VERSION, n + 1, rationale and classes[rationale.predicted[n]]],
        )
        for n, pixel in enumerate(suggestion.ids)
    ]
    return Table(fields, "Point", scene.grid.crs, points)


class LabelLayer:
    """One scene's labels in a layer of the project. Its legend is the list of classes."""

    def __init__(
        self, layer: QgsVectorLayer, scene: Scene, columns: Mapping[str, type] = COLUMNS
    ) -> None:
        if not layer.isValid() or not set(columns) <= set(layer.fields().names()):
            raise UserError(
                tr("{path} is not a Floewise labels file. Move it away.", path=file_of_layer(layer))
            )
        self.layer, self._scene = layer, scene
        context = QgsCoordinateTransformContext()
        self._to_scene = QgsCoordinateTransform(layer.crs(), scene.grid.crs, context)
        self._to_layer = QgsCoordinateTransform(scene.grid.crs, layer.crs(), context)
        self.by_pixel: dict[int, Label] = {}
        self.colours: dict[str, str] = {}
        self.reload()

    @classmethod
    def at(cls, path: str, scene: Scene, columns: Mapping[str, type] = COLUMNS) -> LabelLayer:
        """The file's layer in the project; both are made if need be."""
        if not os.path.exists(path):
            with Staging() as staging:
                table = Table(fields_of(dict(columns)), "Point", scene.grid.crs, [])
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
                point = self._to_scene.transform(feature.geometry().centroid().asPoint())
                pixel = self._scene.grid.pixel_at(point)
                if pixel is not None:
                    self.by_pixel[pixel] = Label(feature.id(), row["CLASS"] or None)
        self.colours = colours_of(self.layer, CLASS_FIELD)
        self.add_classes([label.name for label in self.by_pixel.values() if label.name])

    def add_classes(self, names: list[str]) -> None:
        colours = dict(self.colours)
        for name in names:
            colours.setdefault(name, class_colour(name, len(colours)))
        self.set_classes(colours)

    def set_classes(self, colours: dict[str, str]) -> None:
        if colours != colours_of(self.layer, CLASS_FIELD) or not colours:
            save_style(
                self.layer, file_of_layer(self.layer), lambda layer: style_labels(layer, colours)
            )
            self.layer.emitStyleChanged()
            self.layer.triggerRepaint()
        self.colours = colours

    def assign(self, names: Mapping[int, str | None], **attributes: Any) -> None:
        """Label pixels, or relabel them, in the file itself and at once."""
        provider, column = self.layer.dataProvider(), self.layer.fields().indexOf(CLASS_FIELD)
        old = {pixel: name for pixel, name in names.items() if pixel in self.by_pixel}
        changes = {self.by_pixel[pixel].feature: {column: name} for pixel, name in old.items()}
        self._check(not changes or provider.changeAttributeValues(changes))
        self.by_pixel |= {
            pixel: Label(self.by_pixel[pixel].feature, name) for pixel, name in old.items()
        }
        new = {pixel: name for pixel, name in names.items() if pixel not in old}
        if new:
            added, features = provider.addFeatures(
                [self._feature(*pair, attributes) for pair in new.items()]
            )
            self._check(added)
            self.by_pixel |= {pixel: Label(f.id(), new[pixel]) for pixel, f in zip(new, features)}
            self.layer.updateExtents()

    def remove(self, pixels: list[int]) -> None:
        features = [self.by_pixel[pixel].feature for pixel in pixels if pixel in self.by_pixel]
        self._check(self.layer.dataProvider().deleteFeatures(features))
        self.by_pixel = {
            pixel: label for pixel, label in self.by_pixel.items() if pixel not in pixels
        }

    def _feature(self, pixel: int, name: str | None, attributes: dict[str, Any]) -> QgsFeature:
        feature = QgsFeature(self.layer.dataProvider().fields())
        feature.setGeometry(
            QgsGeometry.fromPointXY(self._to_layer.transform(self._scene.grid.centre_of(pixel)))
        )
        own = dict(zip(COLUMNS, (name, self._scene.id, FORMAT_VERSION)))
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
