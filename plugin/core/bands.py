"""What each band of a scene holds, by its name or else by its values.

Values come as small blocks of pixels (blocks, height, width), with NaN for no data.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

CO_POLARISED, CROSS_POLARISED = ("HH", "VV", "CH", "CV"), ("HV", "VH")
POLARISATIONS = (*CO_POLARISED, *CROSS_POLARISED)
ANGLE = "incidence angle"
MOST_RADAR_BANDS = 4
_WEAKEST_DECIBELS = -60
_DEGREES = (5.0, 75.0)


def polarisation_in(name: str) -> str | None:
    """The same for `Sigma0_HH_db` and `hh`."""
    found = re.findall(r"(?<![A-Z])(?:[HV]{2}(?![A-Z])|C[HV](?![A-Z]| ?\d))", name.upper())
    return found[-1] if found else None


def polarisations_in(names: list[str]) -> tuple[str, ...]:
    return tuple(sorted(filter(None, map(polarisation_in, names))))


def role_named(name: str) -> str | None:
    """A polarisation or ANGLE, if the name tells."""
    angle = re.search(r"inciden|angle|theta|(?<![a-z])(inc|ia)(?![a-z])", name, re.IGNORECASE)
    # The role comes first: `HH_angle_corrected` is backscatter, and `incidence_HH` is not.
    return polarisation_in(name[: angle.start()]) or ANGLE if angle else polarisation_in(name)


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
    named = role_named(name)
    return ANGLE if named != polarisation_in(name) or degrees_in_unit(blocks) else named


def is_in_decibels(blocks: np.ndarray) -> bool:
    """Backscatter from the sea is weaker than 0 dB, and linear values are not negative."""
    values = blocks[np.isfinite(blocks) & (blocks != 0)]
    if not len(values) or np.median(values) < _WEAKEST_DECIBELS:
        return False
    return bool(np.quantile(values, 0.9) < 0 or np.median(values) < -1)


def linear_bands(
    bands: Sequence[np.ndarray], names: Sequence[str], *, is_stated: bool
) -> list[int]:
    """Find the bands of linear backscatter. `is_stated` tells that the scene surely has some.

    Smooth sea can hide that a band is one, so in a radar's few bands one vouches for its like.
    """
    evident = [k for k, band in enumerate(bands) if _is_linear_backscatter(names[k], band)]
    if not (is_stated or (evident and len(bands) <= MOST_RADAR_BANDS)):
        return evident
    is_named = any(role_named(name) in POLARISATIONS for name in names)
    calibrated = {bool(np.nanmedian(bands[k]) < 2) for k in evident} or {True, False}
    return [
        k
        for k, band in enumerate(bands)
        if k in evident
        or (
            len(np.unique(band[band > 0])) > 2
            and np.nanmedian(band) > 0
            and role_of(names[k], band) in (POLARISATIONS if is_named else (None,))
            and bool(np.nanmedian(band) < 2) in calibrated
        )
    ]


def _is_linear_backscatter(name: str, blocks: np.ndarray) -> bool:
    """It is positive and either names its polarisation or is speckled and skewed toward bright."""
    values = blocks[np.isfinite(blocks)]
    if not len(values) or np.median(values) < 0 or role_of(name, blocks) == ANGLE:
        return False
    low, middle, high = np.quantile(values, [0.01, 0.5, 0.99])
    if low == high or low < -high or (middle > 2 and high <= 255):  # a picture of bytes, perhaps
        return False
    steps = np.abs(np.diff(blocks))
    is_grainy = np.isfinite(steps).any() and np.nanmean(steps) > 0.08 * middle
    is_skewed = low > -high / 4 and high - middle > middle - low
    return bool(polarisation_in(name) or (is_grainy and is_skewed))
