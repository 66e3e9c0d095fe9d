"""Each class's area as the chart gives it, against the same in the map."""

from __future__ import annotations

import numpy as np

from ..core.i18n import listed, tr
from ..core.reporting import Reporter
from ..geo.raster.areas import PixelAreas
from ..geo.raster.fractions import FractionTally
from ..geo.raster.rasterize import NOTHING, Rasterizer
from ..geo.samples.bags import SceneBags, bounds_of

_PARTED = 0.25  # of the charted area
_NEGLIGIBLE = 0.005  # of the whole area


def compare_areas(bags: SceneBags, tally: FractionTally, reporter: Reporter) -> None:
    cells = tally.cells
    owner = Rasterizer(cells, [bag.geometry for bag in bags.bags]).burn(cells.whole)
    scale = PixelAreas(cells).of(cells.whole) / tally.step**2 if cells.wkt else 1
    areas, bounds = (tally.sums * scale)[:, owner != NOTHING], bounds_of(bags.bags)
    by_bag = np.bincount(owner[owner != NOTHING], areas.sum(0), len(bags.bags))
    mapped, lows, highs = areas.sum(1), by_bag @ bounds.lower, by_bag @ bounds.upper
    unit, parted = "km²" if cells.wkt else tr("pixels"), []
    for name, area, low, high in zip(bags.classes, mapped, lows, highs):
        facts = {"low": _figure(low), "high": _figure(high), "area": _figure(area), "unit": unit}
        if high or area >= 1:
            reporter.info(
                tr("{name}: charted {low} to {high} {unit}, mapped {area}.", name=name, **facts)
            )
        charted = np.clip(area, low, high)
        if abs(area - charted) > max(_PARTED * charted, _NEGLIGIBLE * mapped.sum()):
            parted.append(name)
    if parted:
        reporter.warn(
            tr(
                "The mapped area of {names} is over a quarter from the charted one. Check that the "
                "chart is of this scene, and compare both with the imagery.",
                names=listed(parted),
            )
        )


def _figure(area: float) -> str:
    return f"{area:,.0f}" if area >= 100 else f"{area:.3g}"
