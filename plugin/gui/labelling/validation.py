"""Checking a map: the analyst labels random points, unaware of what the map says there."""

from __future__ import annotations

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsRasterLayer

from ...bridge.interpreter import Interpreter
from ...bridge.settings import profile_folder
from ...core.classes import NO_DATA
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.protocol import Suggestion
from ...geo.raster.class_raster import ClassRaster
from ...geo.raster.scene import Scene
from ...geo.samples.label_layer import LabelLayer, labels_path
from ...geo.samples.labels import VALIDATION_COLUMNS
from ...geo.vector.files import file_of_layer, is_temporary
from .session import Session


class Validation(Session):
    """All the points are drawn and saved first, so that the sample is the same after a break."""

    learns = False

    def __init__(
        self, scene: Scene, checked: QgsRasterLayer, per_class: int, python: Interpreter
    ) -> None:
        classes = ClassRaster.of_layer(checked)
        if not classes.grid.coincides_with(scene.grid):
            raise UserError(
                tr("{name} is not on the scene's grid. Align it first.", name=classes.name)
            )
        self.map, self._layer_id = classes, checked.id()
        # Every temporary map of a scene is called the same, but lies in a folder of its own.
        own = hashlib.sha256(classes.source.encode()).hexdigest()[:16]
        identity = own if is_temporary(classes.source) else scene.id
        path = labels_path(classes.source, "validation", identity, profile_folder())
        super().__init__(scene, LabelLayer.at(path, scene, VALIDATION_COLUMNS), python)
        self.asking = True
        self.background.submit("suggest", partial(self._draw, per_class), self._save_sample)

    def ask(self) -> None:
        order = np.random.default_rng(0).permutation(sorted(self.labels.by_pixel)).tolist()
        waiting = [pixel for pixel in order if self.is_open(pixel)]
        self._receive(0, Suggestion(waiting[: self.query.count]))

    def report_job(self) -> dict[str, str]:
        report = Path(file_of_layer(self.labels.layer)).with_suffix(".html")
        return {"RASTER": self._layer_id, "LABELS": self.labels.layer.id(), "REPORT": str(report)}

    def _question(self) -> str:
        done, total = len(self.named()), len(self.labels.by_pixel)
        if self.asking:
            return super()._question()
        if self.current is None:
            return tr(
                "{done} of {total} points are labelled. Open the accuracy report.",
                done=done,
                total=total,
            )
        return tr("Random point {number} of {total}: what is it?", number=done + 1, total=total)

    def _advance(self, done: int) -> None:
        self.current, self._leading = None, True
        if any(map(self.is_open, self.candidates)):
            self.next()
        else:
            self.ask()

    def select(self, pixel: int | None, *, centre: bool = False) -> None:
        """Only the sample's points: any other would bias it."""
        if pixel is None or pixel in self.labels.by_pixel:
            super().select(pixel, centre=centre)

    def _draw(self, per_class: int) -> tuple[str, np.ndarray, np.ndarray]:
        return self.map.fingerprint(self.background), *self.map.sample(
            lambda _: per_class, 0, self.background
        )

    def _save_sample(self, drawn: tuple[str, Any, Any]) -> None:
        identity, pixels, values = drawn
        if self.labels.by_pixel and set(self.labels.layer.uniqueValues(self._map_column())) != {
            identity
        }:
            self.labels.by_pixel = {}
            self.background.failed.emit(
                tr(
                    "{layer} was drawn for an earlier map of this name. Move that file away, or "
                    "rename the map.",
                    layer=self.labels.layer.name(),
                )
            )
            return
        mapped = sorted(set(values.tolist()) | set(self.map.names) - {NO_DATA})
        self.add_classes([self.map.names.get(value, str(value)) for value in mapped])
        if not self.labels.by_pixel:
            self.labels.assign(dict.fromkeys(pixels.tolist()), map_id=identity)
        self.ask()

    def _map_column(self) -> int:
        return self.labels.layer.fields().indexOf("map_id")
