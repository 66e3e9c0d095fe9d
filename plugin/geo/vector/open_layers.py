"""Replacing files that the project has open, which Windows does not allow."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qgis.core import QgsDataProvider, QgsMapLayer, QgsMapLayerStyle, QgsProject

from ...core.errors import UserError
from ...core.i18n import tr
from ..main_thread import in_main_thread
from .files import file_of_layer


class OpenLayers:
    """The project's layers, as holders of files. It may be used from any thread."""

    def __init__(self, project: QgsProject | None) -> None:
        self._project = project

    def check(self, file: Path) -> None:
        """Fail now if `file` could not be replaced when the work is done."""
        layers = self._layers_of(file)
        if any(layer.isEditable() for layer in layers):
            raise UserError(
                tr("{path} is being edited. Stop editing it, or choose another name.", path=file)
            )
        if file.exists() and not layers:
            file.rename(file)  # Windows refuses even this while another program has it open.

    @contextmanager
    def released(self, file: Path) -> Iterator[None]:
        """Close the layers of `file`, and afterwards open them on whatever it then holds."""
        self.check(file)
        if not self._layers_of(file):
            yield
            return
        closed: list[tuple[QgsMapLayer, str, QgsMapLayerStyle]] = []

        def close() -> None:
            for layer in self._layers_of(file):
                style = QgsMapLayerStyle()
                style.readFromLayer(layer)
                closed.append((layer, layer.source(), style))
                layer.reload()  # This closes the connections that QGIS pools.
                _point(layer, "")

        def reopen() -> None:
            for layer, source, style in closed:
                _point(layer, source)
                style.writeToLayer(layer)
                layer.loadDefaultStyle()  # The new file may have other classes.
                layer.triggerRepaint()

        in_main_thread(close)
        try:
            yield
        finally:
            in_main_thread(reopen)

    def _layers_of(self, file: Path) -> list[QgsMapLayer]:
        layers = self._project.mapLayers().values() if self._project and file.exists() else ()
        named = ((layer, file_of_layer(layer)) for layer in layers)
        return [layer for layer, own in named if os.path.isfile(own) and file.samefile(own)]


def _point(layer: QgsMapLayer, source: str) -> None:
    layer.setDataSource(
        source, layer.name(), layer.providerType(), QgsDataProvider.ProviderOptions()
    )
