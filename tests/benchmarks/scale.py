"""Algorithms through qgis_process on small and full-size inputs, beside Orfeo ToolBox."""

import json
import shutil
import subprocess
import time
from contextlib import suppress
from datetime import date, timedelta

import numpy as np
from osgeo import gdal

from floewise.tests import products
from floewise.tests.benchmarks.fresh import fresh_install
from floewise.tests.benchmarks.large_inputs import make_inputs, views_with_bags
from floewise.tests.benchmarks.report import table
from floewise.tests.paths import REAL_DATA

SIDES = (1000, 3162, 10_000)  # ten times the pixels and the polygons at each step
MIDDLE_SIDE = SIDES[1]
HEADER = ("Work", "Seconds", "Peak memory (GB)", "Peak temporary disk (MB)")
SCENE, MODEL = {"RASTER": "scene.tif"}, {"MODEL": "m.floewise"}
JOBS = {
    "extractbags": {**SCENE, "CHART": "chart.gpkg", "OUTPUT": "bags.gpkg"},
    "mapfromchart": {**SCENE, **MODEL, "CHART": "chart.gpkg", "OUTPUT": "map.tif"},
    "classify": {**SCENE, **MODEL, "OUTPUT": "c.tif"},
    "classify, 32-bit": {**SCENE, **MODEL, "OUTPUT": "c.tif", "REDUCED_PRECISION": "false"},
    "classify, guided, with probabilities": {
        **SCENE,
        **MODEL,
        "BAGS": "bags.gpkg",
        "OUTPUT": "c.tif",
        "PROBABILITY": "p.tif",
    },
    "crossvalidate, InvCal": {"BAGS": "bags.gpkg", "METHODS": 3, "OUTPUT": "x.csv"},
    "simulatelabelling, one run": {
        **SCENE,
        "TRUTH": "truth.tif",
        "HEURISTICS": 0,
        "REPEATS": 1,
        "OUTPUT": "x.csv",
    },
    "draftchart": {"RASTER": "map.tif", "OUTPUT": "d.gpkg", "ICE_EDGE": "e.gpkg"},
    "accuracy": {"RASTER": "map.tif", "TRUTH": "truth.tif", "REPORT": "r.html"},
    "suggestpixels": {**SCENE, "OUTPUT": "p.gpkg"},
    "mapfromlabels": {**SCENE, "LABELS": "labels.gpkg", "OUTPUT": "c.tif"},
}


def main():
    install = fresh_install("scale")
    for side in SIDES:
        make_inputs(install.folder, side)
        header = *HEADER, "Mpx/s"
        table(f"{side:,} x {side:,} x 2", header, timings(install, side))
        table("In QGIS's window", ("Action", "Window held (ms)", "Done (ms)"), in_window(install))
    table("Other inputs", HEADER, others(install))
    shutil.rmtree(install.folder)


def measured(command, environment, folder):
    """Seconds, the peak memory of the command and its children together, and the peak disk."""
    started, memory, disk = time.perf_counter(), 0, 0
    with (folder / "log.txt").open("w") as log:
        options = {"env": environment, "cwd": folder, "stdout": log, "stderr": log}
        process = subprocess.Popen(command, start_new_session=True, **options)
        while process.returncode is None:
            sizes = subprocess.run(
                ["ps", "-o", "rss=", "-g", str(process.pid)], capture_output=True
            )
            memory = max(memory, sum(map(int, sizes.stdout.split())))
            with suppress(FileNotFoundError):
                files = *folder.glob("tmp/floewise-*/**/*"), *folder.glob(".*.partial/*")
                disk = max(disk, sum(file.stat().st_size for file in files))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.25)
    assert process.returncode == 0, (folder / "log.txt").read_text()
    return time.perf_counter() - started, f"{memory / 2**20:.2f}", disk // 2**20


def ours(install, algorithm, **parameters):
    return measured(install.command(algorithm, **parameters), install.environment(), install.folder)


