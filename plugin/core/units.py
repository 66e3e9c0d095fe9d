"""How backscatter is stored and named. A unit is the factor of log10 that gives decibels."""

from __future__ import annotations

import re
from collections.abc import Sequence

AS_STORED, POWER, AMPLITUDE = 0, 10, 20
POLARISATIONS = ("HH", "VV", "HV", "VH")  # co-polarised first


def linear_unit(medians: Sequence[float]) -> int:
    """The likelier unit of linear bands with these medians.

    Cross-polarised power lies well under 0.02; a lone band is likely co-polarised and brighter.
    """
    return POWER if min(medians) < (0.02 if len(medians) > 1 else 0.12) else AMPLITUDE


def polarisation_in(name: str) -> str | None:
    """The same for `Sigma0_HH_db` and `hh`."""
    found = re.findall(r"(?<![A-Z])[HV]{2}(?![A-Z])", name.upper())
    return found[-1] if found else None
