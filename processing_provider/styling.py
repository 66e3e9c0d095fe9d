"""Styling an output when QGIS loads it."""

from __future__ import annotations

from collections import deque

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingLayerPostProcessorInterface

from ..plugin.geo.vector.styles import Style


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style

    def postProcessLayer(self, layer: QgsMapLayer, *_: object) -> None:
        self._style(layer)


_stylers: deque[_Styler] = deque(maxlen=1000)  # QGIS keeps no Python reference to them.


def style_when_loaded(context: QgsProcessingContext, destination: str, style: Style) -> None:
    if context.willLoadLayerOnCompletion(destination):
        _stylers.append(_Styler(style))
        context.layerToLoadOnCompletionDetails(destination).setPostProcessor(_stylers[-1])
