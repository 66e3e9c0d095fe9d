"""The features of a draft chart, or of an analyst's chart compared with a map."""

from __future__ import annotations

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureSource,
    QgsGeometry,
)

from ...core.chips import Bounds
from ...core.reporting import Reporter
from ..charts.chart import Chart
from ..charts.sigrid import COLUMNS, sigrid_feature
from ..vector.sources import features_of
from ..vector.tables import extended, feature_of, fields_of
from ..vector.writer import Table
from .drafting import Draft
from .ice_map import IceMap

_COMPARISON: dict[str, type] = dict.fromkeys(
    ("chart_lo", "chart_hi", "mapped", "coverage", "difference"), float
)


def coded(polygons: list[QgsGeometry], ice_map: IceMap, reporter: Reporter) -> Table:
    """Code each polygon by what the map holds in it."""
    fields, counts = fields_of(COLUMNS), ice_map.counts_by_polygon(polygons, reporter)
    features = [sigrid_feature(fields, *pair) for pair in zip(polygons, counts)]
    return Table(fields, "MultiPolygon", ice_map.raster.grid.crs, features)


def ice_edge(draft: Draft, percent: int, crs: QgsCoordinateReferenceSystem) -> Table:
    fields = fields_of({"percent": int})
    lines = [feature_of(fields, line, [percent]) for line in draft.ice_edge(percent / 100)]
    return Table(fields, "LineString", crs, lines)


def compared(source: QgsFeatureSource, chart: Chart, ice_map: IceMap, reporter: Reporter) -> Table:
    """`difference` is how far the mapped share lies beyond what the chart allows the part seen."""
    counts = ice_map.counts_by_polygon([polygon.geometry for polygon in chart.sea], reporter)
    added: dict[int, list[float | None]] = {}
    for polygon, own in zip(chart.sea, counts):
        if own.any():
            mapped = float(1 - own[0] / own.sum())
            seen = min(
                float(own.sum() * ice_map.raster.grid.pixel_area / polygon.geometry.area()), 1
            )
            added[polygon.number] = [None, None, mapped, seen, None]
            if polygon.shares:
                low, high = polygon.shares.bounds[1]
                allowed = Bounds(np.array([[low]]), np.array([[high]])).widened(np.array([seen]))
                difference = mapped - float(
                    np.clip(mapped, allowed.lower[0, 0], allowed.upper[0, 0])
                )
                added[polygon.number] = [low, high, mapped, seen, difference]
    fields, features = extended(source.fields(), _COMPARISON), []
    for original in features_of(source):
        geometry = original.geometry()
        geometry.convertToMultiType()
        values = added.get(original.id(), [None] * len(_COMPARISON))
        features.append(feature_of(fields, geometry, [*original.attributes(), *values]))
    return Table(fields, "MultiPolygon", source.sourceCrs(), features)
