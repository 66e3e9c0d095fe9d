"""Floewise in the Processing Toolbox."""

from __future__ import annotations

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..plugin.core.paths import ICON, RESOURCES
from ..plugin.core.text import tr
from .accuracy import Accuracy
from .algorithm import Algorithm
from .classify import Classify
from .cross_validate import CrossValidate
from .draft_chart import DraftChart
from .example_scene import ExampleScene
from .extract_bags import ExtractBags
from .map_from_chart import MapFromChart
from .map_from_labels import MapFromLabels
from .prepare_scene import PrepareScene
from .setup_engine import SetUpEngine
from .simulate_labelling import SimulateLabelling
from .suggest_pixels import SuggestPixels
from .train import Train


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
        for group, algorithms in _groups().items():
            for algorithm in algorithms:
                algorithm.filed_under = group
                self.addAlgorithm(algorithm())
        # A chain finds its steps through the registry, so chains come with the refresh.
        if QgsApplication.processingRegistry().providerById(self.id()):
            for file in sorted(RESOURCES.glob("*.model3")):
                chain = QgsProcessingModelAlgorithm()
                chain.fromFile(str(file))
                self.addAlgorithm(chain)


def _groups() -> dict[tuple[str, str], list[type[Algorithm]]]:
    return {
        ("charts", tr("Map from ice charts")): [MapFromChart, ExtractBags, Train, Classify],
        ("labels", tr("Map from labels")): [SuggestPixels, MapFromLabels, SimulateLabelling],
        ("products", tr("Check and deliver")): [Accuracy, CrossValidate, DraftChart],
        ("preparation", tr("Prepare")): [PrepareScene, ExampleScene, SetUpEngine],
    }
