"""The files behind layers."""

from __future__ import annotations

import os

from qgis.core import QgsMapLayer, QgsProcessingUtils, QgsProviderRegistry


def file_of_layer(layer: QgsMapLayer) -> str:
    """Empty for a layer that is not in a file."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return parts.get("path") or ""


def is_temporary(path: str) -> bool:
    folder = os.path.realpath(QgsProcessingUtils.tempFolder())
    return os.path.realpath(path).startswith(folder + os.sep)
