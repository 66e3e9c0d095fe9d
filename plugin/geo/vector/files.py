"""The files behind layers."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsMapLayer,
    QgsProcessingUtils,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl


def file_of_layer(layer: QgsMapLayer) -> str:
    """Empty for a layer that is not in a file."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return parts.get("path") or ""


def layers_behind(layer: QgsMapLayer) -> Iterator[QgsMapLayer]:
    """Yield a layer and, if it is a virtual one, those that its query reads."""
    yield layer
    if layer.providerType() == "virtual":
        query = QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(layer.source().encode()))
        project, named = QgsProject.instance(), query.sourceLayers()
        ids = [own.reference() for own in named] + [own.layerId() for own in layer.dependencies()]
        embedded = [
            QgsVectorLayer(own.source(), "", own.provider()) for own in named if own.source()
        ]
        for source in [*map(project.mapLayer, ids), *embedded]:
            if source is not None:
                yield from layers_behind(source)


def files_behind(source: str) -> set[str]:
    """Every file that GDAL reads for a source: itself, its archive, a VRT's sources and theirs."""
    found: set[str] = set()
    waiting = [source]
    while waiting:
        path = waiting.pop()
        if path and path not in found:
            found.add(path)
            kinds = gdal.OF_RASTER | gdal.OF_VECTOR * path.lower().endswith(".vrt")
            with suppress(RuntimeError):  # It is a sidecar, or has no parts that GDAL lists.
                dataset = gdal.OpenEx(path, kinds)
                waiting += (dataset.GetFileList() or []) if dataset else []
    return set(map(_on_disk, found))


def _on_disk(path: str) -> str:
    """The archive, for a file that is inside one."""
    inside = Path(re.sub(r"^(/vsi(zip|tar|gzip|7z|rar)/)+|[{}]", "", path))
    if not path.startswith("/vsi"):
        return path
    return str(next((outer for outer in (inside, *inside.parents) if os.path.isfile(outer)), path))


def is_temporary(path: str) -> bool:
    folder = os.path.realpath(QgsProcessingUtils.tempFolder())
    return os.path.realpath(path).startswith(folder + os.sep)
