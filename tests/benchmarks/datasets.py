"""The scenes that accuracy is reported on, and how their bags are split and spoilt."""

from dataclasses import replace
from functools import cache

import numpy as np

from floewise.tests.arrays import Scenes, simulated
from floewise.tests.paths import BUILD, FLOOD_SCENES, REAL_DATA

FOLDS = 5
TENTHS = "tenths"
REPORTED_SEEDS = range(10)  # settings were chosen on seeds from 100 up
SIMULATED = ("ice", "stages")
REAL = ("flood", "airsar")


def available():
    cached = all((BUILD / "bench" / f"{name}.npz").exists() for name in REAL)
    return SIMULATED + (REAL if cached or REAL_DATA.exists() else ())


@cache
def load(name):
    """Real sets are kept as arrays, so that a copy of build/bench serves where GDAL is absent."""
    if name in SIMULATED:
        return simulated(REPORTED_SEEDS, stages=name == "stages")
    path = BUILD / "bench" / f"{name}.npz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **vars(_flood() if name == "flood" else _airsar()))
    return Scenes(**np.load(path))


def fold_of_bags(count):
    return np.random.default_rng(2015).permutation(count) % FOLDS


def with_noise(scenes, deviation):
    """`deviation` may be TENTHS, for shares rounded as a chart rounds them."""
    if deviation == TENTHS:
        ice = scenes.shares[:, 1].round(1)
        return replace(scenes, shares=np.stack([1 - ice, ice], 1))
    return replace(scenes, shares=scenes.bounds.noisy(deviation, np.random.default_rng(7)).lower)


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
    images, truths, bags, shares = [], [], [], []
    for image, truth, chart in files:
        raster = gdal.Open(str(folder / image))
        pixels = raster.ReadAsArray().astype(np.float32)
        pixels[:, np.isnan(pixels).any(0)] = np.nan
        grid = gdal.Translate("", raster, format="MEM", bandList=[1], outputType=gdal.GDT_Int32)
        grid.GetRasterBand(1).Fill(-1)
        polygons = gdal.OpenEx(str(folder / chart))
        numbered = f"SELECT geom, fid - 1 + {len(shares)} AS bag FROM chart"
        gdal.Rasterize(grid, polygons, SQLStatement=numbered, attribute="bag")
        shares += [shares_of(row) for row in polygons.GetLayer()]
        images.append(pixels)
        truths.append(gdal.Open(str(folder / truth)).ReadAsArray())
        bags.append(np.where(np.isnan(pixels[0]), -1, grid.ReadAsArray()))
    return Scenes(np.stack(images), np.stack(truths), np.stack(bags), np.array(shares))
