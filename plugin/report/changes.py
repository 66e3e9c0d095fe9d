"""The report of an update: which scenes were used, and what has changed since the last chart."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.i18n import tr
from .maps import Rings, draw_areas, draw_lines, frame, number_areas
from .page import Page

_MOST_LISTED = 15


@dataclass(frozen=True)
class SceneUse:
    title: str
    time: str
    area: float  # km², for which it was the newest
    outline: Rings


@dataclass(frozen=True)
class ChangedArea:
    rings: Rings
    area: float  # km²
    before: str
    after: str
    gain: float  # in concentration. It is NaN where the ice was unknown.


def changes_report(
    scenes: Sequence[SceneUse],
    changes: Sequence[ChangedArea],
    borders: Rings,
    new: float,
    confirmed: float,
    carried: float,
) -> Page:
    """The last three are the areas of the chart's polygons, by their status."""
    page, unknown = Page(tr("Floewise chart update")), tr("unknown")
    kinds = {
        tr("More ice"): ("#d6604d", [each for each in changes if each.gain > 0.01]),
        tr("Less ice"): ("#4393c3", [each for each in changes if each.gain < -0.01]),
        tr("Other stages"): ("#b8a000", [each for each in changes if abs(each.gain) <= 0.01]),
        tr("Newly charted"): ("#9e9e9e", [each for each in changes if math.isnan(each.gain)]),
    }
    largest = sorted(changes, key=lambda each: -each.area * abs(np.nan_to_num(each.gain, nan=0.01)))
    largest = largest[:_MOST_LISTED]
    with page.plots(1, tr("Map of the changes"), size=(8.5, 7)) as (axes,):
        for name, (colour, own) in kinds.items():
            draw_areas(axes, [each.rings for each in own], colour, name)
        draw_lines(axes, borders, "#555555")
        outlines = [ring for scene in scenes for ring in scene.outline]
        draw_lines(axes, outlines, "#2e8b57", tr("Scenes"), style="--")
        number_areas(axes, [each.rings for each in largest], range(1, len(largest) + 1))
        frame(axes, outlines)
    areas = {name: sum(each.area for each in own) for name, (_, own) in kinds.items()}
    areas |= {
        tr("Polygons drawn today"): new,
        tr("Polygons that the scenes confirm"): confirmed,
        tr("Polygons carried over, unseen or seen only in part"): carried,
    }
    page.table(("", "km²"), [(name, f"{area:,.0f}") for name, area in areas.items()])

    page.heading(tr("The largest changes"))
    rows = [
        (number, f"{each.area:,.0f}", each.before or unknown, each.after)
        for number, each in enumerate(largest, 1)
    ]
    if rows:
        page.table(("", "km²", tr("Before"), tr("Now")), rows)
    else:
        page.text(tr("None: the maps agree with the last chart."))
    page.heading(tr("Scenes"))
    page.table(
        (tr("Scene"), tr("Time"), tr("Newest over (km²)")),
        [(scene.title, scene.time or unknown, f"{scene.area:,.0f}") for scene in scenes],
    )
    return page
