"""Greenland's chart loses a tongue of ice, and clicks in the dock bring it back."""

import shutil

import numpy as np
from osgeo import gdal
from scipy import ndimage

from floewise.tests.benchmarks.fresh import fresh_install
from floewise.tests.benchmarks.report import table
from floewise.tests.paths import REAL_DATA

GREENLAND = REAL_DATA / "seaice" / "greenland"
TONGUE, CLICKS = 3, 4  # The tongue is a 4/10 polygon that lies in bright water.


def main():
    if not REAL_DATA.exists():
        return
    install = fresh_install("missed_ice")
    scene, chart = (install.folder / name for name in ("scene.tif", "chart.gpkg"))
    gdal.Translate(str(scene), str(GREENLAND / scene.name))
    shutil.copyfile(GREENLAND / chart.name, chart)
    tongue, water = (burnt(scene, chart, where) for where in (f"fid = {TONGUE}", "POLY_TYPE = 'W'"))
    gdal.OpenEx(str(chart), gdal.OF_UPDATE).ExecuteSQL(
        f"UPDATE chart SET CT = '01', CA = '-9', CB = '-9', CC = '-9' WHERE fid = {TONGUE}"
    )
    # The analyst clicks the spot that is darkest in HH in each part of the tongue.
    brightness = ndimage.uniform_filter(np.nan_to_num(gdal.Open(str(scene)).ReadAsArray()[0]), 3)
    parts = np.array_split(np.flatnonzero(tongue), CLICKS)
    pixels = [int(part[brightness.ravel()[part].argmin()]) for part in parts]
    verdict = install.journey("missed_ice", 400, scene=scene, chart=chart, pixels=pixels)
    assert verdict == "ok", verdict
    rows = []
    for title, name in (("Before", "m.tif"), (f"After {CLICKS} clicks", "scene_corrected.tif")):
        ice = gdal.Open(str(install.folder / name)).ReadAsArray() == 1
        rows.append((title, 100 * ice[tongue].mean(), int(ice[water].sum())))
    table("A missed tongue", ("", "Ice in the tongue (%)", "Pixels of ice in charted water"), rows)


def burnt(scene, chart, where):
    raster = gdal.Translate("", str(scene), format="MEM", bandList=[1], noData="none")
    raster.GetRasterBand(1).Fill(0)
    gdal.Rasterize(raster, str(chart), burnValues=[1], where=where)
    return raster.ReadAsArray() == 1
