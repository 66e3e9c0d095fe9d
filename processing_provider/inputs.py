"""An algorithm's inputs in Floewise's terms."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from qgis.core import (
    NULL,
    Qgis,
    QgsFeatureSource,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsRasterLayer,
)

from ..plugin.core.meanings import Matcher
from ..plugin.core.staging import Staging
from ..plugin.core.text import UserError, listed, tr
from ..plugin.core.units import AMPLITUDE, AS_STORED, POWER
from ..plugin.geo.bag_layer import read_bags
from ..plugin.geo.bags import SceneBags
from ..plugin.geo.class_raster import ClassRaster
from ..plugin.geo.files import file_of_layer, files_behind
from ..plugin.geo.labels import Labels
from ..plugin.geo.scene import Scene
from ..plugin.geo.sources import placed_polygons
from ..plugin.workflows.progress import Progress


class Inputs(ExitStack):
    """Each file that is read is protected from being written over."""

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
        self.layers_read = list(self._input_layers())
        self.staging = self.enter_context(Staging(self._input_files()))

    def value(self, kind: str, name: str) -> Any:
        """As QgsProcessingAlgorithm.parameterAs<kind> gives it."""
        return getattr(self._algorithm, "parameterAs" + kind)(self._parameters, name, self.context)

    def has(self, name: str) -> bool:
        given = self._parameters.get(name)
        return not (given is None or given == NULL or given == "")

    def fields(self, name: str) -> list[str]:
        return self.value("Strings" if Qgis.QGIS_VERSION_INT >= 33200 else "Fields", name)

    def matcher(self) -> Matcher:
        return Matcher.from_table(self.value("Matrix", "CLASSES") if self.has("CLASSES") else [])

    def unit(self) -> int | None:
        """Of the backscatter, if the user has said. Where there is a chart, UNIT is its shares'."""
        name = "SCENE_UNIT" if self._algorithm.parameterDefinition("SCENE_UNIT") else "UNIT"
        return (None, AS_STORED, POWER, AMPLITUDE)[
            self.value("Enum", name) if self.has(name) else 0
        ]

    def scene(self, name: str = "RASTER") -> Scene:
        return self._scene_of(self._found(self.value("RasterLayer", name), name))

    def scenes(self, name: str) -> list[Scene]:
        return [self._scene_of(layer) for layer in self.layers(name)]

    def classes(self, name: str) -> ClassRaster:
        return ClassRaster.of_layer(self._found(self.value("RasterLayer", name), name))

    def layers(self, name: str) -> list[QgsMapLayer]:
        """QGIS would pass over those that it cannot open."""
        layers, given = self.value("LayerList", name), self._parameters.get(name)
        for each in given if isinstance(given, list) else [given]:
            if each and isinstance(each, str) and not self._opens(each):
                raise self._unopened(name, each)
        return layers

    def bags(self) -> list[SceneBags]:
        given = self.layers("BAGS"), self.scenes("RASTERS")
        scenes = read_bags(*given, self.transforms, self.progress, self.matcher(), self.unit())
        for found in scenes:
            self.staging.protect(files_behind(found.scene.source))
            self.callback(found.scene.release)
        return scenes

    def source(self, name: str) -> QgsFeatureSource | None:
        return self._found(self.value("Source", name), name) if self.has(name) else None

    def file_of(self, name: str) -> str:
        """The file behind a layer input, or an empty string."""
        layer = self._layer_of(name)
        return "" if layer is None else file_of_layer(layer)

    def mask(self, scene: Scene | ClassRaster) -> list[QgsGeometry]:
        return placed_polygons(self.source("MASK"), scene.grid, self.transforms)

    def labels(self) -> Labels | None:
        source = self.source("LABELS")
        field = self.value("String", "CLASS_FIELD")
        return None if source is None else Labels(source, field, self.transforms, self.matcher())

    def _scene_of(self, layer: QgsRasterLayer) -> Scene:
        scene = Scene.of_layer(layer, self.unit())
        undeclared = sorted({value for band in scene.fill.values for value in band})
        if undeclared:
            values = listed(f"{value:g}" for value in undeclared)
            self.progress.info(
                tr("{scene}: {values} is read as no data.", scene=scene.name, values=values)
            )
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

    def _layer_of(self, name: str) -> QgsMapLayer | None:
        given = self._parameters.get(name)
        if isinstance(given, QgsProcessingFeatureSourceDefinition):
            given = given.source.valueAsString(self.context.expressionContext())[0]
        if given is None or not self.has(name):
            return None
        return self._algorithm.parameterAsLayer({name: given}, name, self.context)

    def _input_layers(self) -> Iterator[QgsMapLayer]:
        for definition in self._algorithm.parameterDefinitions():
            name, kind = definition.name(), definition.type()
            if kind == "multilayer":
                yield from self.value("LayerList", name)
            elif kind in ("raster", "source") and (layer := self._layer_of(name)) is not None:
                yield layer

    def _input_files(self) -> Iterator[str]:
        for definition in self._algorithm.parameterDefinitions():
            if definition.type() == "file":
                yield self.value("File", definition.name())
        for layer in self.layers_read:
            yield from files_behind(file_of_layer(layer))
            if layer.providerType() == "gdal" or layer.source().startswith("/vsi"):
                yield from files_behind(layer.source())
