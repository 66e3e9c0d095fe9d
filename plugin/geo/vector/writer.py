"""Writing a vector file whole, and making sure that it reads back."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from osgeo import gdal, ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsMemoryProviderUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtXml import QDomDocument

from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.staging import shares_projection
from ..raster.writer import unwritable
from .styles import Style, save_style
from .tables import feature_of, fields_of, guarded

_SHAPEFILE_TEXT_BYTES = 254
_WITHOUT_GEOMETRY = ("XLSX", "ODS")
_USUAL = ("GPKG", "ESRI Shapefile", "GeoJSON", "CSV")
_STYLES = "layer_styles"


@dataclass(frozen=True)
class Table:
    """The contents of a vector output."""

    fields: QgsFields
    shape: str  # a WKT type, such as Point, or NoGeometry
    crs: QgsCoordinateReferenceSystem
    features: Sequence[QgsFeature]

    @classmethod
    def of_rows(cls, columns: dict[str, type], rows: Iterable[Sequence[object]]) -> Table:
        """Make a table that has no geometry."""
        fields = fields_of(columns)
        features = [feature_of(fields, QgsGeometry(), list(row)) for row in rows]
        return cls(fields, "NoGeometry", QgsCoordinateReferenceSystem(), features)

    @property
    def wkb_type(self) -> QgsWkbTypes.Type:
        return QgsWkbTypes.parseType(self.shape)

    def check_is_in(self, layer: QgsVectorLayer, name: str) -> None:
        """Drivers lose what they cannot store, or cannot fit on the disk, without a word."""
        read = list(layer.getFeatures()) if layer.isValid() else None
        layer.reload()  # QGIS would keep the file open, and Windows could then not move it.
        if read is None or len(read) != len(self.features):
            raise unwritable(name, tr("it does not read back whole"))
        shapes = [sum(f.hasGeometry() for f in features) for features in (read, self.features)]
        stored = set(map(_stem, layer.fields().names()))
        filled = (n for k, n in enumerate(self.fields.names()) if any(f[k] for f in self.features))
        has_fields = set(map(_stem, filled)) <= stored
        has_crs = not (shapes[1] and self.crs.isValid()) or _lies_as(layer, self)
        if shapes[0] < shapes[1] or not (has_fields and has_crs):
            raise _unfit(name)


def _stem(field: str) -> str:
    """What is left of a field's name in every format."""
    return re.sub("[^a-z0-9]", "", field.lower())[:4]


def _lies_as(layer: QgsVectorLayer, table: Table) -> bool:
    """Some formats turn coordinates into degrees, and some claim degrees for any CRS they lack."""
    if not layer.crs().isValid():
        return False
    is_claimed = layer.crs().isGeographic() and not table.crs.isGeographic()
    return (
        not is_claimed
        or max(map(abs, (layer.extent().yMinimum(), layer.extent().yMaximum()))) <= 90
    )


def check_destination(path: str, *, is_spatial: bool) -> None:
    """Refuse what could not hold the output, or holds more than the output would replace."""
    driver, name = _driver(path), Path(path).name
    if not driver or name.endswith(".SHP"):  # GDAL would write that in lower case.
        raise UserError(tr("{name} is no kind of vector file. Use .gpkg.", name=name))
    if is_spatial and driver in _WITHOUT_GEOMETRY:
        raise _unfit(name)
    if is_spatial and shares_projection(Path(path)):
        raise UserError(
            tr("{name} would replace the .prj of a file beside it. Choose another name.", name=name)
        )
    layers = []
    if driver in ("GPKG", "SQLite") and Path(path).is_file():
        with suppress(RuntimeError):  # A damaged file has nothing to lose.
            old = gdal.OpenEx(path)
            layers = [old.GetLayer(n).GetName() for n in range(old.GetLayerCount())]
            layers += [tr("a raster")] * bool(old.RasterCount or old.GetSubDatasets())
    layers = [layer for layer in layers if layer != _STYLES]
    if len(layers) > 1 or layers == [tr("a raster")]:
        raise UserError(
            tr(
                "{name} holds {layers}, which would be lost. Choose another file, or choose Save "
                "to GeoPackage to add a layer to this one.",
                name=name,
                layers=listed(layers),
            )
        )


