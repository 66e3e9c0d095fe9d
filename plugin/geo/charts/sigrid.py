"""SIGRID-3 codes: made from a polygon's shares, and read back as bounds on them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFields, QgsGeometry

from ...core.classes import STAGES
from ..raster.dates import stamp
from ..vector.tables import feature_of, fields_of
from ..vector.writer import Table
from .codes import Surface
from .decoding import EggDecoder
from .dialects import DIALECTS
from .egg import Egg
from .shares import Undecodable

Codes = dict[str, str]  # They are keyed by SIGRID-3's field names, and unused ones are absent.

EGG_FIELDS = ("CT", *(part + rank for rank in "ABC" for part in "CSF"), "CN", "CD")
UNUSED = "-9"
SOURCE_SEPARATOR = "; "
ICEBERGS = "98"  # as a stage
UNKNOWN_STAGE = len(STAGES)  # It follows the stages among a polygon's shares.
TRACE = 0.005  # A smaller share of ice is none.
OPEN_WATER = 0.05  # A smaller one is under a tenth.
# A map's thick first-year ice includes medium, and only 86, any first-year ice, covers both.
MAPPED_STAGES = ("", "81", "83", "87", "86", "95", "99")
_ROUNDING_DOWN = 0.25  # of a tenth. Any more is rounded up, toward ice and toward thicker ice.
_LEAST_THICKER_ICE = 0.01
_SIGRID = EggDecoder([DIALECTS[0]], None, by_stage=True)


@dataclass(frozen=True)
class CodedPolygon:
    geometry: QgsGeometry
    codes: Codes
    source: str = ""  # the scenes or the chart that it was drawn from
    observed: datetime | None = None
    status: str = ""  # what an update did with it

    @property
    def egg(self) -> Egg | None:
        """It is None for land, and where the ice is unknown."""
        return egg_of(self.codes)

    @property
    def concentration(self) -> float:
        """The most ice that its code allows, counting open water as half of that; else NaN."""
        egg = self.egg
        if egg is None:
            return math.nan
        return egg.total.high if egg.total.low else egg.total.high / 2

    @property
    def is_land(self) -> bool:
        return self.codes["POLY_TYPE"] in "LS"


def egg_of(codes: Codes) -> Egg | None:
    try:
        egg = _SIGRID.egg(codes)
    except Undecodable:
        return None
    return None if isinstance(egg, Surface) else egg


def sigrid_codes(
    shares: np.ndarray,
    stage_codes: tuple[str, ...] = MAPPED_STAGES,
    rounding_down: float = _ROUNDING_DOWN,
) -> Codes:
    """Code the shares of water, of each stage and of ice of unknown stage."""

    def in_tenths(share: float) -> int:
        return math.ceil(10 * share - rounding_down)

    ice = 1 - float(shares[0])
    if ice < TRACE:
        return {"POLY_TYPE": "W", "CT": "98"}
    if ice < OPEN_WATER:
        return open_water()
    tenths = max(in_tenths(ice), 1)
    total = "92" if ice > 1 - TRACE else "91" if tenths == 10 else f"{tenths}0"

    amounts = _partials(shares, tenths, in_tenths)
    types = [(stage, amounts[stage]) for stage in np.flatnonzero(amounts)[::-1]]
    codes = {"POLY_TYPE": "I", "CT": total}
    for rank, (stage, amount) in zip("ABC", types):
        codes["S" + rank] = stage_codes[stage]
        if len(types) > 1:
            codes["C" + rank] = f"{amount}0"
    if len(types) > 3:  # An egg has room for four stages, so any more are left unnamed.
        codes["CD"] = stage_codes[types[3][0] if len(types) == 4 else UNKNOWN_STAGE]
    thicker = [k for k in range(types[0][0] + 1, UNKNOWN_STAGE) if shares[k] >= _LEAST_THICKER_ICE]
    return codes | ({"CN": stage_codes[thicker[-1]]} if thicker else {})


def _partials(shares: np.ndarray, total: int, in_tenths: Callable[[float], int]) -> np.ndarray:
    """Share out the total. The thickest ice is rounded as that was, and the rest by remainder."""
    stages = np.arange(len(shares))
    thickest = max((k for k in stages[1:] if in_tenths(shares[k])), default=shares[1:].argmax() + 1)
    quotas = 10 * shares * ((stages > 0) & (stages < thickest))
    amounts = np.floor(quotas + 1e-9).astype(int)
    left = max(total - amounts.sum() - max(in_tenths(shares[thickest]), 1), 0)
    amounts[np.argsort(amounts - quotas)[: min(left, np.count_nonzero(quotas > amounts))]] += 1
    amounts[thickest] = total - amounts.sum()
    return amounts


def open_water() -> Codes:
    return {"POLY_TYPE": "I", "CT": "01", "SA": "99"}


def code_fields(columns: dict[str, type]) -> QgsFields:
    """Make fields, with the widths that SIGRID-3 gives its own."""
    widths = {"AREA": 19, "PERIMETER": 19, "POLY_TYPE": 1, "CF": 4}  # QGIS adds the point.
    widths |= dict.fromkeys((*EGG_FIELDS, "FP", "FS"), 2)
    fields = QgsFields()
    for field in fields_of(columns).toList():
        field.setLength(widths.get(field.name(), 0))
        field.setPrecision(4 * (columns[field.name()] is float))
        fields.append(field)
    return fields


def chart_table(polygons: list[CodedPolygon], crs: QgsCoordinateReferenceSystem) -> Table:
    """Make a working chart. Its sources, times and statuses have fields if any polygon has them."""
    notes = [
        {"SOURCE": each.source, "OBSERVED": stamp(each.observed), "STATUS": each.status}
        for each in polygons
    ]
    noted = [name for name in ("SOURCE", "OBSERVED", "STATUS") if any(n[name] for n in notes)]
    texts = dict.fromkeys((*EGG_FIELDS, "CF", "POLY_TYPE", *noted), str)
    fields, features = code_fields({"AREA": float, "PERIMETER": float, **texts}), []
    for polygon, note in zip(polygons, notes):
        shape = QgsGeometry(polygon.geometry)
        shape.convertToMultiType()
        own = polygon.codes | note
        blank = UNUSED if "CT" in own else None
        values = [own.get(name, blank) or None for name in texts]
        features.append(feature_of(fields, shape, [shape.area(), shape.length(), *values]))
    return Table(fields, "MultiPolygon", crs, features)
