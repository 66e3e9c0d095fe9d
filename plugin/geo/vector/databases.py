"""Outputs into a table of a database or a GeoPackage, which replace it only once they are whole."""

from __future__ import annotations

import os
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsAbstractDatabaseProviderConnection,
    QgsDataSourceUri,
    QgsException,
    QgsMapLayer,
    QgsProviderConnectionException,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVectorLayerExporter,
)

from ...core.errors import UserError
from ...core.i18n import tr
from ...core.staging import check_writable
from ..raster.writer import unwritable
from .files import file_of_layer
from .writer import Table

_IN_FILES = ("ogr", "spatialite")


@dataclass(frozen=True)
class DatabaseTable:
    provider: str
    uri: QgsDataSourceUri
    name: str

    @classmethod
    def named_by(cls, destination: str) -> DatabaseTable | None:
        """For a destination as Processing writes one. None for a plain file or a memory layer."""
        prefixed = re.fullmatch(r"(\w{3,}):(?://)?(.+)", destination, re.DOTALL)
        if prefixed and prefixed[1] != "memory":
            provider = {"postgis": "postgres"}.get(prefixed[1], prefixed[1])
            uri = QgsDataSourceUri(prefixed[2])
        elif "|layername=" in destination:
            provider, uri = "ogr", QgsDataSourceUri()
            parts = QgsProviderRegistry.instance().decodeUri(provider, destination)
            uri.setDatabase(parts["path"])
            uri.setTable(parts["layerName"])
        else:
            return None
        if not uri.table() or (provider in _IN_FILES and not uri.database()):
            raise UserError(tr("The output names no database and table. Choose it again."))
        return cls(provider, uri, uri.table())

    @property
    def file(self) -> str:
        return self.uri.database() if self.provider in _IN_FILES else ""

    @property
    def source(self) -> str:
        """What a layer of this provider opens."""
        if self.provider == "ogr":
            return f"{self.file}|layername={self.name}"
        uri = QgsDataSourceUri(self.uri)
        uri.setTable(self.name)
        return uri.uri(False)

    @property
    def result(self) -> str:
        """What Processing opens."""
        return self.source if self.provider == "ogr" else f"{self.provider}://{self.source}"

    def is_read_by(self, layer: QgsMapLayer) -> bool:
        """One server has many addresses, so a table of the same name is taken for the same."""
        own = QgsDataSourceUri(layer.source())
        if not self.file:
            names = [(u.schema() or "public", u.table()) for u in (own, self.uri)]
            databases = {own.database(), self.uri.database()} - {""}
            return (
                layer.providerType() == self.provider
                and names[0] == names[1]
                and len(databases) < 2
            )
        file = file_of_layer(layer) if isinstance(layer, QgsVectorLayer) else ""
        if not (
            os.path.isfile(file) and os.path.isfile(self.file) and os.path.samefile(file, self.file)
        ):
            return False
        parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        name = parts.get("layerName")
        if not name:  # It opened one of them by position.
            position = str(parts.get("layerId") or 0)
            listed = (text.split("!!::!!") for text in layer.dataProvider().subLayers())
            name = next((entry[1] for entry in listed if entry[0] == position), None)
        return not name or name.casefold() == self.name.casefold()

    def check_reachable(self) -> None:
        if self.provider == "ogr":
            if Path(self.file).suffix.lower() != ".gpkg":
                raise UserError(tr("Only a GeoPackage can take a layer in this way. Use .gpkg."))
            self._check_package()
            return
        try:
            self._connection().tables(self.uri.schema())
        except QgsProviderConnectionException as error:
            raise self._unreachable(error) from error

    def draft(self, table: Table) -> DatabaseTable:
        """Write the contents under a name of their own, and read them back."""
        draft = replace(self, name=f"floewise_{uuid.uuid4().hex[:12]}")
        target, options = draft.source, dict[str, object]()
        if self.provider == "ogr":
            target, options = self.file, {"layerName": draft.name, "driverName": "GPKG"}
            options |= {"update": True} if os.path.isfile(self.file) else {}
        try:
            exporter = QgsVectorLayerExporter(
                target, self.provider, table.fields, table.wkb_type, table.crs, False, options
            )
            # An exporter that has failed to open takes QGIS down if it is given features.
            is_written = not exporter.errorMessage() and exporter.addFeatures(table.features)
            is_written = is_written and exporter.flushBuffer()
            reason = exporter.errorMessage()
            del exporter
            if not is_written:
                raise unwritable(self.name, reason)
            table.check_is_in(QgsVectorLayer(draft.source, "", self.provider), self.name)
        except UserError:
            draft.discard()
            raise
        return draft

    def replace_with(self, draft: DatabaseTable) -> None:
        connection, schema = self._connection(), self.uri.schema()
        try:
            for old in connection.tables(schema):
                is_same = old.tableName() == self.name
                if is_same or (self.file and old.tableName().casefold() == self.name.casefold()):
                    connection.dropVectorTable(schema, old.tableName())
                    break
            connection.renameVectorTable(schema, draft.name, self.name)
        except QgsProviderConnectionException as error:
            raise UserError(
                tr(
                    "The table {name} could not be replaced ({reason}). The result is in the "
                    "table {draft}.",
                    name=self.name,
                    reason=error,
                    draft=draft.name,
                )
            ) from error

    def discard(self) -> None:
        with suppress(QgsProviderConnectionException, QgsException):  # It may never have been made.
            self._connection().dropVectorTable(self.uri.schema(), self.name)

    def _check_package(self) -> None:
        file = Path(self.file)
        check_writable(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        if not file.exists():
            return
        try:
            package = gdal.OpenEx(self.file, gdal.OF_UPDATE, ["GPKG"])
            rows = package.ExecuteSQL("SELECT table_name, data_type FROM gpkg_contents")
            kinds = {row[0].casefold(): row[1] for row in rows}
            package.ReleaseResultSet(rows)
        except (RuntimeError, AttributeError) as error:
            raise self._unreachable(error) from error
        if kinds.get(self.name.casefold(), "features") not in ("features", "attributes"):
            raise UserError(tr("The table {name} holds a raster. Choose another.", name=self.name))

    def _unreachable(self, error: Exception) -> UserError:
        return UserError(
            tr(
                "The database for {name} cannot be opened ({reason}). Check its connection.",
                name=self.name,
                reason=str(error).splitlines()[-1],
            )
        )

    def _connection(self) -> QgsAbstractDatabaseProviderConnection:
        metadata = QgsProviderRegistry.instance().providerMetadata(self.provider)
        return metadata.createConnection(self.file if self.provider == "ogr" else self.source, {})
