"""Attribute tables, alike in every QGIS from 3.22 on."""

from __future__ import annotations

from typing import Any

from qgis.core import NULL, Qgis, QgsFeature, QgsField, QgsFields, QgsGeometry, QgsMapLayer, QgsProviderRegistry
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


def row_of(feature: QgsFeature) -> dict[str, Any]:
    """Attributes by upper-case field name, with None for NULL."""
    return {
        name.upper(): None if value is None or value == NULL else value
        for name, value in zip(feature.fields().names(), feature.attributes())
    }


def feature_of(fields: QgsFields, geometry: QgsGeometry, attributes: list[Any]) -> QgsFeature:
    feature = QgsFeature(fields)
    feature.setGeometry(geometry)
    feature.setAttributes(attributes)
    return feature
