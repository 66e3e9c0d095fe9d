"""One run of an algorithm: its inputs in Floewise's terms, its outputs, and its engine."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from qgis.core import (
    NULL,
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSource,
    QgsFields,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ..plugin.bridge.engine import Engine
from ..plugin.bridge.settings import find_interpreter
from ..plugin.core.staging import Staging
from ..plugin.core.text import UserError, tr
from ..plugin.geo.bag_layer import read_bags
from ..plugin.geo.bags import SceneBags
from ..plugin.geo.class_raster import ClassRaster
from ..plugin.geo.files import file_of_layer, is_temporary
from ..plugin.geo.labels import Labels
from ..plugin.geo.placing import placed_polygons
from ..plugin.geo.scene import Scene
from ..plugin.geo.styles import Style, save_style
from ..plugin.geo.writing import copy_raster, write_features
from ..plugin.workflows.progress import Progress


class _Styler(QgsProcessingLayerPostProcessorInterface):
    waiting: list[_Styler] = []  # noqa: RUF012 - QGIS keeps no Python reference to them

    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style
        self.waiting[:] = [*self.waiting[-999:], self]

    def postProcessLayer(self, layer: QgsMapLayer, *_: object) -> None:
        self._style(layer)


class Run(ExitStack):
    """Claim every output before the work. Files reach their names only if the run succeeds."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        super().__init__()
        self._algorithm, self._parameters, self.context = algorithm, parameters, context
        self.transforms = context.transformContext()
        self.progress = Progress(feedback)
        self.results: dict[str, Any] = {}
        self._staged: dict[str, str] = {}
        self.staging = self.enter_context(Staging(self._input_files()))

    def start_engine(self) -> Engine:
        """Call it early, once the outputs are claimed: it loads PyTorch while QGIS reads on."""
        return self.enter_context(Engine(find_interpreter(), self.staging.folders))

    def value(self, kind: str, name: str) -> Any:
        """As QgsProcessingAlgorithm.parameterAs<kind> gives it."""
        return getattr(self._algorithm, "parameterAs" + kind)(self._parameters, name, self.context)

    def has(self, name: str) -> bool:
        given = self._parameters.get(name)
        return not (given is None or given == NULL or given == "")

    def fields(self, name: str) -> list[str]:
        return self.value("Strings" if Qgis.QGIS_VERSION_INT >= 33200 else "Fields", name)

    def scene(self, name: str = "RASTER") -> Scene:
        return self._scene_of(self._found(self.value("RasterLayer", name), name))

    def scenes(self, name: str) -> list[Scene]:
        return [self._scene_of(layer) for layer in self.layers(name)]

    def classes(self, name: str) -> ClassRaster:
        return ClassRaster(self._found(self.value("RasterLayer", name), name).source())

    def layers(self, name: str) -> list[QgsMapLayer]:
        """QGIS would pass over those that it cannot open."""
        layers, given = self.value("LayerList", name), self._parameters.get(name)
        for each in given if isinstance(given, list) else [given]:
            if each and isinstance(each, str) and not self._opens(each):
                raise self._unopened(name, each)
        return layers

    def bags(self) -> list[SceneBags]:
        scenes = read_bags(
            self.layers("BAGS"), self.scenes("RASTERS"), self.transforms, self.progress
        )
        self.staging.protect(found.scene.source for found in scenes)
        return scenes

    def lasting_copy(self, scene: Scene, output: str) -> str:
        """The scene's path or, if it is temporary and the output is not, that of a new copy."""
        destination = self.results.get(output)
        if not destination or is_temporary(destination) or not is_temporary(scene.source):
            return scene.source
        copy = f"{os.path.splitext(destination)[0]}_scene_{scene.id[:6]}.tif"
        copy_raster(scene.stored, self.staging.stage(copy))
        self.progress.info(tr("The scene is temporary, so a copy is kept as {path}.", path=copy))
        return copy

    def source(self, name: str) -> QgsFeatureSource | None:
        return self._found(self.value("Source", name), name) if self.has(name) else None

    def file_of(self, name: str) -> str:
        """The file behind a layer input, or an empty string."""
        given = self._parameters.get(name)
        if isinstance(given, QgsProcessingFeatureSourceDefinition):
            given = given.source.valueAsString(self.context.expressionContext())[0]
        layer = (
            self._algorithm.parameterAsLayer({name: given}, name, self.context) if given else None
        )
        return "" if layer is None else file_of_layer(layer)

    def mask(self, scene: Scene | ClassRaster) -> list[QgsGeometry]:
        return placed_polygons(self.source("MASK"), scene.grid, self.transforms)

    def labels(self) -> Labels | None:
        source = self.source("LABELS")
        field = self.value("String", "CLASS_FIELD")
        return None if source is None else Labels(source, field, self.transforms)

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

    def _scene_of(self, layer: QgsRasterLayer) -> Scene:
        scene = Scene.of_layer(layer)
        self.staging.protect(scene.stored.GetFileList() or [])  # a VRT's sources, for one
        scene.release()
        self.callback(scene.release)
        return scene

    def _found(self, value: Any, name: str) -> Any:
        if value is None:
            raise self._unopened(name, self._parameters.get(name))
        return value

    def _opens(self, source: str) -> bool:
        return QgsProcessingUtils.mapLayerFromString(source, self.context) is not None

    def _unopened(self, name: str, value: object) -> UserError:
        return UserError(
            tr(
                "{title} cannot be opened: {value}. Check that the file is there and whole.",
                title=self._algorithm.parameterDefinition(name).description(),
                value=value,
            )
        )

    def _input_files(self) -> Iterator[str]:
        for definition in self._algorithm.parameterDefinitions():
            name, kind = definition.name(), definition.type()
            if kind == "file":
                yield self.value("File", name)
            elif kind == "multilayer":
                yield from map(file_of_layer, self.value("LayerList", name))
            elif kind in ("raster", "source"):
                yield self.file_of(name)


def _is_plain_path(destination: str) -> bool:
    scheme = destination.partition(":")[0] if ":" in destination else ""
    is_uri = (len(scheme) > 1 and scheme.isalnum()) or "|" in destination
    return bool(destination) and destination != "TEMPORARY_OUTPUT" and not is_uri
