"""An analyst's chart, compared with a map."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsFeatureSource

from ...core.chips import Bounds
from ...core.enums import ShareUnit
from ...core.reporting import Reporter
from ..charts.chart import Chart
from ..charts.recoding import Recoder
from ..charts.sigrid import UNKNOWN_STAGE, egg_of, sigrid_codes
from ..vector.sources import features_of
from ..vector.tables import extended, feature_of, row_of
from ..vector.writer import Table
from .ice_map import IceMap

_NUMBERS = ("chart_lo", "chart_hi", "mapped", "coverage", "difference", "stage_diff")
_COMPARISON: dict[str, type] = {**dict.fromkeys(_NUMBERS, float), "mapped_egg": str}


def compared(
    source: QgsFeatureSource, chart: Chart, unit: ShareUnit, ice_map: IceMap, reporter: Reporter
) -> Table:
    """`difference` is how far the mapped share lies beyond what the chart allows the part seen."""
    originals = {feature.id(): feature for feature in features_of(source)}
    rows = {number: row_of(feature) for number, feature in originals.items()}
    recode = Recoder(source.fields().names(), list(rows.values()), unit)
    counts = ice_map.counts_by_polygon([polygon.geometry for polygon in chart.sea], reporter)
    added: dict[int, dict[str, float | str]] = {}
    for polygon, own in zip(chart.sea, counts):
        if not own.any():
            continue
        shares, area = own / own.sum(), own.sum() * ice_map.raster.grid.pixel_area
        mapped, seen = float(1 - shares[0]), min(float(area / polygon.geometry.area()), 1)
        found = added[polygon.number] = {"mapped": mapped, "coverage": seen}
        found["mapped_egg"] = str(egg_of(sigrid_codes(shares)))
        if polygon.shares:
            low, high = polygon.shares.bounds[1]
            allowed = Bounds(np.array([[low]]), np.array([[high]])).widened(np.array([seen]))
            nearest = float(np.clip(mapped, allowed.lower[0, 0], allowed.upper[0, 0]))
            found |= {"chart_lo": low, "chart_hi": high, "difference": mapped - nearest}
            egg = egg_of(recode(rows[polygon.number]))
            if egg and not counts[:, UNKNOWN_STAGE].any():
                found["stage_diff"] = seen * egg.excess_of_thickness(shares[:UNKNOWN_STAGE])
    fields, features = extended(source.fields(), _COMPARISON), []
    for number, original in originals.items():
        geometry = original.geometry()
        geometry.convertToMultiType()
        values = map(added.get(number, {}).get, _COMPARISON)
        features.append(feature_of(fields, geometry, [*original.attributes(), *values]))
    return Table(fields, "MultiPolygon", source.sourceCrs(), features)
