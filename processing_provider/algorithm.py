"""What all of Floewise's algorithms share."""

from __future__ import annotations

import traceback
from contextlib import ExitStack
from enum import Enum
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon

from ..plugin.bridge.announcer import announcer
from ..plugin.core.errors import UserError, message_for
from ..plugin.core.i18n import tr
from ..plugin.core.paths import ICON
from . import keys

if TYPE_CHECKING:
    from .run import Run


class Group(Enum):
    CHARTS = "charts"
    LABELS = "labels"
    PRODUCTS = "products"
    PREPARATION = "preparation"


class Algorithm(QgsProcessingAlgorithm):
    """A subclass names itself, lists its parameters and does its work."""

    ID: str  # It is public, as `floewise:<ID>`.
    GROUP: Group

    def parameters(self) -> list[QgsProcessingParameterDefinition]:
        raise NotImplementedError

    def help(self) -> list[str]:
        """Paragraphs of plain text."""
        raise NotImplementedError

    def work(self, run: Run) -> None:
        raise NotImplementedError

    def name(self) -> str:
        return self.ID

    def groupId(self) -> str:
        return self.GROUP.value

    def group(self) -> str:
        return {
            Group.CHARTS: tr("Map from ice charts"),
            Group.LABELS: tr("Map from labels"),
            Group.PRODUCTS: tr("Check and deliver"),
            Group.PREPARATION: tr("Prepare"),
        }[self.GROUP]

    def createInstance(self) -> Algorithm:
        return type(self)()

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def shortHelpString(self) -> str:
        return "\n".join(escape(paragraph, quote=False) for paragraph in self.help())

    def initAlgorithm(self, _: dict[str, Any] | None = None) -> None:
        for parameter in self.parameters():
            self.addParameter(parameter)

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        try:
            given = dict(self.resolved(parameters))
            if isinstance(given.get(keys.MASK), QgsProcessingFeatureSourceDefinition):
                del given[keys.MASK]  # A mask may be a selection, though QGIS knows it as a layer.
            return super().checkParameterValues(given, context)
        except UserError as error:
            return False, str(error)

    def resolved(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """With downloads that QGIS would refuse replaced by the file in them that it takes."""
        from ..plugin.geo.charts.downloads import chart_source

        chart, definition = parameters.get(keys.CHART), self.parameterDefinition(keys.CHART)
        if not isinstance(chart, str) or definition is None or definition.isDestination():
            return parameters
        source = chart_source(chart)
        # As a layer, because QGIS 3.22 takes no path into an archive.
        return {
            **parameters,
            keys.CHART: chart if source == chart else QgsVectorLayer(source, Path(chart).name),
        }

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        try:
            return self._results(parameters, context, feedback or QgsProcessingFeedback())
        except Exception as error:
            message = message_for(error)
        # QGIS keeps the traceback for good, so it must hold no frame with open files in it.
        raise QgsProcessingException(message)

    def _results(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        from .run import Run
        from .values import Values

        with ExitStack() as ending:
            run = Run(Values(self, self.resolved(parameters), context), feedback, ending)
            try:
                self.work(run)
            except Exception as error:
                # The frames hold files open, and Windows would not let those be removed.
                traceback.clear_frames(error.__traceback__)
                raise
            run.outputs.name_layers()
        if keys.REPORT in run.outputs.results:
            announcer().reported.emit(run.outputs.results[keys.REPORT])
        return run.outputs.results
