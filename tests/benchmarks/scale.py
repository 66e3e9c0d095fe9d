"""Algorithms through qgis_process on a small scene and a full-size one, beside Orfeo ToolBox."""

import os
import shutil
import subprocess
import time

import numpy as np
from osgeo import gdal, ogr, osr

from floewise.plugin.core.simulation import simulate
from floewise.tests import products
from floewise.tests.benchmarks.fresh import fresh_install
from floewise.tests.benchmarks.report import table
from floewise.tests.paths import REAL_DATA

SIDES = [int(side) for side in os.environ.get("SIDES", "1000,10000").split(",")]
PEER_SIDE = 2000  # Orfeo ToolBox maps a corner of the scene, to spare minutes
CELL = 141  # which gives 5,041 polygons at 10,000 pixels


def main():
    install = fresh_install("scale")
    for side in SIDES:
        make_inputs(install.folder, side)
        table(
            f"{side:,} x {side:,} x 2",
            ("Work", "Seconds", "Peak GB", "Mpx/s"),
            timings(install, side),
        )
    table("Other inputs", ("Work", "Seconds", "Peak GB"), others(install))
    shutil.rmtree(install.folder)


def measured(command, environment, folder):
    """Seconds, and the peak memory of the command and its children together."""
    started, peak = time.perf_counter(), 0
    with (folder / "log.txt").open("w") as log:
        options = {"env": environment, "cwd": folder, "stdout": log, "stderr": log}
        process = subprocess.Popen(command, start_new_session=True, **options)
        while True:
            try:
                process.wait(0.25)
                break
            except subprocess.TimeoutExpired:
                sizes = subprocess.run(
                    ["ps", "-o", "rss=", "-g", str(process.pid)], capture_output=True
                )
                peak = max(peak, sum(map(int, sizes.stdout.split())))
    assert process.returncode == 0, (folder / "log.txt").read_text()
    return time.perf_counter() - started, f"{peak / 2**20:.2f}"


def ours(install, algorithm, **parameters):
    return measured(install.command(algorithm, **parameters), install.environment(), install.folder)


def timings(install, side):
    scene, model = {"RASTER": "scene.tif"}, {"MODEL": "m.floewise"}
    jobs = [
        ("extractbags", {**scene, "CHART": "chart.gpkg", "OUTPUT": "bags.gpkg"}),
        ("mapfromchart", {**scene, **model, "CHART": "chart.gpkg", "OUTPUT": "map.tif"}),
        ("classify", {**scene, **model, "OUTPUT": "c.tif"}),
        ("classify, 32-bit", {**scene, **model, "OUTPUT": "c.tif", "REDUCED_PRECISION": "false"}),
        ("draftchart", {"RASTER": "map.tif", "OUTPUT": "d.gpkg", "ICE_EDGE": "e.gpkg"}),
        ("accuracy", {"RASTER": "map.tif", "TRUTH": "truth.tif", "REPORT": "r.html"}),
        ("suggestpixels", {**scene, "OUTPUT": "p.gpkg"}),
        ("mapfromlabels", {**scene, "LABELS": "labels.gpkg", "OUTPUT": "c.tif"}),
    ]
    for title, parameters in jobs:
        taken, peak = ours(install, title.split(",")[0], **parameters)
        yield title, taken, peak, f"{side**2 / taken / 1e6:.2f}"
    if side > PEER_SIDE and shutil.which("otbcli_ImageClassifier"):
        gdal.Translate(
            str(install.folder / "part.tif"),
            str(install.folder / "scene.tif"),
            srcWin=[0, 0, PEER_SIDE, PEER_SIDE],
        )
        for learner in ("rf", "libsvm"):
            plain = {"PATH": "/usr/bin:/bin"}, install.folder
            training = "-io.il scene.tif -io.vd labels.gpkg -sample.vfn class"
            training += f" -sample.vtr 0 -io.out otb.txt -classifier {learner}"
            measured(["otbcli_TrainImagesClassifier", *training.split()], *plain)
            mapping = "otbcli_ImageClassifier -in part.tif -model otb.txt -out otb.tif uint8"
            taken, peak = measured(mapping.split(), *plain)
            yield (
                f"Orfeo ToolBox {learner}, {PEER_SIDE:,} square",
                taken,
                peak,
                f"{PEER_SIDE**2 / taken / 1e6:.2f}",
            )


