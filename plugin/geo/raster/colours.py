"""Colours of classes and of concentrations, after the WMO's ice chart colour code."""

from __future__ import annotations

import colorsys

from ...core.classes import STAGES
from ...core.meanings import class_key

WATER = "#0064ff"
_BY_NAME = {
    **dict(
        zip(map(class_key, STAGES), (WATER, "#f0d2fa", "#aa28f0", "#9bd200", "#007800", "#b46432"))
    ),
    "ice": "#f2f6fa",
    "sea ice": "#f2f6fa",
    "open water": WATER,
}
_OTHERS = (
    *("#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#b07aa1"),
    *("#edc948", "#76b7b2", "#9c755f", "#ff9da7", "#bab0ac"),
)

# The share of ice from which each colour applies; ranges go by their middle, rounded down.
CONCENTRATIONS = (
    (0.0, "0", WATER),
    (0.001, "< 1", "#96c8ff"),
    (0.099, "1-3", "#8cffa0"),
    (0.399, "4-6", "#ffff00"),
    (0.699, "7-8", "#ff7d07"),
    (0.899, "9-9+", "#ff0000"),
    (0.999, "10", "#910000"),
)


def class_colour(name: str, position: int) -> str:
    if class_key(name) in _BY_NAME:
        return _BY_NAME[class_key(name)]
    if position < len(_OTHERS):
        return _OTHERS[position]
    shade = colorsys.hsv_to_rgb(position * 0.382 % 1, 0.7, 0.55 + 0.2 * (position % 3))
    return "#" + bytes(round(255 * part) for part in shade).hex()
