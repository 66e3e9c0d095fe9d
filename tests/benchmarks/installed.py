"""Bags, training and classification through qgis_process, from a clean install."""

import tempfile
from pathlib import Path

import numpy as np
from osgeo import gdal

from floewise.tests.benchmarks.report import table
from floewise.tests.installs import Install, plugin_zip
from floewise.tests.paths import FLOOD_SCENES, REAL_DATA

FOLDS = 5


def held_out_accuracy(install, folds=range(FOLDS), **training):
    """The share of held-out pixels that are right, on the five flood scenes."""
    flood, folder, right = REAL_DATA / "flood", install.folder, []
    for name in FLOOD_SCENES:
        inputs = {"RASTER": flood / f"{name}.tif", "CHART": flood / f"{name}_chart.gpkg"}
        install.succeed("extractbags", **inputs, OUTPUT=folder / f"{name}.gpkg")
    for fold in folds:
        bags = [f"{folder / name}.gpkg|subset=polygon % {FOLDS} <> {fold}" for name in FLOOD_SCENES]
        install.succeed("train", BAGS=bags, MODEL=folder / "m.floewise", **training)
        for name in FLOOD_SCENES:
            inputs = {"RASTER": flood / f"{name}.tif", "MODEL": folder / "m.floewise"}
            install.succeed("classify", **inputs, OUTPUT=folder / "m.tif")
            truth = gdal.Translate("", str(flood / f"{name}_truth.tif"), format="MEM")
            values = truth.ReadAsArray()
            truth.GetRasterBand(1).Fill(0)
            gdal.Rasterize(
                truth,
                str(folder / f"{name}.gpkg"),
                burnValues=[1],
                where=f"polygon % {FOLDS} = {fold}",
            )
            scored = (truth.ReadAsArray() == 1) & (values != 255)
            right.append((gdal.Open(str(folder / "m.tif")).ReadAsArray() == values)[scored])
    return float(np.concatenate(right).mean())


def main():
    if not REAL_DATA.exists():
        return
    gdal.UseExceptions()
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder)).add(plugin_zip(Path(folder, "floewise.zip")))
        methods = enumerate(("Default", "Alter-CNN as published"))
        rows = ((name, 100 * held_out_accuracy(install, METHOD=n)) for n, name in methods)
        table("Flood set through qgis_process, five folds", ("", "Accuracy (%)"), rows)
