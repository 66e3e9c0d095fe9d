"""How backscatter is stored. A unit is the factor of log10 that gives decibels.

Values come as small blocks of pixels (blocks, height, width), with NaN for no data.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import numpy as np

from .bands import CO_POLARISED, CROSS_POLARISED, linear_bands, polarisation_in
from .errors import UserError
from .i18n import tr

AS_STORED, POWER, AMPLITUDE = 0, 10, 20
LINEAR = (POWER, AMPLITUDE)
DECISIVE = float(np.log(3))  # the log odds from which evidence settles a unit

# A scene's usual median backscatter in dB, co- and cross-polarised, and its deviation.
_CO_DECIBELS, _CROSS_DECIBELS, _LEVEL_DEVIATION = -12.5, -24.0, 4.5
_USUALLY = 0.85  # how often an unnamed band is co-polarised if it is the brightest, and else not
# The mean and deviation of `speckle_skew` over scenes in power. Amplitude doubles both.
_SKEW, _SKEW_DEVIATION = 0.62, 0.18
_BLOCK = 8
_NAMES = {
    POWER: r"(?i:intensity|power|m2/m2)|_RTC\d+_[A-Z]_[gs]p",
    AMPLITUDE: r"(?i:amplitude|magnitude)|_RTC\d+_[A-Z]_[gs]a",
}


def unit_named(texts: Iterable[str]) -> int | None:
    """The linear unit that a band's metadata, its name or a HyP3 file name states."""
    for text in texts:
        stated = [unit for unit, pattern in _NAMES.items() if re.search(pattern, text)]
        if len(stated) == 1:
            return stated[0]
    return None


def unit_names() -> dict[int, str]:
    return {AS_STORED: tr("dB"), POWER: tr("linear power"), AMPLITUDE: tr("amplitude")}


def unit_question(scene: str) -> UserError:
    return UserError(
        tr(
            "The values in {scene} could be linear power or amplitude. Choose which under "
            "Unit of the backscatter, or convert the scene to dB.",
            scene=scene,
        )
    )


def surprise(bands: Sequence[np.ndarray], names: Sequence[str]) -> dict[int, float]:
    """For each linear unit, minus the log likelihood of these bands' levels, speckle and names."""
    medians = np.array([max(float(np.nanmedian(band)), 1e-5) for band in bands])
    if is_uncalibrated(bands):
        return {POWER: 2 * DECISIVE, AMPLITUDE: 0.0}  # Products store their numbers as amplitude.
    stated = dict.fromkeys(CO_POLARISED, 1.0) | dict.fromkeys(CROSS_POLARISED, 0.0)
    usual = np.where(medians == medians.max(), _USUALLY, 1 - _USUALLY)
    is_co = np.array([stated.get(polarisation_in(n) or "", p) for n, p in zip(names, usual)])
    skew, error = speckle_skew(bands[int(medians.argmax())])
    found = {}
    for unit in LINEAR:
        levels, gain = unit * np.log10(medians), unit / POWER
        deviation = np.hypot(gain * _SKEW_DEVIATION, error)
        # Filtered scenes have no speckle, so no skew is ever impossible.
        speckle = np.exp(-(((skew - gain * _SKEW) / deviation) ** 2) / 2) / deviation + 0.15
        co, cross = (
            np.exp(-(((levels - centre) / _LEVEL_DEVIATION) ** 2) / 2)
            for centre in (_CO_DECIBELS, _CROSS_DECIBELS)
        )
        found[unit] = float(
            -np.log(is_co * co + (1 - is_co) * cross).sum() - np.log(gain * speckle)
        )
    if any(re.search(r"(?i)(sigma|gamma|beta)_?(0|nought)", name) for name in names):
        found[AMPLITUDE] += 2 * DECISIVE  # These are powers, though some users take their root.
    return found


def likeliest_units(
    bands: Sequence[np.ndarray], names: Sequence[str], stated: int | None
) -> list[int]:
    """Give each band's unit: AS_STORED for any but linear backscatter."""
    linear = linear_bands(bands, names, is_stated=bool(stated))
    unit = stated
    if linear and unit is None:
        unit = min(
            LINEAR, key=surprise([bands[k] for k in linear], [names[k] for k in linear]).__getitem__
        )
    return [(unit or AS_STORED) * (k in linear) for k in range(len(bands))]


def is_uncalibrated(bands: Sequence[np.ndarray]) -> bool:
    return all(np.nanmedian(band) > 2 for band in bands)


def speckle_skew(blocks: np.ndarray) -> tuple[float, float]:
    """Minus the third log-cumulant over the square of the second, and its standard error.

    For gamma-distributed power it is just under 1, whatever the level and the number of looks,
    and texture lowers it. Taking the square root of the values doubles it.
    """
    rows, columns = (side // _BLOCK for side in blocks.shape[1:])
    cut = blocks[:, : rows * _BLOCK, : columns * _BLOCK]
    cut = cut.reshape(len(blocks), rows, _BLOCK, columns, _BLOCK).swapaxes(2, 3)
    cut = cut.reshape(-1, _BLOCK**2).astype(float)
    logs = np.log(cut[(cut > 0).all(1) & (np.ptp(cut, axis=1) > 0)])
    if len(logs) < 16:
        return 0.0, 1e3
    logs -= logs.mean(1, keepdims=True)
    second, third = (logs**2).mean(1), (logs**3).mean(1)
    skews = (-third / second**2)[second <= np.quantile(second, 0.7)]  # Edges are left out.
    return float(skews.mean()), float(skews.std() / len(skews) ** 0.5)
