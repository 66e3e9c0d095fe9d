"""One run of an algorithm: the parts that it works with, and how long they live."""

from __future__ import annotations

from contextlib import ExitStack

from qgis.core import QgsProcessingFeedback

from ..plugin.bridge.engine import Engine
from ..plugin.bridge.settings import find_interpreter
from ..plugin.core.staging import Staging
from ..plugin.geo.vector.open_layers import OpenLayers
from ..plugin.workflows.progress import Progress
from .inputs import Inputs
from .outputs import Outputs
from .values import Values


class Run:
    """Whatever is put on `ending` is closed when the run ends, and then the outputs appear."""

    def __init__(self, values: Values, feedback: QgsProcessingFeedback, ending: ExitStack) -> None:
        self.values, self.ending = values, ending
        self.progress = Progress(feedback)
        self.staging = ending.enter_context(Staging(holders=OpenLayers(values.context.project())))
        self.inputs = Inputs(values, self.staging, ending, self.progress)
        self.outputs = Outputs(values, self.staging, ending, self.inputs.layers)

    def start_engine(self) -> Engine:
        """Call it early, once the outputs are claimed: it loads PyTorch while QGIS reads on."""
        return self.ending.enter_context(Engine(find_interpreter(), self.staging.folders))
