"""The ice services' code tables. A code that maps to None is known to say nothing."""

from __future__ import annotations

from enum import Enum

from .egg import ANY_STAGE, Range


class Surface(Enum):
    LAND = "land"
    NO_DATA = "no data"


ICE_FREE, OPEN_WATER, NINE_PLUS, COMPACT = Range(0, 0), Range(0, 0.1), Range(0.9, 1), Range(1, 1)
NEW, YOUNG, THIN, THICK, OLD = (frozenset([stage]) for stage in sorted(ANY_STAGE))
FIRST_YEAR = THIN | THICK

_TENTHS = {n: Range(n / 10, n / 10) for n in range(1, 11)}
_RANGES = (12, 13, 18, 23, 24, 34, 35, 45, 46, 56, 57, 67, 68, 78, 79, 89)


def _each(value: object, *codes: object) -> dict[str, object]:
    return {str(code): value for code in codes}


# SIGRID-3, with leading zeros removed as in every table here.
POLYGON_TYPE = {
    "I": None,
    "W": ICE_FREE,
    "N": Surface.NO_DATA,
    **_each(Surface.LAND, "L", "S"),
}
CONCENTRATION = {
    **_each(ICE_FREE, 0, 55, 98),
    **_each(OPEN_WATER, 1, 2),
    **{f"{n}0": _TENTHS[n] for n in range(1, 10)},
    **{str(code): Range(code // 10 / 10, code % 10 / 10) for code in _RANGES},
    "81": Range(0.8, 1),
    "91": NINE_PLUS,
    "92": COMPACT,
    "99": None,
}
STAGE = {
    **_each(None, 0, 1),
    # Codes up to 73 are thicknesses. 74 to 78 mean lake ice to some services, so say nothing.
    **_each(NEW, *range(2, 10), 81, 82),
    **_each(YOUNG, *range(10, 30), 83, 84, 85),
    **_each(THIN, *range(30, 54), 87, 88, 89),
    **_each(THICK, *range(54, 70), 91, 93),
    **_each(THICK | OLD, *range(70, 74)),
    **_each(OLD, 95, 96, 97),
    "86": FIRST_YEAR,
    **_each(ANY_STAGE, *range(74, 81), 94, 98, 99),
}
TRACE_STAGE = STAGE | _each(None, 98)  # icebergs are no stage of sea ice

S411_CONCENTRATION = CONCENTRATION | {"1": ICE_FREE, "3": OPEN_WATER}
S411_PARTIAL = S411_CONCENTRATION | {"4": OPEN_WATER}
# Some files of SIGRID-3 version 3 use the catalogue's codes too, where SIGRID-3 has none.
VERSION_3_CONCENTRATION = S411_CONCENTRATION | CONCENTRATION
VERSION_3_PARTIAL = S411_PARTIAL | CONCENTRATION
S411_STAGE = STAGE | {"70": ANY_STAGE}

# The Canadian Ice Service's egg fields.
EGG_CONCENTRATION = {
    **{str(n): tenths for n, tenths in _TENTHS.items()},
    **_each(OPEN_WATER, "0.", "01", "02"),
    **_each(ICE_FREE, "0", "00"),
    "9+": NINE_PLUS,
    "X": None,
}
EGG_STAGE = {
    **_each(NEW, 1, 2),
    **_each(YOUNG, 3, 4, 5),
    "6": FIRST_YEAR,
    **_each(THIN, 7, 8, 9),
    **_each(THICK, "1.", "4."),
    **_each(OLD, "7.", "8.", "9."),
    # The egg code defines no stage 10, so a polygon that has it bounds only its total.
    **_each(ANY_STAGE, "L", "L.", "B", "X", 10),
}
EGG_TRACE_STAGE = EGG_STAGE | _each(None, "L", "L.")
NUMERIC_CONCENTRATION = {
    **{str(n): tenths for n, tenths in _TENTHS.items()},
    **_each(OPEN_WATER, 0.2, 0.3),
    "0": ICE_FREE,
    "9.7": NINE_PLUS,
}
POINT_TYPE = {
    **_each(OPEN_WATER, 101, 107, 126, 127),
    **_each(ICE_FREE, 115, 125),
    **_each(COMPACT, 106, 124),
    **_each(None, 117, 118, 120, 122, 144, 145),
    **_each(Surface.NO_DATA, 123, 128, 133, 143, 147),
    **_each(Surface.LAND, 146, 400, 900),
}
LEGEND = {
    **_each(OPEN_WATER, "BERGY WATER", "OPEN WATER"),
    **_each(None, "EGG", "REMOTE EGG"),
    "FAST ICE": COMPACT,
    "ICE FREE": ICE_FREE,
    "LAND": Surface.LAND,
    "NO DATA": Surface.NO_DATA,
}

NORWEGIAN_CLASS = {
    "ICE FREE": ICE_FREE,
    "OPEN WATER": OPEN_WATER,
    "VERY OPEN DRIFT ICE": Range(0.1, 0.4),
    "OPEN DRIFT ICE": Range(0.4, 0.7),
    "CLOSE DRIFT ICE": Range(0.7, 0.9),
    "VERY CLOSE DRIFT ICE": NINE_PLUS,
    "FAST ICE": COMPACT,
}

# Each dialect's forms of ice, as SIGRID-3's codes. They bound no share, and are only carried over.
FORM = {str(n): f"{n:02}" for n in (*range(1, 23), 91, 99)}
S411_FORM = {"1": "22", "99": "99", **{str(n + 1): f"{n:02}" for n in range(1, 11)}}
EGG_FORM = {"0": "22", "9": "10", "X": "99", **{str(n): f"{n:02}" for n in range(1, 9)}}
