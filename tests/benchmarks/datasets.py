"""The scenes that accuracy is reported on, and how their bags are split and spoilt."""

from dataclasses import replace
from functools import cache

import numpy as np

from floewise.tests.arrays import Scenes, simulated, simulated_ice_edges
from floewise.tests.paths import BUILD, FLOOD_SCENES, REAL_DATA

FOLDS = 5
TENTHS, OVERSTATED, DRIFTED = "tenths", "overstated", "drifted"
REPORTED_SEEDS = range(10)  # settings were chosen on seeds from 100 up
SIMULATED = ("ice", "stages")
REAL = ("flood", "airsar")
_DRIFT = (6, 8)  # rows and columns, which make ten pixels


def available():
    cached = all((BUILD / "bench" / f"{name}.npz").exists() for name in REAL)
    return SIMULATED + (REAL if cached or REAL_DATA.exists() else ())


@cache
def load(name):
    """Real sets are kept as arrays, so that a copy of build/bench serves where GDAL is absent."""
    if name in SIMULATED:
        return simulated(REPORTED_SEEDS, stages=name == "stages")
    if name == "edge":
        return simulated_ice_edges(REPORTED_SEEDS[:4])
    if name == "thermal":
        frames = load("ponds")
        ice = frames.shares[:, 1]
        truth = (frames.truth == 1).astype(np.uint8)
        return replace(frames, truth=truth, shares=np.stack([1 - ice, ice], 1))
    path = BUILD / "bench" / f"{name}.npz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **vars({"flood": _flood, "airsar": _airsar, "ponds": _ponds}[name]()))
    return Scenes(**np.load(path))


def fold_of_bags(count):
    return np.random.default_rng(2015).permutation(count) % FOLDS


def with_noise(scenes, deviation):
    """Instead of a number, `deviation` may name a fault of charts of ice and water.

    TENTHS rounds the shares, OVERSTATED adds a tenth wherever there is a twentieth of ice or more,
    and DRIFTED lays the polygons ten pixels off.
    """
    if deviation == DRIFTED:
        moved = np.pad(scenes.bag, [(0, 0), *((by, 0) for by in _DRIFT)], "edge")
        return replace(scenes, bag=moved[:, : -_DRIFT[0], : -_DRIFT[1]])
    if deviation in (TENTHS, OVERSTATED):
        ice = scenes.shares[:, 1]
        ice = ice.round(1) if deviation == TENTHS else np.minimum(ice + 0.1 * (ice >= 0.05), 1)
        return replace(scenes, shares=np.stack([1 - ice, ice], 1))
    return replace(scenes, shares=scenes.bounds.noisy(deviation, np.random.default_rng(7)).lower)


def _ponds():
    """The thermal frames as water, ice and pond."""
    files = [(f"{n:02}.tif", f"{n:02}_truth.tif", "chart.gpkg") for n in range(11)]
    fields = ("water", "ice", "pond")
    return _read(REAL_DATA / "seaice" / "thermal", files, lambda row: [row[f] for f in fields])


def _flood():
    files = [(f"{n}.tif", f"{n}_truth.tif", f"{n}_chart.gpkg") for n in FLOOD_SCENES]
    return _read(REAL_DATA / "flood", files, lambda row: [1 - row["flooded"], row["flooded"]])


def _airsar():
    fields = ("soil", "mountain", "water", "urban", "vegetation")
    files = [("image.tif", "truth.tif", "chart.gpkg")]
    return _read(REAL_DATA / "airsar", files, lambda row: [row[field] for field in fields])


def _read(folder, files, shares_of):
    from osgeo import gdal

    gdal.UseExceptions()
    images, truths, bags, shares, firsts = [], [], [], [], {}
    for image, truth, chart in files:
        raster = gdal.Open(str(folder / image))
        pixels = np.array(raster.ReadAsArray(), np.float32, ndmin=3)
        pixels[:, np.isnan(pixels).any(0)] = np.nan
        grid = gdal.Translate("", raster, format="MEM", bandList=[1], outputType=gdal.GDT_Int32)
        grid.GetRasterBand(1).Fill(-1)
        polygons = gdal.OpenEx(str(folder / chart))
        if chart not in firsts:
            firsts[chart] = len(shares)
            shares += [shares_of(row) for row in polygons.GetLayer()]
        numbered = f"SELECT geom, fid - 1 + {firsts[chart]} AS bag FROM chart"
        gdal.Rasterize(grid, polygons, SQLStatement=numbered, attribute="bag")
        images.append(pixels)
        truths.append(gdal.Open(str(folder / truth)).ReadAsArray())
        bags.append(np.where(np.isnan(pixels[0]), -1, grid.ReadAsArray()))
    return Scenes(np.stack(images), np.stack(truths), np.stack(bags), np.array(shares))
