"""SIGRID-3 attributes for polygons whose shares are known."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsFeature, QgsFields, QgsGeometry

from ..vector.tables import feature_of

COLUMNS: dict[str, type] = {
    "AREA": float,
    "PERIMETER": float,
    **dict.fromkeys(["CT", *(part + rank for rank in "ABC" for part in "CSF")], str),
    **dict.fromkeys(["CN", "CD", "CF", "POLY_TYPE"], str),
}
_STAGE_CODES = ("", "81", "83", "87", "93", "95")
_UNUSED = "-9"


def sigrid_feature(
    fields: QgsFields, polygon: QgsGeometry, counts: np.ndarray, empty: str = "N"
) -> QgsFeature:
    """For a polygon with `counts` pixels of each class. With none, its POLY_TYPE is `empty`."""
    polygon.convertToMultiType()
    values: dict[str, object] = {"AREA": polygon.area(), "PERIMETER": polygon.length()}
    values.update(sigrid_codes(counts / counts.sum()) if counts.any() else {"POLY_TYPE": empty})
    return feature_of(fields, polygon, [values.get(name) for name in COLUMNS])


def sigrid_codes(shares: np.ndarray) -> dict[str, str]:
    """For the shares of water and ice, or of water and the five stages."""
    codes = {name: _UNUSED for name, kind in COLUMNS.items() if kind is str}
    ice = 1 - float(shares[0])
    tenths = round(10 * ice)
    if ice < 0.005:
        return codes | {"POLY_TYPE": "W", "CT": "98"}
    total = "01" if not tenths else "92" if ice > 0.995 else "91" if tenths == 10 else f"{tenths}0"
    codes |= {"POLY_TYPE": "I", "CT": total, "SA": "99"}
    if len(shares) == 2 or not tenths:
        return codes

    # An egg has room for four stages, and its tenths add up to the total.
    quotas = np.where(shares > np.sort(shares[1:])[0], shares, 0)
    quotas[0] = 0
    quotas *= tenths / max(quotas.sum(), 1e-9)
    amounts = np.floor(quotas).astype(int)
    amounts[np.argsort(amounts - quotas)[: tenths - amounts.sum()]] += 1
    thickest_first = [stage for stage in np.flatnonzero(amounts)[::-1] if stage]
    for rank, stage in zip("ABC", thickest_first):
        codes["S" + rank] = _STAGE_CODES[stage]
        codes["C" + rank] = f"{amounts[stage]}0" if len(thickest_first) > 1 else _UNUSED
    if len(thickest_first) > 3:
        codes["CD"] = _STAGE_CODES[thickest_first[3]]
    return codes
