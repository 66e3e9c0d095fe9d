"""Floewise in the Processing Toolbox."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..plugin.core.paths import ICON
from .classify import Classify
from .example_scene import ExampleScene
from .extract_bags import ExtractBags
from .map_from_chart import MapFromChart
from .train import Train

ALGORITHMS = (MapFromChart, ExtractBags, Train, Classify, ExampleScene)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "floewise"

    def name(self) -> str:
        return "Floewise"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
