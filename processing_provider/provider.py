"""Floewise in the Processing Toolbox."""

from __future__ import annotations

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..plugin.core.paths import ICON, RESOURCES
from .algorithm import Algorithm
from .algorithms.accuracy import Accuracy
from .algorithms.bags_from_folder import BagsFromFolder
from .algorithms.classify import Classify
from .algorithms.classify_scenes import ClassifyScenes
from .algorithms.correct_map import CorrectMap
from .algorithms.cross_validate import CrossValidate
from .algorithms.draft_chart import DraftChart
from .algorithms.example_scene import ExampleScene
from .algorithms.extract_bags import ExtractBags
from .algorithms.map_from_chart import MapFromChart
from .algorithms.map_from_labels import MapFromLabels
from .algorithms.prepare_scene import PrepareScene
from .algorithms.publish_chart import PublishChart
from .algorithms.setup_engine import SetUpEngine
from .algorithms.simulate_labelling import SimulateLabelling
from .algorithms.suggest_pixels import SuggestPixels
from .algorithms.train import Train
from .algorithms.update_chart import UpdateChart

ALGORITHMS: tuple[type[Algorithm], ...] = (
    Accuracy,
    BagsFromFolder,
    Classify,
    ClassifyScenes,
    CorrectMap,
    CrossValidate,
    DraftChart,
    ExampleScene,
    ExtractBags,
    MapFromChart,
    MapFromLabels,
    PrepareScene,
    PublishChart,
    SetUpEngine,
    SimulateLabelling,
    SuggestPixels,
    Train,
    UpdateChart,
)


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

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """QGIS 4 asks this instead."""
        return [("GTiff", ending) for ending in self.supportedOutputRasterLayerExtensions()]

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
        # A chain finds its steps through the registry, so chains come with the refresh.
        if QgsApplication.processingRegistry().providerById(self.id()):
            for file in sorted(RESOURCES.glob("*.model3")):
                chain = QgsProcessingModelAlgorithm()
                chain.fromFile(str(file))
                self.addAlgorithm(chain)
