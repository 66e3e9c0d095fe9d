"""What the algorithms that draw a chart share."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem

from ..plugin.geo.charts.chart_styles import style_chart
from ..plugin.geo.charts.sigrid import CodedPolygon, chart_table
from ..plugin.geo.outputs.drafting import Generalisation
from ..plugin.geo.outputs.ice_edge import edge_lines, edge_table
from ..plugin.geo.raster.grid import Grid
from ..plugin.geo.vector.styles import style_ice_edge
from . import keys
from .run import Run


def generalisation(run: Run, grid: Grid) -> Generalisation:
    return Generalisation.for_map(grid, *map(run.values.number, (keys.SCALE, keys.MIN_AREA)))


def write_chart(run: Run, polygons: list[CodedPolygon], crs: QgsCoordinateReferenceSystem) -> None:
    run.outputs.write_layer(keys.OUTPUT, chart_table(polygons, crs), style_chart)


def write_ice_edge(
    run: Run, polygons: list[CodedPolygon], crs: QgsCoordinateReferenceSystem
) -> None:
    if run.values.has(keys.ICE_EDGE):
        percent = run.values.integer(keys.EDGE)
        table = edge_table(edge_lines(polygons, percent), percent, crs)
        run.outputs.write_layer(keys.ICE_EDGE, table, style_ice_edge)
