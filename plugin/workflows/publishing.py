"""From a chart to what an ice service hands out: SIGRID-3 files, a PDF, and the edge as text."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsGeometry,
    QgsLayoutExporter,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtXml import QDomElement

from ..core.enums import Colouring
from ..core.i18n import tr
from ..core.staging import Staging
from ..geo.charts.chart_styles import LAND, style_chart
from ..geo.charts.whole_chart import WholeChart
from ..geo.main_thread import in_main_thread
from ..geo.outputs.ice_edge import USUAL_PERCENT, edge_lines, edge_table, short_edge
from ..geo.outputs.issue import Issue
from ..geo.outputs.layout import chart_layout
from ..geo.outputs.sigrid_files import DEGREES, sigrid_table, write_metadata
from ..geo.raster.control_points import suitable_wkt
from ..geo.raster.writer import unwritable
from ..geo.samples.bag_layer import path_for_layer
from ..geo.vector.coastline import world_map
from ..geo.vector.styles import fill, style_backscatter, style_ice_edge
from ..geo.vector.writer import write_table

SHAPES, METADATA, PDF, EDGE, TEXT, PROJECT = (
    ".shp",
    ".xml",
    ".pdf",
    "_edge.gpkg",
    "_edge.txt",
    ".qgz",
)


@dataclass(frozen=True)
class Look:
    colouring: Colouring
    backdrop: str = ""  # a scene's source


class Publication:
    """Its files are claimed at once, and are named alike but for their endings."""

    def __init__(
        self,
        chart: WholeChart,
        issue: Issue,
        folder: Path,
        staging: Staging,
        context: QgsCoordinateTransformContext,
    ) -> None:
        stem, self._issue, self._context = issue.unused_stem(folder), issue, context
        endings = SHAPES, METADATA, PDF, EDGE, TEXT, PROJECT
        self.files = {ending: str(folder / f"{stem}{ending}") for ending in endings}
        self._staged = {ending: staging.stage(file) for ending, file in self.files.items()}
        self._in_degrees = chart.placed(QgsCoordinateReferenceSystem(DEGREES), context)
        self.crs = chart.crs
        if self.crs.isGeographic():
            middles = [each.geometry.pointOnSurface().asPoint() for each in self._in_degrees]
            wkt = suitable_wkt(*np.radians([(point.x(), point.y()) for point in middles]).T)
            self.crs = QgsCoordinateReferenceSystem.fromWkt(wkt)
        self._polygons = chart.placed(self.crs, context)

    def write(self, own_edge: list[QgsGeometry] | None, look: Look) -> None:
        """`own_edge` is in its `crs`. Without one, the edge is the chart's own."""
        write_table(self._staged[SHAPES], sigrid_table(self._in_degrees))
        write_metadata(self._staged[METADATA], self._issue, self._in_degrees)
        lines = edge_lines(self._polygons, USUAL_PERCENT) if own_edge is None else own_edge
        write_table(self._staged[EDGE], edge_table(lines, USUAL_PERCENT, self.crs))
        text = self._edge_text(short_edge(self._polygons, own_edge or []))
        Path(self._staged[TEXT]).write_text(text, encoding="utf-8")
        in_main_thread(lambda: self._print(look))

    def _edge_text(self, lines: list[QgsGeometry]) -> str:
        issue, degrees = self._issue, QgsCoordinateReferenceSystem(DEGREES)
        rows = [
            tr("DRAFT: not for navigation"),
            tr(
                "{organisation}: ice edge of {region}",
                organisation=issue.organisation,
                region=issue.region,
            ),
            tr("Valid {time}", time=issue.valid_text),
            tr("The lines lie just outside all ice of a tenth or more. Open water may hold less.")
            if lines
            else tr("The chart has no border between ice and water."),
        ]
        for number, line in enumerate(lines, 1):
            line.transform(QgsCoordinateTransform(self.crs, degrees, self._context))
            points = (f"{_angle(p.y(), 'NS', 2)} {_angle(p.x(), 'EW', 3)}" for p in line.vertices())
            rows += ["", tr("Line {number}", number=number), *points]
        return "\n".join(rows) + "\n"

    def _print(self, look: Look) -> None:
        project = QgsProject()
        project.setCrs(self.crs)
        project.setEllipsoid("EPSG:7030")
        project.setTransformContext(self._context)
        edge, chart = (
            QgsVectorLayer(self._staged[EDGE], tr("Ice edge")),
            QgsVectorLayer(self._staged[SHAPES], tr("Ice chart")),
        )
        land = world_map()
        style_ice_edge(edge)
        style_chart(chart, look.colouring)
        land.setRenderer(QgsSingleSymbolRenderer(fill(LAND)))
        layers: list[QgsMapLayer] = [edge, chart, land]
        if look.backdrop:
            layers.insert(2, QgsRasterLayer(look.backdrop, tr("Scene")))
            style_backscatter(layers[2], composite=False)
        else:
            chart.setOpacity(1)
        project.addMapLayers(layers, False)
        for layer in layers:
            project.layerTreeRoot().addLayer(layer)
        sea = [each.geometry for each in self._polygons if not each.is_land] or [
            self._polygons[0].geometry
        ]
        extent = QgsGeometry.collectGeometry(sea).boundingBox()
        extent.scale(1.06)
        project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(extent, self.crs))
        try:
            exporter = QgsLayoutExporter(
                chart_layout(project, self._issue, layers, [chart, edge], extent)
            )
            settings = QgsLayoutExporter.PdfExportSettings()
            settings.dpi = 200
            if (
                exporter.exportToPdf(self._staged[PDF], settings)
                != QgsLayoutExporter.ExportResult.Success
            ):
                raise unwritable(self.files[PDF], tr("the layout could not be printed"))
            self._save(project, {edge.id(): self.files[EDGE], chart.id(): self.files[SHAPES]})
        finally:
            for layer in (edge, chart):
                layer.reload()  # This closes the connections that QGIS pools.
            project.clear()

    def _save(self, project: QgsProject, finals: dict[str, str]) -> None:
        """The project must name each file where it will be, and not where it is being written."""

        def relocate(layer: QgsMapLayer, element: QDomElement, _: object) -> None:
            source = finals.get(layer.id(), layer.source())
            if "|" not in source:
                source = path_for_layer(source, self.files[PROJECT])
                source = source if os.path.isabs(source) or ":" in source else f"./{source}"
                element.firstChildElement("datasource").firstChild().setNodeValue(source)

        project.writeMapLayer.connect(relocate)
        if not project.write(self._staged[PROJECT]):
            raise unwritable(self.files[PROJECT], project.error())


def _angle(degrees: float, sides: str, digits: int) -> str:
    """Write whole degrees, and minutes to a tenth."""
    whole, tenths = divmod(round(600 * abs(degrees)), 600)
    return f"{whole:0{digits}}°{tenths / 10:04.1f}'{sides[degrees < 0]}"
