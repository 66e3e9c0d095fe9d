"""One run of an algorithm: its outputs and its engine, beside its inputs."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsMapLayer,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ..plugin.bridge.engine import Engine
from ..plugin.bridge.settings import find_interpreter
from ..plugin.core.text import UserError, tr
from ..plugin.geo.files import is_temporary
from ..plugin.geo.scene import Scene
from ..plugin.geo.styles import Style, save_style
from ..plugin.geo.writing import copy_raster, write_features
from .inputs import Inputs


class _Styler(QgsProcessingLayerPostProcessorInterface):
    waiting: list[_Styler] = []  # noqa: RUF012 - QGIS keeps no Python reference to them

    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style
        self.waiting[:] = [*self.waiting[-999:], self]

    def postProcessLayer(self, layer: QgsMapLayer, *_: object) -> None:
        self._style(layer)


class Run(Inputs):
    """Claim every output before the work. Files reach their names only if the run succeeds."""

    def __init__(self, *run: Any) -> None:
        super().__init__(*run)
        self.results: dict[str, Any] = {}
        self._staged: dict[str, str] = {}

    def start_engine(self) -> Engine:
        """Call it early, once the outputs are claimed: it loads PyTorch while QGIS reads on."""
        return self.enter_context(Engine(find_interpreter(), self.staging.folders))

    def lasting_copy(self, scene: Scene, output: str) -> str:
        """The scene's path or, if it is temporary and the output is not, that of a new copy."""
        destination = self.results.get(output)
        if not destination or is_temporary(destination) or not is_temporary(scene.source):
            return scene.source
        copy = f"{os.path.splitext(destination)[0]}_scene_{scene.id[:6]}.tif"
        copy_raster(scene.stored, self.staging.stage(copy))
        self.progress.info(tr("The scene is temporary, so a copy is kept as {path}.", path=copy))
        return copy

    def file(self, name: str) -> str | None:
        """Where to write an output file, or None if it is not wanted."""
        return self._claim(name, self.value("FileOutput", name))

    def raster(self, name: str, style: Style) -> str | None:
        destination = self.value("OutputLayer", name)
        if destination and not destination.lower().endswith((".tif", ".tiff")):
            raise UserError(tr("{path} must end in .tif: it is a GeoTIFF.", path=destination))
        self._style_when_loaded(destination, style)
        path = self._claim(name, destination)
        if path:
            self.push(
                lambda failure, *_: (
                    None if failure else save_style(QgsRasterLayer(path), path, style)
                )
            )
        return path

    def claim_layer(self, name: str) -> str | None:
        """Claim a vector output. Returns its file, unless it is temporary or in a database."""
        given = self._parameters.get(name)
        if isinstance(given, QgsProcessingOutputLayerDefinition):
            given = given.sink.valueAsString(self.context.expressionContext())[0]
        if not isinstance(given, str) or not _is_plain_path(given):
            return None
        self._claim(name, self.value("OutputLayer", name))
        return None if is_temporary(self.results[name]) else self.results[name]

    def write_layer(
        self,
        name: str,
        fields: QgsFields,
        shape: str,
        crs: QgsCoordinateReferenceSystem,
        features: Iterable[QgsFeature],
        style: Style | None = None,
    ) -> None:
        if name in self._staged:
            path = self._staged[name]
            write_features(path, fields, shape, crs, features)
            if style:
                save_style(QgsVectorLayer(path), path, style)
        else:
            sink, destination = self._algorithm.parameterAsSink(
                self._parameters, name, self.context, fields, QgsWkbTypes.parseType(shape), crs
            )
            if sink is None:
                return
            if not sink.addFeatures(list(features)):
                raise UserError(self._algorithm.invalidSinkError(self._parameters, name))
            self.results[name] = destination
        if style:
            self._style_when_loaded(self.results[name], style)

    def _claim(self, name: str, destination: str) -> str | None:
        if not destination:
            return None
        self.results[name], self._staged[name] = destination, self.staging.stage(destination)
        return self._staged[name]

    def _style_when_loaded(self, destination: str, style: Style) -> None:
        if self.context.willLoadLayerOnCompletion(destination):
            self.context.layerToLoadOnCompletionDetails(destination).setPostProcessor(
                _Styler(style)
            )


def _is_plain_path(destination: str) -> bool:
    scheme = destination.partition(":")[0] if ":" in destination else ""
    is_uri = (len(scheme) > 1 and scheme.isalnum()) or "|" in destination
    return bool(destination) and destination != "TEMPORARY_OUTPUT" and not is_uri
