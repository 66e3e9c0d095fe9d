"""Simulated dual-polarisation SAR scenes of sea ice, with their true stages and chart regions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .smoothing import blurred

LAND = 255

# Winter C-band, one row per stage: HH and HV in dB at 35 degrees, HH slope in dB per degree,
# and the spread of fine texture in dB. The first row is calm water; wind is added to it.
_SIGNATURES = np.array(
    [
        [-23.0, -35.0, -0.60, 0.3],
        [-22.0, -34.0, -0.27, 0.6],
        [-12.0, -29.5, -0.17, 0.8],
        [-16.5, -30.0, -0.24, 0.9],
        [-13.5, -24.0, -0.21, 2.0],
        [-10.0, -19.5, -0.16, 1.2],
    ]
)
_LOOKS = 10.0
_SUBSWATHS = 5
_REGION_PIXELS = 512 * 512 / 14
_SUBPIXELS = 2  # across a pixel of an ice edge


@dataclass(frozen=True)
class SimulatedScene:
    image: np.ndarray  # (2, size, size) float32: HH and HV in dB
    stages: np.ndarray  # (size, size) uint8: the six stage classes, or LAND
    regions: np.ndarray  # (size, size) int32: the chart's polygons from 0, and -1 on land
    ice: np.ndarray  # (size, size) float32: the share of each pixel that is ice
    leads: np.ndarray  # (size, size) bool: open water in cracks through the ice


def simulate(seed: int, size: int = 512, *, coast: bool = False) -> SimulatedScene:
    """Make one scene. The same arguments always give the same scene."""
    rng = np.random.default_rng(seed)
    rows, columns = np.mgrid[:size, :size] / size
    heading = rng.uniform(0, 2 * np.pi)
    into_pack = (rows - 0.5) * np.sin(heading) + (columns - 0.5) * np.cos(heading)
    packing = 0.55 + 1.2 * into_pack + 0.25 * _smooth_noise(rng, size, 50)
    concentration = np.clip(packing, 0, 1)

    stages, brightness, leads = _lay_ice(rng, concentration)
    image = _backscatter(rng, stages, brightness)
    regions = _draw_regions(rng, concentration)
    if coast:
        land = into_pack + 0.03 * _smooth_noise(rng, size, 14) > 0.45
        relief = 2.5 * _smooth_noise(rng, size, 2)[land]
        image[:, land] = np.array([[-9.0], [-17.0]]) + relief
        stages[land], regions[land] = LAND, -1
    ice = ((stages > 0) & (stages != LAND)).astype(np.float32)
    return SimulatedScene(image.astype(np.float32), stages, regions, ice, leads & (stages == 0))


def simulate_ice_edge(seed: int, size: int = 512) -> SimulatedScene:
    """Open water, a pack, and between them filaments that are often narrower than a pixel.

    Its regions are drawn as an analyst would: two huge pure ones, and narrow mixed ones between.
    """
    rng, fine = np.random.default_rng(seed), _SUBPIXELS * size
    heading = rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.sin(heading), np.cos(heading)], [np.cos(heading), -np.sin(heading)]])
    origins = _stirred(rng, fine)
    into_pack = np.tensordot(turn[0], origins - fine / 2, 1) / _SUBPIXELS
    patchiness = _smooth_noise(rng, fine, 3 * _SUBPIXELS)[tuple(origins.astype(int))]
    age = np.clip(np.rint(4 + into_pack / 150 + 0.4 * _smooth_noise(rng, fine, 30)), 3, 5)
    stages = np.where(into_pack > 22 * patchiness, age, 0).astype(np.uint8)

    def pixels(array: np.ndarray) -> np.ndarray:
        return array.reshape(*array.shape[:-2], size, _SUBPIXELS, size, _SUBPIXELS).mean((-3, -1))

    power = pixels(10 ** (_backscatter(rng, stages, np.zeros(stages.shape)) / 10))
    ice = pixels(stages > 0).astype(np.float32)
    zone = np.digitize(blurred(ice, 10), [0.02, 0.5, 0.97])
    stretch = (np.tensordot(turn[1], np.mgrid[:size, :size], 1) // 130).astype(int)
    polygon = zone + 4 * stretch * ((zone == 1) | (zone == 2))
    regions = np.unique(polygon, return_inverse=True)[1].reshape(size, size).astype(np.int32)
    stages = np.where(ice >= 0.5, age[::_SUBPIXELS, ::_SUBPIXELS], 0).astype(np.uint8)
    image = (10 * np.log10(power)).astype(np.float32)
    return SimulatedScene(image, stages, regions, ice, np.zeros((size, size), bool))


def _stirred(rng: np.random.Generator, size: int) -> np.ndarray:
    """Where each point (2, size, size) began, before steady eddies drew the ice into filaments."""
    down, across = np.gradient(_smooth_noise(rng, size, 18 * _SUBPIXELS))
    flow = np.stack([across, -down]) / np.hypot(down, across).mean()
    position = np.mgrid[:size, :size].astype(float)
    for _ in range(16):
        row, column = position.astype(int)
        position = np.clip(position - 2 * _SUBPIXELS * flow[:, row, column], 0, size - 1)
    return position


def _smooth_noise(
    rng: np.random.Generator, size: int, scale: float, stretch: float = 1.0
) -> np.ndarray:
    """Gaussian noise of unit variance, correlated over `scale` pixels, longer along one bearing."""
    down, across = np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)
    bearing = rng.uniform(0, np.pi)
    along = stretch * (down * np.sin(bearing) + across * np.cos(bearing))
    athwart = down * np.cos(bearing) - across * np.sin(bearing)
    gain = np.exp(-2 * (np.pi * scale) ** 2 * (along**2 + athwart**2))
    noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((size, size))) * gain, (size, size))
    return (noise - noise.mean()) / noise.std()


def _cells(
    rng: np.random.Generator, size: int, spacing: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ragged Voronoi cells: each pixel's cell, its gap to the next, and the cells' centres."""
    count = size // spacing + 3
    centres = (np.mgrid[:count, :count] - 1 + rng.random((2, count, count))) * spacing
    warp = np.stack([_smooth_noise(rng, size, spacing / 6) for _ in range(2)]) * spacing / 22
    position = np.clip(np.mgrid[:size, :size] + warp, 0, size - 1)
    row, column = (position // spacing).astype(int)
    near = np.stack([(row + i) * count + column + j for i in range(3) for j in range(3)])
    centres = centres.reshape(2, -1)
    distance = np.hypot(centres[0][near] - position[0], centres[1][near] - position[1])
    first, second = np.sort(distance, axis=0)[:2]
    cell = np.take_along_axis(near, distance.argmin(0)[None], 0)[0]
    return cell, second - first, np.clip(centres, 0, size - 1).astype(int)


def _lay_ice(
    rng: np.random.Generator, concentration: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Floes of three sizes, thin ice between them and leads: stages, dB offsets, and the leads."""
    size = len(concentration)
    age = 2.4 + 1.3 * concentration + 0.8 * _smooth_noise(rng, size, 60) + rng.normal(0, 0.3)
    frozen = concentration + 0.15 * _smooth_noise(rng, size, 10) > 0.8
    stages = np.where(frozen, np.where(_smooth_noise(rng, size, 30) > 0, 2, 1), 0)
    brightness = np.zeros((size, size))
    for spacing, chance in ((11, 0.55), (26, 0.5), (64, 0.5)):
        cell, gap, (row, column) = _cells(rng, size, spacing)
        present = rng.random(len(row)) < chance * concentration[row, column]
        floe = present[cell] & (gap > 1 + 0.12 * spacing * (1 - concentration))
        stage = np.clip(np.rint(rng.normal(age[row, column], 0.5)), 2, 5)
        stages[floe] = stage[cell[floe]]
        brightness[floe] = rng.normal(0, 0.8, len(row))[cell[floe]]
    leads = np.zeros((size, size), bool)
    for fill in (0, 1):
        field = _smooth_noise(rng, size, 28, stretch=3)
        from_crack = np.abs(field) / (np.hypot(*np.gradient(field)) + 1e-9)
        lead = (from_crack < 0.8 + 1.3 * _smooth_noise(rng, size, 25)) & (stages > 0)
        stages[lead], brightness[lead] = fill, 0
        leads |= lead
    return stages.astype(np.uint8), brightness, leads


def _backscatter(
    rng: np.random.Generator, stages: np.ndarray, brightness: np.ndarray
) -> np.ndarray:
    """What the radar sees of the stages, in dB."""
    size = len(stages)
    signatures = _SIGNATURES.copy()
    signatures[:, :2] += rng.normal(0, 0.6, (len(signatures), 1))
    hh, hv, slope, roughness = np.moveaxis(signatures[stages], -1, 0)

    swath = np.linspace(0, 1, size, endpoint=False)[:: rng.choice([-1, 1])]
    incidence = rng.uniform(22, 30) + 16 * swath - 35
    gusts = 2.0 * _smooth_noise(rng, size, 45) + 0.7 * _smooth_noise(rng, size, 3, stretch=6)
    wind = np.where(stages == 0, np.clip(rng.uniform(4, 10) + gusts, 0, 13), 0)
    surface = brightness + roughness * _smooth_noise(rng, size, 1.0)
    hh = hh + surface + wind + slope * incidence
    hv = hv + surface + 0.6 * wind - 0.12 * incidence

    subswath, within = np.divmod(swath * _SUBSWATHS, 1)
    floor = -26.5 - 0.9 * subswath + 6 * (within - 0.5) ** 2
    power = 10 ** (np.stack([hh, hv]) / 10) + 10 ** (floor / 10)
    return 10 * np.log10(power * rng.gamma(_LOOKS, 1 / _LOOKS, power.shape))


def _draw_regions(rng: np.random.Generator, concentration: np.ndarray) -> np.ndarray:
    """Compact regions of similar concentration, as an analyst would draw them."""
    size = len(concentration)
    points = np.stack([*np.mgrid[:size, :size], 260 * concentration], axis=-1).astype(np.float32)

    def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return ((centres**2).sum(1) - 2 * points @ centres.T).argmin(-1)

    sample = points[::4, ::4].reshape(-1, 3)
    centres = rng.choice(sample, max(6, round(size * size / _REGION_PIXELS)), replace=False)
    for _ in range(3):
        member = nearest(sample, centres)
        centres = np.stack([sample[member == k].mean(0) for k in np.unique(member)])
    return nearest(points, centres).astype(np.int32)