def others(install):
    if REAL_DATA.exists():
        random = np.random.default_rng(0)

        def speckled(_, top, count):
            return random.integers(150, 500, (count, products.EW_WIDTH), np.uint16)

        safe = products.sentinel1(install.folder, speckled, ())
        archive = shutil.make_archive(str(install.folder / "ew"), "zip", install.folder, safe.name)
        yield (
            "preparescene, a zipped EW product",
            *ours(install, "preparescene", INPUT=archive, OUTPUT="s1.tif"),
        )
    # A hundred scenes are views of the last one, each with a nudged grid and so its own identity.
    bags = []
    for number in range(100):
        view = gdal.Translate(
            str(install.folder / f"{number}.vrt"), str(install.folder / "scene.tif")
        )
        view.SetGeoTransform((number / 100, 100, 0, 0, 0, -100))
        view = None
        bags.append(bags_for(install.folder, number))
    yield (
        "train on 100 such scenes, quick",
        *ours(install, "train", BAGS=bags, EFFORT=0, MODEL="m.floewise"),
    )


def bags_for(folder, number):
    from floewise.plugin.geo.scene import Scene

    identity, path = Scene(str(folder / f"{number}.vrt")).id, str(folder / f"bags{number}.gpkg")
    columns = "geom, lo_0, hi_0, lo_1, hi_1, classes, version, "
    columns += f"'{number}.vrt' AS scene, '{identity}' AS scene_id"
    gdal.VectorTranslate(
        path,
        str(folder / "bags.gpkg"),
        SQLStatement=f"SELECT {columns} FROM bags WHERE fid % 20 = {number % 20}",
    )
    return path


def make_inputs(folder, side):
    """A simulated scene mirrored out to size, its truth, a chart of squares, and 500 labels."""
    source, polar = simulate(31, 1000), osr.SpatialReference()
    polar.ImportFromEPSG(3413)
    more = (0, side - 1000)
    truth = np.pad(np.minimum(source.stages, 1), more, "symmetric")
    for name, bands, kind in (
        ("scene", source.image, gdal.GDT_Float32),
        ("truth", truth[None], gdal.GDT_Byte),
    ):
        raster = gdal.GetDriverByName("GTiff").Create(
            str(folder / f"{name}.tif"),
            side,
            side,
            len(bands),
            kind,
            ["TILED=YES", "INTERLEAVE=BAND"],
        )
        raster.SetGeoTransform((0, 100, 0, 0, 0, -100))
        raster.SetSpatialRef(polar)
        for number, band in enumerate(bands, 1):
            raster.GetRasterBand(number).WriteArray(
                np.pad(band, (0, side - len(band)), "symmetric")
            )
        raster = None

    def square(top, left):
        corners = [
            (left, top),
            (left + CELL, top),
            (left + CELL, top + CELL),
            (left, top + CELL),
            (left, top),
        ]
        share = round(10 * truth[top : top + CELL, left : left + CELL].mean())
        return f"POLYGON(({', '.join(f'{100 * x} {-100 * y}' for x, y in corners)}))", {
            0: 0,
            10: 92,
        }.get(share, 10 * share)

    chart = [square(top, left) for top in range(0, side, CELL) for left in range(0, side, CELL)]
    places = np.random.default_rng(0).integers(side, size=(500, 2))
    labels = [(f"POINT({100 * c + 50} {-100 * r - 50})", int(truth[r, c])) for r, c in places]
    for name, field, rows in (("chart", "CT", chart), ("labels", "class", labels)):
        (folder / f"{name}.gpkg").unlink(missing_ok=True)
        file = ogr.GetDriverByName("GPKG").CreateDataSource(str(folder / f"{name}.gpkg"))
        layer = file.CreateLayer(
            name, polar, ogr.CreateGeometryFromWkt(rows[0][0]).GetGeometryType()
        )
        layer.CreateField(ogr.FieldDefn(field, ogr.OFTInteger))
        layer.StartTransaction()
        for wkt, value in rows:
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(ogr.CreateGeometryFromWkt(wkt))
            feature.SetField(0, value)
            layer.CreateFeature(feature)
        layer.CommitTransaction()
