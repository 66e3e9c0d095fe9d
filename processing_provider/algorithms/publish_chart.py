"""floewise:publishchart"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingOutputFile,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ...plugin.core.enums import Colouring
from ...plugin.core.errors import UserError
from ...plugin.core.i18n import tr
from ...plugin.core.names import colouring_names
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from datetime import datetime

    from ..run import Run


class PublishChart(Algorithm):
    ID = "publishchart"
    GROUP = Group.PRODUCTS

    def displayName(self) -> str:
        return tr("Publish a chart as a draft")

    def help(self) -> list[str]:
        return [
            tr(
                "Writes a chart as a SIGRID-3 file set, as a PDF, and as a short list of the ice "
                "edge's latitudes and longitudes. All are marked as drafts."
            ),
            tr("To edit the PDF's layout, open the QGIS project that is saved beside it."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        def text(name: str, title: str) -> parameters.Parameter:
            return QgsProcessingParameterString(name, title, optional=True)

        return [
            parameters.chart(),
            text(keys.ORGANISATION, tr("Organisation")),
            text(keys.REGION, tr("Region")),
            parameters.explained(
                text(keys.VALID_TIME, tr("Valid time in UTC, such as 2018-01-24 19:50")),
                tr("Left empty, it is the newest time in the chart."),
            ),
            parameters.choice(keys.COLOURS, tr("Colour by"), colouring_names()),
            QgsProcessingParameterRasterLayer(
                keys.RASTER, tr("Scene to show beneath"), optional=True
            ),
            parameters.advanced(
                QgsProcessingParameterFeatureSource(
                    keys.ICE_EDGE,
                    tr("Ice edge, if not the chart's own"),
                    [parameters.LINES],
                    optional=True,
                )
            ),
            parameters.advanced(text(keys.CONTACT, tr("Email address for the metadata"))),
            parameters.share_unit(),
            QgsProcessingParameterFolderDestination(keys.OUTPUT, tr("Folder")),
        ]

    def initAlgorithm(self, _: dict[str, Any] | None = None) -> None:
        super().initAlgorithm()
        titles = {keys.SIGRID: "SIGRID-3", keys.PDF: "PDF", keys.EDGE_TEXT: tr("Ice edge")}
        for name, title in (titles | {keys.PROJECT: tr("Project with the layout")}).items():
            self.addOutput(QgsProcessingOutputFile(name, title))

    def work(self, run: Run) -> None:
        from ...plugin.geo.outputs.issue import Issue, sources_of
        from ...plugin.geo.vector.sources import lines_of
        from ...plugin.workflows import publishing

        run.progress.step(tr("Reading the chart"), 0.2)
        chart, values, context = run.inputs.whole_chart(), run.values, run.inputs.transforms
        issue = Issue(
            organisation=values.text(keys.ORGANISATION).strip() or "Floewise",
            region=values.text(keys.REGION).strip() or tr("unnamed region"),
            valid=_valid_time(values.text(keys.VALID_TIME).strip(), chart.time),
            contact=values.text(keys.CONTACT).strip(),
            sources=sources_of(chart.polygons),
        )
        folder = run.outputs.folder(keys.OUTPUT)
        publication = publishing.Publication(chart, issue, folder, run.staging, context)
        edge = None
        if values.has(keys.ICE_EDGE):
            edge = lines_of(values.source(keys.ICE_EDGE), publication.crs, context)
        backdrop = values.raster_layer(keys.RASTER).source() if values.has(keys.RASTER) else ""

        run.progress.step(tr("Writing the chart"), 1)
        publication.write(edge, publishing.Look(values.choice(keys.COLOURS, Colouring), backdrop))
        endings = {keys.SIGRID: publishing.SHAPES, keys.PDF: publishing.PDF}
        endings |= {keys.EDGE_TEXT: publishing.TEXT, keys.PROJECT: publishing.PROJECT}
        run.outputs.results |= {name: publication.files[end] for name, end in endings.items()}
        run.progress.info(tr("The PDF is {path}.", path=publication.files[publishing.PDF]))


def _valid_time(given: str, charted: datetime | None) -> datetime:
    from ...plugin.geo.raster.dates import typed_time

    time = typed_time(given) if given else charted
    if time is None:
        raise UserError(tr("Give the chart's valid time in UTC, such as 2018-01-24 19:50."))
    return time
