"""An algorithm's outputs. They reach their names only if the whole run succeeds."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsRasterLayer,
)

from ..plugin.bridge.settings import profile_folder
from ..plugin.core.errors import UserError
from ..plugin.core.i18n import tr
from ..plugin.core.reporting import Reporter
from ..plugin.core.staging import Staging, unused
from ..plugin.geo.raster.scene import Scene
from ..plugin.geo.raster.writer import copy_raster
from ..plugin.geo.vector.databases import DatabaseTable
from ..plugin.geo.vector.files import is_temporary
from ..plugin.geo.vector.styles import Style, save_style
from ..plugin.geo.vector.writer import Table, check_destination, write_table
from . import keys
from .parameters import POLYGONS, TABLE
from .styling import style_when_loaded
from .values import Values


class Outputs:
    """Claim every output before the work, so that a bad one fails early."""

    def __init__(
        self, values: Values, staging: Staging, ending: ExitStack, inputs: Sequence[QgsMapLayer]
    ) -> None:
        self._algorithm, self._given, self._context = values.algorithm, values.given, values.context
        self._staging, self._ending, self._inputs = staging, ending, inputs
        self.results: dict[str, Any] = {}
        self._scene = ""
        self._staged: dict[str, str] = {}
        self._tables: dict[str, DatabaseTable] = {}

    def file(self, name: str) -> str | None:
        """Claim a file. Returns where to write it, or None if it is not wanted."""
        return self._claim(
            name, self._algorithm.parameterAsFileOutput(self._given, name, self._context)
        )

    def optional_raster(self, name: str, style: Style) -> str | None:
        """Claim a GeoTIFF. Returns where to write it, or None if it is not wanted."""
        destination = self._algorithm.parameterAsOutputLayer(self._given, name, self._context)
        if destination and not destination.lower().endswith((".tif", ".tiff")):
            raise UserError(tr("{path} must end in .tif: it is a GeoTIFF.", path=destination))
        style_when_loaded(self._context, destination, style)
        if not destination:
            return None
        self.results[name] = destination
        return self.raster_at(destination, style)

    def raster_at(self, destination: str, style: Style) -> str:
        path = self._staging.stage(destination)
        self._ending.push(
            lambda failure, *_: None if failure else save_style(QgsRasterLayer(path), path, style)
        )
        return path

    def folder(self, name: str) -> Path:
        """Give a folder, in which each file is claimed by itself."""
        self.results[name] = self._algorithm.parameterAsString(self._given, name, self._context)
        return Path(self.results[name])

    def new_folder(self, name: str) -> Path | None:
        """Claim a whole folder. Returns where to make it, or None if it is not wanted."""
        destination = self._algorithm.parameterAsString(self._given, name, self._context)
        if not destination:
            return None
        if os.path.exists(destination):
            if os.path.isfile(destination) or os.listdir(destination):
                raise UserError(tr("{path} exists already. Name a new folder.", path=destination))
            os.rmdir(os.path.realpath(destination))
        return Path(cast(str, self._claim(name, destination)))

    def is_named(self, name: str) -> bool:
        """Tell whether a file is wanted under a lasting name, as a dialog's default is not."""
        given = self._as_given(name)
        return given not in (None, "", "TEMPORARY_OUTPUT") and not is_temporary(str(given))

    def origin_paths(self) -> dict[str, Any]:
        """Say where the map will be, and its model, whether that is an output or an input."""
        given = self._algorithm.parameterAsFile(self._given, keys.MODEL, self._context)
        model = self.results.get(keys.MODEL, given)
        return {"final_map": self.results[keys.OUTPUT], "final_model": model}

    def kept_model(self, scene: str) -> str:
        """Claim the model's file. Unless it is named, it lies beside the map and replaces none."""
        named, beside = self.file(keys.MODEL), Path(self.results[keys.OUTPUT])
        if named:
            return named
        if is_temporary(str(beside)):
            beside = profile_folder() / "models" / f"{re.sub(r'[^-_0-9A-Za-z]+', '_', scene)}.tif"
        return cast(str, self._claim(keys.MODEL, unused(beside.with_suffix(".floewise"))))

    def raster(self, name: str, style: Style) -> str:
        path = self.optional_raster(name, style)
        if path is None:
            raise UserError(tr("Choose where to save {name}.", name=name))
        return path

    def layer(self, name: str) -> str | None:
        """Claim a vector layer. Returns its file, unless it is temporary or on a server."""
        given = self._as_given(name)
        is_named = isinstance(given, str) and given not in ("", "TEMPORARY_OUTPUT")
        if not is_named or str(given).startswith("memory:"):
            return None
        table = DatabaseTable.named_by(str(given))
        if table:
            self._claim_table(name, table)
            return table.file or None
        destination = self._algorithm.parameterAsOutputLayer(self._given, name, self._context)
        self._claim(name, destination)
        is_spatial = self._algorithm.parameterDefinition(name).dataType() != TABLE
        check_destination(destination, is_spatial=is_spatial)
        return None if is_temporary(destination) else destination

    def write_layer(self, name: str, table: Table, style: Style | None = None) -> None:
        if name in self._staged:
            is_shared = self._staging.shares_style(str(self.results[name]))
            write_table(self._staged[name], table, style, embed_style=is_shared)
        elif name in self._tables:
            self._write_to_database(name, table)
        else:
            sink, destination = self._algorithm.parameterAsSink(
                self._given, name, self._context, table.fields, table.wkb_type, table.crs
            )
            if sink is None:
                return
            if not sink.addFeatures(table.features):
                raise UserError(self._algorithm.invalidSinkError(self._given, name))
            self.results[name] = destination
        if style:
            style_when_loaded(self._context, str(self.results[name]), style)

    def name_after(self, scene: str) -> None:
        """Have the layers that QGIS loads named after a scene, unless the user has named them."""
        self._scene = scene

    def name_layers(self) -> None:
        for name, destination in self.results.items():
            definition = self._algorithm.parameterDefinition(name)
            if definition and self._context.willLoadLayerOnCompletion(str(destination)):
                details = self._context.layerToLoadOnCompletionDetails(str(destination))
                if self._scene and details.name.casefold() == definition.description().casefold():
                    details.name = f"{self._scene} {details.name.lower()}"
                # Lines lie above polygons, and those above rasters. Older QGIS has no such order.
                if hasattr(details, "layerSortKey"):
                    is_layer = definition.type() == "sink"
                    details.layerSortKey = is_layer + (
                        is_layer and definition.dataType() != POLYGONS
                    )

    def lasting_copy(self, scene: Scene, destination: str | None, reporter: Reporter) -> str:
        """Return the scene's path or, if it is temporary and `destination` is not, a new copy's."""
        if not destination or not is_temporary(scene.source):
            return scene.source
        copy = f"{os.path.splitext(destination)[0]}_scene_{scene.id[:6]}.tif"
        copy_raster(scene.stored, self._staging.stage(copy))
        reporter.info(tr("The scene is temporary, so a copy is kept as {path}.", path=copy))
        return copy

    def _as_given(self, name: str) -> object:
        """Give a destination as the user wrote it, before QGIS makes up a temporary name."""
        given = self._given.get(name)
        if isinstance(given, QgsProcessingOutputLayerDefinition):
            given = given.sink.valueAsString(self._context.expressionContext())[0]
        return given

    def _claim(self, name: str, destination: str) -> str | None:
        if not destination:
            return None
        self.results[name], self._staged[name] = destination, self._staging.stage(destination)
        return self._staged[name]

    def _claim_table(self, name: str, table: DatabaseTable) -> None:
        others = (other.source for other in self._tables.values())
        if any(map(table.is_read_by, self._inputs)) or table.source in others:
            raise UserError(
                tr(
                    "The table {name} is one of the inputs, or another output. Choose another.",
                    name=table.name,
                )
            )
        table.check_reachable()
        self._staging.protect([table.file])
        self._tables[name], self.results[name] = table, table.result

    def _write_to_database(self, name: str, table: Table) -> None:
        final, given = self._tables[name], self._given[name]
        draft = final.draft(table)
        self._ending.push(
            lambda failure, *_: draft.discard() if failure else final.replace_with(draft)
        )
        if isinstance(given, QgsProcessingOutputLayerDefinition) and given.destinationProject:
            details = QgsProcessingContext.LayerDetails(
                given.destinationName or final.name, given.destinationProject, name
            )
            self._context.addLayerToLoadOnCompletion(final.result, details)
