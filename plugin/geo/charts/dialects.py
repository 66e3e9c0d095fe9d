"""Where each ice service keeps the parts of the egg code."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from . import codes
from .egg import Range

Row = Mapping[str, Any]  # attributes by upper-case field name, with None for NULL

_BLANKS = {"", "-9", "9-", "@", "NULL", "NONE", "NAN", "__"}


def text_of(value: object) -> str:
    """Upper case, evenly spaced, and empty for every spelling of nothing."""
    if isinstance(value, float):
        value = f"{value:.7g}" if value % 1 else f"{value:.0f}"
    text = " ".join(str(value).upper().split())
    return "" if text in _BLANKS else text


def code_of(value: object) -> str:
    """The same for 01, 1 and 1.0."""
    return text_of(re.sub(r"^0*(\d+?)(\.0*)?$|^(-9)\.0*$", r"\1\3", text_of(value)))


@dataclass(frozen=True)
class Slot:
    field: str
    table: Mapping[str, Any]
    extract: Callable[[Any, Row], str] = lambda value, _: code_of(value)


@dataclass(frozen=True)
class Dialect:
    """Slots by role: TYPE, and SIGRID-3's CT, CA, CB, CC, SA, SB, SC, FA, FB, FC, CN and CD."""

    name: str
    slots: dict[str, Slot]
    marks: tuple[str, ...]  # A chart with any of these fields is in this dialect.
    unless: str = ""  # A chart with this field does not.


_AMOUNTS, _STAGES = ("CA", "CB", "CC"), ("SA", "SB", "SC")
_FORMS = ("FA", "FB", "FC")


def _sigrid(prefix: str, polygon_type: str) -> dict[str, Slot]:
    return {
        "TYPE": Slot(polygon_type, codes.POLYGON_TYPE),
        **{role: Slot(prefix + role, codes.CONCENTRATION) for role in ("CT", *_AMOUNTS)},
        **{role: Slot(prefix + role, codes.STAGE) for role in (*_STAGES, "CD")},
        **{role: Slot(prefix + role, codes.FORM) for role in _FORMS},
        "CN": Slot(prefix + "CN", codes.TRACE_STAGE),
    }


def _pairs(value: object) -> list[str]:
    """The two-character slots of a version 3 field."""
    text = value.rstrip() if isinstance(value, str) else text_of(value)
    if text_of(text) and not isinstance(value, str):
        text = text.zfill(len(text) + len(text) % 2)
    return [code_of(text[at : at + 2]) for at in range(0, len(text), 2)]


def _listed(value: object) -> list[str]:
    """The items of an S-411 list such as `[20, 50]`."""
    items = value if isinstance(value, list) else re.split(r"[\[\],;\s]+", text_of(value))
    return [code_of(item) for item in items if text_of(item)]


def _at(items: list[str], index: int) -> str:
    return items[index] if index < len(items) else ""


def _item(split: Callable[[object], list[str]], index: int) -> Callable[[Any, Row], str]:
    return lambda value, _: _at(split(value), index)


def _version_3_stages(row: Row) -> list[str]:
    """CN, SA, SB, SC, CD. Shapefile readers drop the blanks of an empty CN, so count the types."""
    stages = _pairs(row.get("ICESOD"))
    if not stages or not stages[0] or len(stages) == 5:
        return stages
    # Old and new fields may be mixed in one file.
    amounts, forms = (
        list(filter(None, _pairs(row.get(new)) or [code_of(row.get(old + r)) for r in "ABC"]))
        for new, old in (("ICEAPC", "C"), ("ICEFLZ", "F"))
    )
    types = max(len(amounts), len(forms))
    if len(stages) <= max(types, 1):
        return ["", *stages]
    if not types:
        return ["", "99"]  # a trace and a stage, or two stages: there is no telling
    partials = [codes.CONCENTRATION.get(code) for code in amounts]
    total = codes.CONCENTRATION.get(code_of(row.get("ICEACT")) or code_of(row.get("CT")))
    if len(stages) == 4 and len(partials) == 3 and isinstance(total, Range):
        named = sum(part.high for part in partials if isinstance(part, Range))
        return ["", *stages] if named < total.low - 0.01 else stages
    return stages


def _version_3_stage(index: int) -> Callable[[Any, Row], str]:
    return lambda _, row: _at(_version_3_stages(row), index)


def _s411_stage(index: int) -> Callable[[Any, Row], str]:
    """Lists drop their empty slots, so stages beyond the amounts could be either CN or CD."""

    def extract(value: object, row: Row) -> str:
        stages, amounts = _listed(value), _listed(row.get("ICEAPC"))
        return _at(stages, index if index < 3 else 4 if len(stages) > max(4, len(amounts)) else 3)

    return extract


def _ice_code(pattern: str) -> Callable[[Any, Row], str]:
    def extract(value: object, _: Row) -> str:
        match = re.search(pattern, text_of(value))
        return code_of(match[match.lastindex or 0]) if match else ""

    return extract


