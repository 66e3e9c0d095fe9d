"""One run of an algorithm: its outputs and its engine, beside its inputs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsRasterLayer,
)

from ..plugin.bridge.engine import Engine
from ..plugin.bridge.settings import find_interpreter
from ..plugin.core.text import UserError, tr
from ..plugin.geo.databases import DatabaseTable
from ..plugin.geo.files import is_temporary
from ..plugin.geo.scene import Scene
from ..plugin.geo.styles import Style, save_style
from ..plugin.geo.vector_files import Table, check_destination, write_table
from ..plugin.geo.writing import copy_raster
from .inputs import Inputs
from .parameters import TABLE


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
        self._tables: dict[str, DatabaseTable] = {}

    def start_engine(self) -> Engine:
        """Call it early, once the outputs are claimed: it loads PyTorch while QGIS reads on."""
        return self.enter_context(Engine(find_interpreter(), self.staging.folders))

    def lasting_copy(self, scene: Scene, destination: str | None) -> str:
        """The scene's path or, if it is temporary and the output is not, that of a new copy."""
        if not destination or not is_temporary(scene.source):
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
            self._at_success(lambda: save_style(QgsRasterLayer(path), path, style))
        return path

    def claim_layer(self, name: str) -> str | None:
        """Claim a vector output. Returns its file, unless it is temporary or on a server."""
        given = self._parameters.get(name)
        if isinstance(given, QgsProcessingOutputLayerDefinition):
            given = given.sink.valueAsString(self.context.expressionContext())[0]
        if (
            not isinstance(given, str)
            or given in ("", "TEMPORARY_OUTPUT")
            or given.startswith("memory:")
        ):
            return None
        table = DatabaseTable.named_by(given)
        if table:
            self._claim_table(name, table)
            return table.file or None
        destination = self.value("OutputLayer", name)
        self._claim(name, destination)
        check_destination(
            destination, is_spatial=self._algorithm.parameterDefinition(name).dataType() != TABLE
        )
        return None if is_temporary(destination) else destination

    def write_layer(
        self,
        name: str,
        fields: QgsFields,
        shape: str,
        crs: QgsCoordinateReferenceSystem,
        features: Iterable[QgsFeature],
        style: Style | None = None,
    ) -> None:
        table = Table(fields, shape, crs, list(features))
        if name in self._staged:
            is_shared = self.staging.shares_style(self.results[name])
            write_table(self._staged[name], table, style, embed_style=is_shared)
        elif name in self._tables:
            self._write_to_database(name, table)
        else:
            sink, destination = self._algorithm.parameterAsSink(
                self._parameters, name, self.context, fields, table.wkb_type, crs
            )
            if sink is None:
                return
            if not sink.addFeatures(table.features):
                raise UserError(self._algorithm.invalidSinkError(self._parameters, name))
            self.results[name] = destination
        if style:
            self._style_when_loaded(self.results[name], style)

    def _claim_table(self, name: str, table: DatabaseTable) -> None:
        others = (other.source for other in self._tables.values())
        if any(map(table.is_read_by, self.layers_read)) or table.source in others:
            raise UserError(
                tr(
                    "The table {name} is one of the inputs, or another output. Choose another.",
                    name=table.name,
                )
            )
        table.check_reachable()
        self.staging.protect([table.file])
        self._tables[name], self.results[name] = table, table.result

    def _write_to_database(self, name: str, table: Table) -> None:
        final, given = self._tables[name], self._parameters[name]
        draft = final.draft(table)
        self.push(lambda failure, *_: draft.discard() if failure else final.replace_with(draft))
        if isinstance(given, QgsProcessingOutputLayerDefinition) and given.destinationProject:
            details = QgsProcessingContext.LayerDetails(
                given.destinationName or final.name, given.destinationProject, name
            )
            self.context.addLayerToLoadOnCompletion(final.result, details)

    def _at_success(self, action: Callable[[], None]) -> None:
        self.push(lambda failure, *_: None if failure else action())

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
