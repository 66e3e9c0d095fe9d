"""Floewise in the Processing Toolbox."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..plugin.core.paths import ICON
from .classify import Classify
from .example_scene import ExampleScene
from .extract_bags import ExtractBags
from .map_from_chart import MapFromChart
from .prepare_scene import PrepareScene
from .setup_engine import SetUpEngine
from .map_from_labels import MapFromLabels
from .simulate_labelling import SimulateLabelling
from .suggest_pixels import SuggestPixels
from .train import Train

ALGORITHMS = (MapFromChart, ExtractBags, Train, Classify, SuggestPixels, MapFromLabels, SimulateLabelling, PrepareScene, ExampleScene, SetUpEngine)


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