def _egg_text(value: object, _: Row) -> str:
    return text_of(value)


def _egg_stage(value: object, _: Row) -> str:
    """The dot that tells `1.` (thick ice) from `1` (new ice) does not survive in a number."""
    text = text_of(value)
    return "X" if not isinstance(value, str) and text + "." in codes.EGG_STAGE else text


DIALECTS = (
    Dialect("SIGRID-3", _sigrid("", "POLY_TYPE"), ("CT", "POLY_TYPE")),
    Dialect("SIGRID-3 (Canadian SGD_ fields)", _sigrid("SGD_", "SGD_POLY_T"), ("SGD_CT",)),
    Dialect(
        "S-411",
        {
            "CT": Slot("ICEACT", codes.S411_CONCENTRATION),
            **{
                role: Slot("ICEAPC", codes.S411_PARTIAL, _item(_listed, index))
                for index, role in enumerate(_AMOUNTS)
            },
            **{
                role: Slot("ICESOD", codes.S411_STAGE, _s411_stage(index))
                for index, role in enumerate((*_STAGES, "CD"))
            },
            **{r: Slot("ICEFLZ", codes.S411_FORM, _item(_listed, n)) for n, r in enumerate(_FORMS)},
            "CN": Slot("ICESOD", codes.TRACE_STAGE, lambda value, _: _at(_listed(value)[:-1], 3)),
        },
        ("ICEACT",),
        unless="POLY_TYPE",
    ),
    Dialect(
        "SIGRID-3 (version 3 fields)",
        {
            "CT": Slot("ICEACT", codes.VERSION_3_CONCENTRATION),
            **{
                role: Slot("ICEAPC", codes.VERSION_3_PARTIAL, _item(_pairs, index))
                for index, role in enumerate(_AMOUNTS)
            },
            **{
                role: Slot("ICESOD", codes.STAGE, _version_3_stage(index))
                for index, role in enumerate((*_STAGES, "CD"), 1)
            },
            **{r: Slot("ICEFLZ", codes.FORM, _item(_pairs, n)) for n, r in enumerate(_FORMS)},
            "CN": Slot("ICESOD", codes.TRACE_STAGE, _version_3_stage(0)),
        },
        ("ICEACT", "ICESOD"),
    ),
    Dialect(
        "Canadian egg code",
        {
            "TYPE": Slot("PNT_TYPE", codes.POINT_TYPE),
            **{r: Slot("E_" + r, codes.EGG_CONCENTRATION, _egg_text) for r in ("CT", *_AMOUNTS)},
            **{role: Slot("E_" + role, codes.EGG_STAGE, _egg_stage) for role in _STAGES},
            **{role: Slot("E_" + role, codes.EGG_FORM) for role in _FORMS},
            "CN": Slot("E_SO", codes.EGG_TRACE_STAGE, _egg_stage),
            "CD": Slot("E_SD", codes.EGG_STAGE, _egg_stage),
        },
        ("E_CT", "PNT_TYPE"),
    ),
    Dialect(
        "Canadian legend and tenths",
        {"TYPE": Slot("A_LEGEND", codes.LEGEND), "CT": Slot("N_CT", codes.NUMERIC_CONCENTRATION)},
        ("N_CT", "A_LEGEND"),
    ),
    Dialect(
        "US National Ice Center ICECODE",
        {
            "CT": Slot("ICECODE", codes.CONCENTRATION, _ice_code(r"^CT(..)|^(.+)")),
            **{r: Slot("ICECODE", codes.CONCENTRATION, _ice_code(rf"{r}(..)")) for r in _AMOUNTS},
            "SA": Slot("ICECODE", codes.STAGE, _ice_code(r"CA..(..)|^CT..(\d\d)(?!.*CA)")),
            "SB": Slot("ICECODE", codes.STAGE, _ice_code(r"CB..(..)")),
            "SC": Slot("ICECODE", codes.STAGE, _ice_code(r"CC..(..)")),
            **{r: Slot("ICECODE", codes.FORM, _ice_code(rf"C{r[1]}....(..)")) for r in _FORMS},
            "CN": Slot("ICECODE", codes.TRACE_STAGE, _ice_code(r"CN(..)")),
            "CD": Slot("ICECODE", codes.STAGE, _ice_code(r"CD(..)")),
        },
        ("ICECODE",),
    ),
    Dialect("MET Norway", {"CT": Slot("NIS_CLASS", codes.NORWEGIAN_CLASS)}, ("NIS_CLASS",)),
    Dialect("MET Norway", {"CT": Slot("ICE_TYPE", codes.NORWEGIAN_CLASS)}, ("ICE_TYPE",)),
)


def dialects_of(fields: set[str]) -> list[Dialect]:
    """Those that a chart with these upper-case fields speaks, the most trusted first."""
    found: list[Dialect] = []
    for dialect in DIALECTS:
        taken = {key for earlier in found for key in earlier.marks}
        if fields & set(dialect.marks) and not taken & set(dialect.marks):
            found += [] if dialect.unless in fields else [dialect]
    return found
