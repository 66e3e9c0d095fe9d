"""Finding no data that a file does not declare, and filling gaps that are only dark HV."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.bands import ANGLE, CROSS_POLARISED, is_in_decibels, role_of

LOWEST_VALUE = -99.0  # Fill values are this low or lower, and backscatter never is.
_HIGHEST_VALUE = 1e30
_REPEATS = 16
_MOST_FILLS = 3  # at each end of a band's values
_FLOOR_GAP_DECIBELS = 3
# Lossy compression leaves noise of this strength in a picture's border, among exact pixels.
_RINGING, _RINGING_REACH, _EXACT_SHARE = 48, 4, 0.12


class Fill:
    """Learnt from a sample (windows, bands, height, width) in which declared gaps are NaN."""

    def __init__(self, sample: np.ndarray, names: Sequence[str], *, is_bytes: bool) -> None:
        bands = np.where(np.isfinite(sample), sample, np.nan).swapaxes(0, 1)
        self._lowest = [_lowest(band) for band in bands]
        self.values = [[] if is_bytes else _fill_values(band) for band in bands]
        for index, band in enumerate(bands):
            band[self._is_fill(band, index)] = np.nan
        has_data = np.isfinite(bands).any((1, 2, 3))
        self._empty = np.flatnonzero(~has_data & has_data.any()).tolist()
        roles = [role_of(name, band) for name, band in zip(names, bands)]
        imaged = [k for k, role in enumerate(roles) if role != ANGLE and k not in self._empty]
        self._imaged = imaged or list(range(len(bands)))
        # In bytes, zero is also black, so it is a border only if a corner has it.
        corners = bands[self._imaged][:, [0, 1, 2, 3], [0, 0, -1, -1], [0, -1, 0, -1]]
        has_zeros = not is_bytes or bool((corners == 0).all(0).any())
        floor = None if is_bytes else _shared_floor(bands[self._imaged])
        self.borders = [0.0] * has_zeros + ([floor] if floor else [])
        self.margin = _RINGING_REACH if is_bytes and has_zeros else 0
        self._darkest = _noise_floors(bands, roles, self._imaged)

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """Leaves a pixel missing in all bands or in none, and cuts `margin` from each side."""
        missing = np.zeros(pixels.shape[1:], bool)
        for border in self.borders:
            missing |= self._outside_swath(pixels, border)
        for index, band in enumerate(pixels):
            if index in self._empty:
                band[:] = 0
            elif index in self._darkest:
                band[self._is_fill(band, index)] = self._darkest[index]
            else:
                missing |= self._is_fill(band, index)
        if missing.any():
            pixels[:, missing] = np.nan
        inner = slice(self.margin, -self.margin or None)
        return pixels[:, inner, inner]

    def _is_fill(self, band: np.ndarray, index: int) -> np.ndarray:
        is_fill = ~((band > self._lowest[index]) & (band < _HIGHEST_VALUE))
        for value in self.values[index]:
            is_fill |= band == value
        return is_fill

    def _outside_swath(self, pixels: np.ndarray, border: float) -> np.ndarray:
        """Products and pictures paint their borders with one value, and do not say so."""
        outside = np.ones(pixels.shape[1:], bool)
        for index in self._imaged:
            if not outside.any():
                return outside
            outside &= pixels[index] == border
        if self.margin and outside.any():
            is_dark = (pixels[self._imaged] <= _RINGING).all(0)
            outside |= is_dark & (_share_around(outside, self.margin) > _EXACT_SHARE)
        return outside


def _lowest(band: np.ndarray) -> float:
    """Find the limit under which values are fill, unless ordinary ones run on past it."""
    above = band[(band > LOWEST_VALUE) & (band < _HIGHEST_VALUE)]
    # A fill value counts as a few pixels however many it covers.
    weights = np.minimum(np.unique(band[band <= LOWEST_VALUE], return_counts=True)[1], _REPEATS)
    if len(above) <= weights.sum():
        return -_HIGHEST_VALUE
    reach = LOWEST_VALUE - np.ptp(np.quantile(above, [0.25, 0.75]))
    just_below = np.unique(band[(band <= LOWEST_VALUE) & (band > reach)])
    return LOWEST_VALUE if len(just_below) <= 1 + len(above) / 1000 else -_HIGHEST_VALUE


def _fill_values(band: np.ndarray) -> list[float]:
    """Extremes that repeat, further from the other values than those spread; and 0 among dB."""
    values, counts = np.unique(band[np.isfinite(band)], return_counts=True)
    if len(values) < _REPEATS:
        return []
    spread = np.ptp(np.quantile(values[_MOST_FILLS:-_MOST_FILLS], [0.01, 0.99]))
    found: list[float] = []
    for inward, repeats in ((values, counts), (values[::-1], counts[::-1])):
        for n in range(1, _MOST_FILLS + 1):
            if repeats[:n].min() >= _REPEATS and abs(inward[n - 1] - inward[n]) > spread:
                found += [value for value in inward[:n].tolist() if value and value not in found]
    rest = values[~np.isin(values, found)]
    # Rounded values repeat too, but then so do those next to them.
    beside = counts[np.argsort(np.abs(values))[1:3]].max()
    if counts[values == 0].sum() >= max(_REPEATS, 4 * beside) and is_in_decibels(rest):
        found.append(0.0)
    return found


def _shared_floor(bands: np.ndarray) -> float | None:
    """Find the value that a border of zeros became when it was floored and turned into dB.

    It is the least of every band, at the same pixels, and lies well under the rest of one band.
    """
    if not all(map(is_in_decibels, bands)):
        return None
    floor = np.nanmin(bands)
    darkest = np.where(bands > floor, bands, np.inf).min((1, 2, 3))
    is_apart = (np.isfinite(darkest) & (darkest > floor + _FLOOR_GAP_DECIBELS)).any()
    return float(floor) if is_apart and (bands == floor).all(0).sum() >= _REPEATS else None


def _noise_floors(
    bands: np.ndarray, roles: Sequence[str | None], imaged: list[int]
) -> dict[int, float]:
    """The darkest value of each cross-polarised band whose gaps are where it fell under the noise.

    Such gaps are ragged. A band that lacks a solid piece of the scene has no data there.
    """
    crossed = [k for k in imaged if roles[k] in CROSS_POLARISED]
    if len(imaged) == 2 and not any(roles[k] for k in imaged) and np.isfinite(bands).any():
        crossed = [min(imaged, key=lambda k: np.nanmedian(bands[k]))]
    others = [k for k in imaged if k not in crossed]
    floors = {}
    for k in crossed if others else ():
        valid = np.isfinite(bands[k])
        gaps = ~valid & (np.isfinite(bands[others]) & (bands[others] != 0)).all(0)
        is_ragged = (gaps[..., 1:-1] & valid[..., :-2] & valid[..., 2:]).any()
        if valid.any() and (is_ragged or not gaps.any()):
            floors[k] = float(bands[k][valid].min())
    return floors


def _share_around(mask: np.ndarray, reach: int) -> np.ndarray:
    side, sums = 2 * reach + 1, np.pad(mask, (reach + 1, reach)).cumsum(0, np.int32).cumsum(1)
    down = sums[side:] - sums[:-side]
    return (down[:, side:] - down[:, :-side]) / side**2