def write_table(
    path: str, table: Table, style: Style | None = None, *, embed_style: bool = False
) -> None:
    """In the format that the file's ending names. Only a GeoPackage can embed its style."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.fileEncoding = _driver(path), "UTF-8"
    written = table
    if options.driverName == "ESRI Shapefile":
        _check_fits_a_shapefile(table)
    elif options.driverName == "CSV":
        written = _with_text(table, guarded)
        if table.shape != "NoGeometry":
            options.layerOptions = ["GEOMETRY=AS_WKT", "CREATE_CSVT=YES"]
    elif options.driverName == "GeoJSON" and not table.crs.authid().startswith("EPSG:"):
        options.layerOptions = ["RFC7946=YES"] * table.crs.isValid()  # It can name no other CRS.
    context = QgsCoordinateTransformContext()
    writer = QgsVectorFileWriter.create(
        path, written.fields, table.wkb_type, table.crs, context, options
    )
    try:
        if writer.hasError() and options.driverName not in _USUAL:
            raise _unfit(path)
        if writer.hasError() or not (writer.addFeatures(written.features) and writer.flushBuffer()):
            raise unwritable(path, writer.errorMessage())
    finally:
        del writer
    if style and embed_style and options.driverName == "GPKG":
        _embed_style(path, table, style)
    elif style:
        save_style(_stand_in(table), path, style)
    table.check_is_in(QgsVectorLayer(path), path)


def _driver(path: str) -> str:
    return QgsVectorFileWriter.driverForExtension(Path(path).suffix)


def _with_text(table: Table, change: Callable[[str], str]) -> Table:
    fields = QgsFields()
    for field in map(QgsField, table.fields):
        field.setName(change(field.name()))
        fields.append(field)
    features = [
        feature_of(
            fields, f.geometry(), [change(v) if isinstance(v, str) else v for v in f.attributes()]
        )
        for f in table.features
    ]
    return Table(fields, table.shape, table.crs, features)


def _stand_in(table: Table) -> QgsVectorLayer:
    """An empty layer to style, which keeps no file open."""
    return QgsMemoryProviderUtils.createMemoryLayer("", table.fields, table.wkb_type, table.crs)


def _embed_style(path: str, table: Table, style: Style) -> None:
    """In the table where QGIS keeps styles. QGIS then asks which layer of the file to open."""
    styled, document = _stand_in(table), QDomDocument("qgis")
    style(styled)
    styled.exportNamedStyle(document)
    try:
        package = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_UPDATE)
        name, column = package.GetLayer(0).GetName(), package.GetLayer(0).GetGeometryColumn()
        row = {
            **dict.fromkeys(("f_table_catalog", "f_table_schema"), ""),
            "f_table_name": name,
            "f_geometry_column": column,
            "styleName": name,
            "styleQML": document.toString(),
            **dict.fromkeys(("styleSLD", "description", "owner", "ui", "update_time"), ""),
            "useAsDefault": 1,
        }
        styles = package.CreateLayer(_STYLES, geom_type=ogr.wkbNone, options=["FID=id"])
        for field, value in row.items():
            styles.CreateField(
                ogr.FieldDefn(field, ogr.OFTInteger if value == 1 else ogr.OFTString)
            )
        feature = ogr.Feature(styles.GetLayerDefn())
        for field, value in row.items():
            feature[field] = value
        styles.CreateFeature(feature)
        package.FlushCache()
    except (RuntimeError, AttributeError) as error:
        raise unwritable(path, error) from error


def _check_fits_a_shapefile(table: Table) -> None:
    for feature in table.features:
        for name, value in zip(table.fields.names(), feature.attributes()):
            if isinstance(value, str) and len(value.encode()) > _SHAPEFILE_TEXT_BYTES:
                raise UserError(
                    tr("A shapefile would cut the field {name} short. Save as .gpkg.", name=name)
                )


def _unfit(path: str) -> UserError:
    return UserError(
        tr(
            "{name} is of a kind that cannot keep this layer's shapes, fields and CRS. "
            "Save as .gpkg.",
            name=Path(path).name,
        )
    )
