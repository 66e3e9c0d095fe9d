"""What each band of a scene holds, by its name or else by its values.

Values come as small blocks of pixels (blocks, height, width), with NaN for no data.
"""

from __future__ import annotations

import re

import numpy as np

CO_POLARISED, CROSS_POLARISED = ("HH", "VV", "CH", "CV"), ("HV", "VH")
POLARISATIONS = (*CO_POLARISED, *CROSS_POLARISED)
ANGLE = "incidence angle"
_DEGREES = (5.0, 75.0)


def polarisation_in(name: str) -> str | None:
    """The same for `Sigma0_HH_db` and `hh`."""
    found = re.findall(r"(?<![A-Z])(?:[HV]{2}(?![A-Z])|C[HV](?![A-Z]| ?\d))", name.upper())
    return found[-1] if found else None


def role_named(name: str) -> str | None:
    """A polarisation or ANGLE, if the name tells."""
    if re.search(r"inciden|angle|theta|(?<![a-z])(inc|ia)(?![a-z])", name, re.IGNORECASE):
        return ANGLE
    return polarisation_in(name)


def degrees_in_unit(blocks: np.ndarray) -> float | None:
    """1 for an incidence angle in degrees, 57.3 for one in radians, and None for anything else.

    An angle changes across a scene, but so evenly that it hardly bends.
    """
    values = np.where(blocks == 0, np.nan, blocks)
    bends = np.abs(np.diff(values, 2))
    values, bends = values[np.isfinite(values)], bends[np.isfinite(bends)]
    if not (len(bends) and np.ptp(values)) or bends.mean() > 0.01 * values.mean():
        return None
    low, high = np.quantile(values, [0.01, 0.99])
    fitting = (d for d in (1.0, 180 / np.pi) if _DEGREES[0] < d * low and d * high < _DEGREES[1])
    return next(fitting, None)


def role_of(name: str, blocks: np.ndarray) -> str | None:
    return role_named(name) or (ANGLE if degrees_in_unit(blocks) else None)


def is_in_decibels(blocks: np.ndarray) -> bool:
    """Backscatter from the sea is weaker than 0 dB, and linear values are not negative."""
    values = blocks[np.isfinite(blocks) & (blocks != 0)]
    return bool(len(values)) and bool(np.quantile(values, 0.9) < 0 or np.median(values) < -1)


def is_linear_backscatter(name: str, blocks: np.ndarray) -> bool:
    """It is positive and either names its polarisation or is speckled and skewed toward bright."""
    values = blocks[np.isfinite(blocks)]
    if not len(values) or is_in_decibels(blocks) or role_of(name, blocks) == ANGLE:
        return False
    low, middle, high = np.quantile(values, [0.01, 0.5, 0.99])
    if low == high or low < -high or (middle > 2 and high <= 255):  # a picture of bytes, perhaps
        return False
    steps = np.abs(np.diff(blocks))
    is_grainy = np.isfinite(steps).any() and np.nanmean(steps) > 0.08 * middle
    is_skewed = low > -high / 4 and high - middle > middle - low
    return bool(polarisation_in(name) or (is_grainy and is_skewed))
