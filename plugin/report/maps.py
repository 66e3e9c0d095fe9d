"""Sketch maps of polygons."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Rings = Sequence[np.ndarray]  # Each is (vertices, 2). Holes run the other way round.


def draw_areas(axes: Axes, areas: Sequence[Rings], colour: str, name: str) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    rings = [Path(ring, closed=True) for area in areas for ring in area]
    if rings:
        shape = Path.make_compound_path(*rings)
        axes.add_patch(PathPatch(shape, facecolor=colour, linewidth=0, alpha=0.65, label=name))


def draw_lines(axes: Axes, rings: Rings, colour: str, name: str = "", style: str = "-") -> None:
    if rings:
        x, y = np.vstack([part for ring in rings for part in (ring, [[np.nan] * 2])]).T
        axes.plot(x, y, style, color=colour, linewidth=0.7, label=name or None)


def number_areas(axes: Axes, areas: Sequence[Rings], numbers: Iterable[int]) -> None:
    """Each number points at its area's outline, since its middle may lie outside it."""
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0.5}
    for rings, number in zip(areas, numbers):
        ring = max(rings, key=len)
        at = ring[np.abs(ring - ring.mean(0)).sum(1).argmin()]
        placing = {"xytext": (9, 9), "textcoords": "offset points", "fontsize": 8}
        axes.annotate(str(number), tuple(at), bbox=box, arrowprops={"arrowstyle": "-"}, **placing)  # type: ignore[arg-type]


def frame(axes: Axes, rings: Rings) -> None:
    """Show just these, to scale, with a legend."""
    points = np.vstack(rings)
    low, high = points.min(0), points.max(0)
    (left, bottom), (right, top) = low - (high - low) / 30, high + (high - low) / 30
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, 0), ncol=5, fontsize=9)
