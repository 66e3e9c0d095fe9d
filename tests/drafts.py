"""Scoring a draft chart against another chart, or against the truth."""

import numpy as np

from floewise.plugin.geo.charts.sigrid import EGG_FIELDS, CodedPolygon
from floewise.plugin.geo.raster.rasterize import Rasterizer
from floewise.tests.gis import rows_of


def polygons_of_chart(layer):
    roles = (*EGG_FIELDS, "POLY_TYPE")
    return [
        CodedPolygon(row.geometry(), {role: row[role] for role in roles if row[role]})
        for row in rows_of(layer)
    ]


def painted(layer, grid):
    """Each pixel's concentration and share of old ice, as the middle of what its code allows."""
    polygons = [each for each in polygons_of_chart(layer) if each.egg]
    values = [[np.mean(each.egg.total), np.mean(each.egg.by_stage()[-1])] for each in polygons]
    owner = Rasterizer(grid, [each.geometry for each in polygons]).burn(grid.whole)
    return np.array([*values, [np.nan, np.nan]])[owner].transpose(2, 0, 1)


def faithfulness(drafted, reference):
    """In percent: drift ice kept as that, close ice called water, the reverse, and old ice."""
    (own, own_old), (other, other_old) = drafted, reference
    both = np.isfinite(own + other)

    def between(tenths, low, high):
        return both & (tenths > (low - 0.5) / 10) & (tenths < (high + 0.5) / 10)

    return (
        100 * between(own, 1, 8)[between(other, 1, 8)].mean(),
        100 * (own < 0.1)[between(other, 4, 8)].mean(),
        100 * (own >= 0.1)[both & (other < 0.05)].mean(),
        100 * own_old[both].sum() / max(other_old[both].sum(), 1e-9),
    )
