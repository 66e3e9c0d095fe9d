"""What all of Floewise's algorithms share."""

from __future__ import annotations

from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon

from ..plugin.core.paths import ICON
from ..plugin.core.text import Canceled, UserError, tr

if TYPE_CHECKING:
    from .run import Run


class Algorithm(QgsProcessingAlgorithm):
    """A subclass names itself, lists its parameters and does its work. Its id is its class name."""

    filed_under = ("", "")  # its group's id and title, which the provider sets

    def parameters(self) -> list[QgsProcessingParameterDefinition]:
        raise NotImplementedError

    def help(self) -> list[str]:
        """Paragraphs of plain text."""
        raise NotImplementedError

    def work(self, run: Run) -> None:
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__name__.lower()

    def groupId(self) -> str:
        return self.filed_under[0]

    def group(self) -> str:
        return self.filed_under[1]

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
            return super().checkParameterValues(self.resolved(parameters), context)
        except UserError as error:
            return False, str(error)

    def resolved(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """With downloads that QGIS would refuse replaced by the file in them that it takes."""
        from ..plugin.geo.downloads import chart_source

        chart, definition = parameters.get("CHART"), self.parameterDefinition("CHART")
        if not isinstance(chart, str) or definition is None or definition.isDestination():
            return parameters
        source = chart_source(chart)
        # As a layer, because QGIS 3.22 takes no path into an archive.
        return {
            **parameters,
            "CHART": chart if source == chart else QgsVectorLayer(source, Path(chart).name),
        }

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        from ..plugin.core.staging import explain
        from .run import Run

        try:
            parameters = self.resolved(parameters)
            with Run(self, parameters, context, feedback or QgsProcessingFeedback()) as run:
                self.work(run)
            return run.results
        except Canceled:
            message = tr("Canceled. Nothing was written.")
        except UserError as error:
            message = str(error)
        except OSError as error:
            message = explain(error)
        raise QgsProcessingException(message)  # outside the handler, so that it shows no traceback
