"""Attribute tables, alike in every QGIS from 3.22 on."""

from __future__ import annotations

import math
from typing import Any

from qgis.core import (
    NULL,
    Qgis,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
)
from qgis.PyQt.QtCore import QMetaType, QVariant

_TYPES = {int: ("LongLong", "LongLong"), float: ("Double", "Double"), str: ("QString", "String")}


def fields_of(columns: dict[str, type]) -> QgsFields:
    fields = QgsFields()
    for name, kind in columns.items():
        newer, older = _TYPES[kind]
        if Qgis.QGIS_VERSION_INT >= 33800:
            fields.append(QgsField(name, getattr(QMetaType.Type, newer)))
        else:
            fields.append(QgsField(name, getattr(QVariant, older)))
    return fields


def extended(own: QgsFields, columns: dict[str, type]) -> QgsFields:
    """A layer's own fields, renamed where they would clash, and then `columns`."""
    reserved = {"fid", "geom", *columns}  # a GeoPackage keeps the first two for itself
    fields, taken = QgsFields(), reserved | {name.lower() for name in own.names()}
    for original in own:
        copy = QgsField(original)
        if copy.name().lower() in reserved:
            while copy.name().lower() in taken:
                copy.setName("c_" + copy.name())
            taken.add(copy.name().lower())
        fields.append(copy)
    fields.extend(fields_of(columns))
    return fields


def row_of(feature: QgsFeature) -> dict[str, Any]:
    """Attributes by upper-case field name, with None for NULL."""
    return {
        _plain(name).upper(): _plain(value)
        for name, value in zip(feature.fields().names(), feature.attributes())
    }


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value[1:] if value[:1] == "'" and guarded(value[1:]) == value else value
    return None if value is None or value == NULL else value


def guarded(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. `row_of` takes the guard off again."""
    is_formula = text.lstrip(" ")[:1] in tuple("=+-@\t\r") and not math.isfinite(number_in(text))
    return "'" + text if is_formula else text


def number_in(value: object) -> float:
    """An attribute as a number, even as text with a decimal comma or a percent sign; else NaN."""
    try:
        return float(str(value).strip().rstrip("%").replace(",", "."))
    except ValueError:
        return math.nan


def feature_of(fields: QgsFields, geometry: QgsGeometry, attributes: list[Any]) -> QgsFeature:
    feature = QgsFeature(fields)
    feature.setGeometry(geometry)
    feature.setAttributes(attributes)
    return feature