def timings(install, side):
    def row(title, taken, *peaks):
        return title, taken, *peaks, f"{side**2 / taken / 1e6:.2f}"

    for title, parameters in JOBS.items():
        yield row(title, *ours(install, title.split(",")[0], **parameters))
    if shutil.which("otbcli_ImageClassifier"):
        for learner in ("rf", "libsvm"):
            yield row(f"Orfeo ToolBox {learner}", *orfeo(install, learner))


def orfeo(install, learner):
    plain = {"PATH": "/usr/bin:/bin"}, install.folder
    training = "-io.il scene.tif -io.vd labels.gpkg -sample.vfn class"
    training += f" -sample.vtr 0 -io.out otb.txt -classifier {learner}"
    measured(["otbcli_TrainImagesClassifier", *training.split()], *plain)
    mapping = "otbcli_ImageClassifier -in scene.tif -model otb.txt -out otb.tif uint8"
    return measured(mapping.split(), *plain)


def a_days_chart(install):
    """Ten copies of the largest map lie in two rows, and overlap by a fifth."""
    maps = [f"map_20200302T{hour:02}00.tif" for hour in range(10)]
    for number, name in enumerate(maps):
        copy = gdal.OpenEx(
            shutil.copy(install.folder / "map.tif", install.folder / name), gdal.OF_UPDATE
        )
        copy.SetGeoTransform((number % 5 * 8e5 - 2e6, 100, 0, number // 5 * 8e5, 0, -100))
        del copy
    update = {"RASTERS": maps, "CHART": "d.gpkg", "OUTPUT": "u.gpkg", "REPORT": "u.html"}
    yield "updatechart, ten of the largest maps", *ours(install, "updatechart", **update)
    yield "publishchart, of that", *ours(install, "publishchart", CHART="u.gpkg", OUTPUT="out")


def a_folder(install, count=500):
    """Each scene has a day and a chart of its own."""
    folder = install.folder / "season"
    folder.mkdir()
    make_inputs(folder, MIDDLE_SIDE)
    for day in (date(2020, 1, 1) + timedelta(number) for number in range(count)):
        scene = gdal.Translate(str(folder / f"{day:%Y%m%d}.vrt"), str(folder / "scene.tif"))
        scene.SetGeoTransform((day.toordinal() % count / 100, 100, 0, 0, 0, -100))
        del scene
        shutil.copy(folder / "chart.gpkg", folder / f"{day:%Y%m%d}.gpkg")
    figures = ours(install, "bagsfromfolder", SCENES=folder, OUTPUT="season.gpkg")
    yield f"bagsfromfolder, {count} scenes {MIDDLE_SIDE:,} square", *figures


def in_window(install):
    for labels in install.folder.glob("scene_labels*"):
        labels.unlink()
    verdict = install.enable("processing").journey("timings")
    install.enable()
    assert verdict == "ok", verdict
    return json.loads((install.folder / "timings.json").read_text())


def others(install):
    yield from a_days_chart(install)
    yield from a_folder(install)
    if REAL_DATA.exists():
        random = np.random.default_rng(0)

        def speckled(_, top, count):
            return random.integers(150, 500, (count, products.EW_WIDTH), np.uint16)

        safe = products.sentinel1(install.folder, speckled, ())
        archive = shutil.make_archive(str(install.folder / "ew"), "zip", install.folder, safe.name)
        figures = ours(install, "preparescene", INPUT=archive, OUTPUT="s1.tif")
        yield "preparescene, a zipped EW product", *figures
    bags = list(views_with_bags(install.folder, 500))
    figures = ours(install, "train", BAGS=bags, EFFORT=0, **MODEL)
    yield "train on 500 of the largest scenes, quick", *figures
    make_inputs(install.folder, MIDDLE_SIDE, labels=5000)
    figures = ours(install, "mapfromlabels", **JOBS["mapfromlabels"])
    yield f"mapfromlabels, {MIDDLE_SIDE:,} square, ten times the labels", *figures
