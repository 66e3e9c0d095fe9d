"""Colours of classes and of concentrations, after the WMO's ice chart colour code."""

from __future__ import annotations

import colorsys
import re
from collections.abc import Container

from ...core.classes import STAGES
from ...core.meanings import FIRST_YEAR, ICE, LAND, class_key, meaning_of

WATER = "#0064ff"
_BY_MEANING = {
    **dict(zip(STAGES, (WATER, "#f0d2fa", "#aa28f0", "#9bd200", "#007800", "#b46432"))),
    ICE: "#f2f6fa",
    FIRST_YEAR: "#ffff00",
    LAND: "#c8b48c",
}
_BY_WORD = {
    "#2e7d32": r"forest|wood|tree|veget|forêt",
    "#9ccc65": r"grass|meadow|pasture|prairie",
    "#8c8c8c": r"urban|road|asphalt|built|route",
    "#a1754a": r"soil|bare|sand|\bsol\b",
    "#40c4d8": r"pond|river|lake|flood|creek|\blac\b",
}
_OTHERS = (
    *("#d37295", "#f28e2b", "#59a14f", "#e15759", "#b07aa1"),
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


def class_colour(name: str, position: int, taken: Container[str] = ()) -> str:
    """Choose by the name where that says what the class is, and else by its position."""
    named = [own for own, words in _BY_WORD.items() if re.search(words, class_key(name))]
    colour = _BY_MEANING.get(meaning_of(name) or "") or next(iter(named), None)
    if colour and colour not in taken:
        return colour
    if position < len(_OTHERS):
        return _OTHERS[position]
    shade = colorsys.hsv_to_rgb(position * 0.382 % 1, 0.7, 0.55 + 0.2 * (position % 3))
    return "#" + bytes(round(255 * part) for part in shade).hex()
