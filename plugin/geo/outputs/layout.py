"""A chart on paper: a QGIS print layout, in a project of its own."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemMapGrid,
    QgsLayoutItemPage,
    QgsLayoutItemScaleBar,
    QgsLegendStyle,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
    QgsRectangle,
    QgsTextFormat,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QColor, QFont

from ...core.i18n import tr
from .issue import Issue, time_text
from .sigrid_files import DEGREES

# Places are in millimetres, on a landscape A3 page.
_MAP = QRectF(14, 12, 322, 273)
_PANEL_LEFT, _PANEL_WIDTH = 345, 67
_MOST_SOURCES = 16
_GRATICULE_STEPS = (0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 30)  # degrees
_FONT = "DejaVu Sans"


def chart_layout(
    project: QgsProject,
    issue: Issue,
    layers: Sequence[QgsMapLayer],
    keyed: Sequence[QgsVectorLayer],
    extent: QgsRectangle,
) -> QgsPrintLayout:
    """`layers` run from the top down, and the `keyed` ones are in the legend."""
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize("A3", QgsLayoutItemPage.Orientation.Landscape)
    layout.setName(tr("Ice chart"))
    project.layoutManager().addLayout(layout)
    view = QgsLayoutItemMap(layout)
    _place(layout, view, _MAP)
    view.setCrs(project.crs())
    view.setLayers(list(layers))
    view.zoomToExtent(extent)
    view.setFrameEnabled(True)
    _add_graticule(view, project)

    heading = tr(
        "{organisation}\nIce chart of {region}",
        organisation=issue.organisation,
        region=issue.region,
    )
    _add_text(layout, tr("DRAFT: not for navigation"), 10, 8, 11, "#c00000", bold=True)
    _add_text(layout, heading, 19, 22, 11, bold=True)
    _add_text(layout, tr("Valid {time}", time=issue.valid_text), 42, 6, 10)
    _add_legend(layout, view, keyed)
    key = tr(
        "An egg's rows give the total tenths, the partial tenths, the stages and the forms. "
        "X is unknown, and a stage in brackets is a trace. White areas are not charted."
    )
    _add_text(layout, key, 160, 22, 7)
    sources = [f"{name} ({time_text(time)})" for name, time in issue.sources.items()]
    sources[_MOST_SOURCES:] = ["…"] * (len(sources) > _MOST_SOURCES)
    _add_text(layout, "\n".join([tr("Sources"), *sources]), 184, 86, 7)

    bar = QgsLayoutItemScaleBar(layout)
    bar.setLinkedMap(view)
    bar.setStyle("Line Ticks Up")
    bar.setTextFormat(_text_format(7))
    bar.applyDefaultSize(QgsUnitTypes.DistanceUnit.DistanceNauticalMiles)
    bar.setUnitLabel("NM")
    bar.setHeight(1.5)
    _place(layout, bar, QRectF(_PANEL_LEFT, 274, _PANEL_WIDTH, 10))
    return layout


def _place(layout: QgsPrintLayout, item: QgsLayoutItem, where: QRectF) -> None:
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(where)


def _text_format(size: float, colour: str = "black", *, bold: bool = False) -> QgsTextFormat:
    style, font = QgsTextFormat(), QFont(_FONT)
    font.setBold(bold)
    style.setFont(font)
    style.setSize(size)
    style.setColor(QColor(colour))
    return style


def _add_text(
    layout: QgsPrintLayout,
    text: str,
    top: float,
    height: float,
    size: float,
    colour: str = "black",
    *,
    bold: bool = False,
) -> None:
    label = QgsLayoutItemLabel(layout)
    # A label evaluates [% %] and fills in $CURRENT_DATE, so both are broken by an unseen joiner.
    label.setText(text.replace("[%", "[\u2060%").replace("$", "$\u2060"))
    style = _text_format(size, colour, bold=bold)
    if Qgis.QGIS_VERSION_INT >= 32400:
        label.setTextFormat(style)
    else:
        label.setFont(style.toQFont())
        label.setFontColor(style.color())
    _place(layout, label, QRectF(_PANEL_LEFT, top, _PANEL_WIDTH, height))


def _add_legend(
    layout: QgsPrintLayout, view: QgsLayoutItemMap, keyed: Sequence[QgsVectorLayer]
) -> None:
    legend = QgsLayoutItemLegend(layout)
    legend.setLinkedMap(view)
    legend.setAutoUpdateModel(False)
    legend.setLegendFilterByMapEnabled(True)
    root = legend.model().rootGroup()
    root.removeAllChildren()
    for layer in keyed:
        root.addLayer(layer)
    for part in (QgsLegendStyle.Style.Subgroup, QgsLegendStyle.Style.SymbolLabel):
        if Qgis.QGIS_VERSION_INT >= 33000:
            legend.rstyle(part).setTextFormat(_text_format(7.5))
        else:
            legend.setStyleFont(part, _text_format(7.5).toQFont())
    legend.setSymbolHeight(3)
    legend.rstyle(QgsLegendStyle.Style.Symbol).setMargin(QgsLegendStyle.Side.Top, 1.2)
    _place(layout, legend, QRectF(_PANEL_LEFT - 2, 52, _PANEL_WIDTH, 104))


def _add_graticule(view: QgsLayoutItemMap, project: QgsProject) -> None:
    degrees, grid = QgsCoordinateReferenceSystem(DEGREES), view.grid()
    box = QgsCoordinateTransform(view.crs(), degrees, project).transformBoundingBox(view.extent())
    across, down = (
        next((step for step in _GRATICULE_STEPS if span / step < 8), _GRATICULE_STEPS[-1])
        for span in (box.width(), box.height())
    )
    grid.setEnabled(True)
    grid.setCrs(degrees)
    grid.setIntervalX(across)
    grid.setIntervalY(down)
    grid.setGridLineColor(QColor("#707070"))
    grid.setGridLineWidth(0.1)
    grid.setAnnotationEnabled(True)
    grid.setAnnotationTextFormat(_text_format(6))
    grid.setAnnotationFormat(QgsLayoutItemMapGrid.AnnotationFormat.DecimalWithSuffix)
    grid.setAnnotationPrecision(0 if min(across, down) >= 1 else 2)
    sides, along = (
        QgsLayoutItemMapGrid.BorderSide,
        QgsLayoutItemMapGrid.AnnotationDirection.Vertical,
    )
    for side in (sides.Left, sides.Right):
        grid.setAnnotationDirection(along, side)
    shown = QgsLayoutItemMapGrid.DisplayMode
    for side in (sides.Left, sides.Right, sides.Top, sides.Bottom):
        is_upright = side in (sides.Left, sides.Right)
        grid.setAnnotationDisplay(shown.LatitudeOnly if is_upright else shown.LongitudeOnly, side)
