"""AI4Arctic files, folders of scenes, and scores against charts."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal

from floewise.plugin.core.chart_scores import chart_scores
from floewise.plugin.core.chips import Bounds
from floewise.plugin.core.classes import STAGES
from floewise.plugin.geo.raster.rasterize import Rasterizer
from floewise.plugin.geo.raster.scene import Scene
from floewise.tests import ai4arctic
from floewise.tests.gis import (
    Log,
    box,
    memory_layer,
    needs_real_data,
    read,
    rewritten,
    rows_of,
    run,
    speckle,
    write_raster,
)
from floewise.tests.paths import REAL_DATA

GREENLAND = REAL_DATA / "seaice" / "greenland"


def on_grid(path, grid):
    bounds = grid.outline().boundingBox()
    corners = bounds.xMinimum(), bounds.yMinimum(), bounds.xMaximum(), bounds.yMaximum()
    return gdal.Warp(
        "", str(path), format="MEM", outputBounds=corners, width=grid.width, height=grid.height
    ).ReadAsArray()


@needs_real_data
@pytest.mark.parametrize("table", ["polygon_codes.csv", "polygon_codes_of_a_cis_scene.csv"])
def test_a_raw_file_gives_its_scene_and_chart_in_place(plugin, table, tmp_path):
    grid, image = Scene(str(GREENLAND / "scene.tif")).grid, read(GREENLAND / "scene.tif")
    shapes, rows = (
        [row.geometry() for row in rows_of(GREENLAND / "chart.gpkg")],
        (GREENLAND / table).read_text().split(),
    )
    numbers = [int(row.split(";")[0]) for row in rows[1:]][: len(shapes)]
    ids = np.array([*numbers, np.nan])[Rasterizer(grid, shapes[: len(numbers)]).burn(grid.whole)]
    source = ai4arctic.raw(tmp_path, image, grid, ids, rows)
    made = run(
        "preparescene",
        INPUT=source,
        PIXEL_SIZE=480,
        OUTPUT=tmp_path / "s.tif",
        CHART=tmp_path / "c.gpkg",
    )
    scene, back = Scene(made["OUTPUT"]), on_grid(made["OUTPUT"], grid)
    assert (scene.info.band_names, str(scene.time)) == (
        ["HH", "HV", "incidence angle"],
        "2018-01-24 19:47:59",
    )
    assert np.nanmean(np.abs(back[:2] - image)) < 0.3
    assert np.nanmean(back[2][:, grid.width // 2]) == pytest.approx(33, abs=0.2)
    polygons, totals = (
        rows_of(made["CHART"]),
        {int(row.split(";")[0]): row.split(";")[1] for row in rows[1:]},
    )
    found = np.array([*(row["CT"] for row in polygons), ""])[
        Rasterizer(grid, [row.geometry() for row in polygons]).burn(grid.whole)
    ]
    assert (
        found == np.vectorize(lambda number: totals.get(number, ""), otypes=[str])(ids)
    ).mean() > 0.99
    assert rows_of(
        run("extractbags", RASTER=made["OUTPUT"], CHART=made["CHART"], TARGET=1, OUTPUT="memory:")[
            "OUTPUT"
        ]
    )


@pytest.fixture
def ready(example, tmp_path):
    image, tenths = read(example.scene), np.zeros((512, 512))
    tenths[:, 200:], tenths[:100], image[:, :100] = 8, 255, np.nan
    (tmp_path / "scenes").mkdir(exist_ok=True)
    stages = np.where(tenths == 8, 5, tenths)
    return ai4arctic.ready_to_train(
        tmp_path / "scenes", image, Scene(example.scene).grid, tenths, stages
    )


def test_a_ready_to_train_file_is_restored_to_decibels_and_gives_bags(example, ready, tmp_path):
    made = run(
        "preparescene", INPUT=ready, PIXEL_SIZE=200, OUTPUT=tmp_path / "s.tif", CHART="memory:"
    )
    back = on_grid(made["OUTPUT"], Scene(example.scene).grid)
    assert np.isnan(back[:, :98]).all()
    assert np.nanmedian(np.abs(back[:2] - read(example.scene))) < 0.01
    bags = run(
        "extractbags", RASTER=made["OUTPUT"], CHART=made["CHART"], TARGET=1, OUTPUT="memory:"
    )
    bounds = sorted(
        [bag[name] for name in ("lo_0", "lo_5", "hi_5")] for bag in rows_of(bags["OUTPUT"])
    )
    assert np.allclose(bounds, [[0.2, 0.5, 0.8], [0.9, 0, 0.1]], atol=0.02)


def test_a_folder_is_paired_by_time_and_place_past_bad_files_and_resumes(example, ready, tmp_path):
    scenes, charts = ready.parent, tmp_path / "charts"
    charts.mkdir()
    shutil.copy(example.scene, scenes / "scene.tif")
    for name in ("near_202003011200", "far_202003020600"):
        shutil.copy(example.chart, charts / f"{name}.gpkg")
    elsewhere = memory_layer([(box(0, 0, 9, 9), {"CT": "92"})])
    run("native:savefeatures", INPUT=elsewhere, OUTPUT=charts / "elsewhere_202003010920.gpkg")
    for broken in (scenes / "cut_20200301.tif", scenes / "cut.nc", charts / "cut_202003010900.shp"):
        broken.write_text("cut short")
    write_raster(scenes / "undated.tif", np.ones((9, 9), np.float32))
    rewritten(example.scene, scenes / "hh_20200301T0900.tif", lambda pixels: pixels[:1])
    rewritten(example.scene, scenes / "vv_20200301T0900.tif", np.copy, names=("VV", "VH"))
    given, log = {"SCENES": scenes, "CHARTS": charts, "PIXEL_SIZE": 200, "INCIDENCE": False}, Log()
    bags = run(
        "bagsfromfolder", log, **given, OUTPUT=tmp_path / "bags.gpkg", REPORT=tmp_path / "r.html"
    )["OUTPUT"]
    count = len(rows_of(example.bags))
    assert f"scene.tif: {count} bags from near_202003011200.gpkg." in log.lines
    assert all(
        f"Skipped {name}" in str(log) for name in ("cut_20200301.tif", "cut.nc", "undated.tif")
    )
    assert "Skipped hh_20200301T0900.tif: It has 1 band(s), and most scenes have 2." in str(log)
    assert "Skipped vv_20200301T0900.tif: It has polarisations VH, VV," in str(log)
    assert len(rows_of(bags)) == count + 2

    kept = {file: file.stat().st_mtime_ns for file in (tmp_path / "bags_work").iterdir()}
    run("bagsfromfolder", **given, OUTPUT=bags)
    assert kept == {file: file.stat().st_mtime_ns for file in (tmp_path / "bags_work").iterdir()}
    run("train", log, BAGS=[bags], METHOD=3, FEATURES=0, MODEL=tmp_path / "m.floewise")
    assert f"Trained on {count + 2} bags" in str(log)


def test_a_map_is_scored_against_a_chart(plugin, tmp_path):
    stages = np.zeros((200, 200), np.uint8)
    stages[:, 120:] = 5
    mapped = write_raster(tmp_path / "m.tif", stages, classes=STAGES)
    chart = memory_layer(
        [(box(0, 0, 100, 200), {"CT": "98"}), (box(100, 0, 200, 200), {"CT": "92", "SA": "95"})]
    )
    log = Log()
    scores = run("accuracy", log, RASTER=mapped, CHART=chart, REPORT=tmp_path / "r.html")
    assert scores["CONCENTRATION_R2"] == pytest.approx(1 - 10 / 25)
    assert scores["STAGE_F1"] == pytest.approx((10 / 11 + 8 / 9) / 2)
    assert scores["EDGE_DISTANCE"] == pytest.approx(2, abs=0.1)
    assert "Mean error in old ice: 10.0%" in log.lines


def test_cross_validation_by_scene_measures_the_distance_between_edges(tmp_path):
    """The first scene's ice begins 30 pixels, or 3 km, from where its chart has it."""
    bags, columns = [], np.arange(256)
    for number, (edge, code) in enumerate(((130, "80"), (100, "92"))):
        image = speckle(2, 256, 256) + np.float32(12 * (columns >= edge) - 6)
        scene = write_raster(tmp_path / f"{number}.tif", image)
        sides = [(box(-100, 0, 100, 256), {"CT": "01"}), (box(100, 0, 256, 256), {"CT": code})]
        made = run("extractbags", RASTER=scene, CHART=memory_layer(sides), OUTPUT="memory:")
        bags.append(made["OUTPUT"])
    given = {"SPLIT": 1, "EFFORT": 0, "OUTPUT": "memory:", "REPORT": tmp_path / "r.html"}
    rows = rows_of(run("crossvalidate", BAGS=bags, **given)["OUTPUT"])
    # A draft errs toward ice, by a few pixels.
    assert sorted(row["edge_distance"] for row in rows) == pytest.approx([0.3, 2.7], abs=0.5)
    assert "Mean distance between the ice edges" in (tmp_path / "r.html").read_text("utf-8")


@given(st.integers(0, 10**6))
def test_a_chart_scores_perfectly_against_itself_whatever_ranges_lie_beside(seed):
    rng = np.random.default_rng(seed)
    shares = (
        np.vstack([rng.multinomial(10, rng.dirichlet(np.full(6, 0.3)), 8), 10 * np.eye(6)]) / 10
    )
    bounds = Bounds(np.vstack([shares, np.zeros(6)]), np.vstack([shares, np.ones(6)]))
    scores = chart_scores(bounds, np.vstack([shares, np.eye(6)[3]]), rng.integers(1, 99, 15))
    assert (scores.concentration_r2, scores.stage_f1) == pytest.approx((1, 1))
