"""The features of a draft chart, or of an analyst's chart compared with a map."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsFeature, QgsFeatureSource, QgsFields, QgsGeometry

from ..core.chips import Bounds
from ..core.text import Reporter
from .chart import Chart
from .drafting import IceMap
from .sigrid import COLUMNS, sigrid_feature
from .sources import features_of
from .tables import extended, feature_of, fields_of

_COMPARISON: dict[str, type] = dict.fromkeys(
    ("chart_lo", "chart_hi", "mapped", "coverage", "difference"), float
)


def coded(
    polygons: list[QgsGeometry], ice_map: IceMap, reporter: Reporter
) -> tuple[QgsFields, list[QgsFeature]]:
    """Codes come from the map's own pixels in each polygon."""
    fields, counts = fields_of(COLUMNS), ice_map.counts_by_polygon(polygons, reporter)
    return fields, [sigrid_feature(fields, *pair) for pair in zip(polygons, counts)]


def compared(
    source: QgsFeatureSource, chart: Chart, ice_map: IceMap, reporter: Reporter
) -> tuple[QgsFields, list[QgsFeature]]:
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
    return fields, features
