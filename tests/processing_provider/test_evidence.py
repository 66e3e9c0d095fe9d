"""accuracy, crossvalidate and the baselines."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsDistanceArea, QgsProcessingException, QgsProject

from floewise.plugin.core.meanings import Matcher
from floewise.plugin.core.reporting import Silent
from floewise.plugin.geo.outputs.assessment import assess
from floewise.plugin.geo.raster.class_raster import ClassRaster
from floewise.tests.gis import (
    Log,
    accuracy,
    labels_from,
    read,
    rewritten,
    rows_of,
    run,
    write_raster,
)


def test_an_asymmetric_matrix(tmp_path):
    mapped = write_raster(tmp_path / "m.tif", np.array([[0, 0, 0, 0, 1, 1, 255, 1]], np.uint8))
    truth = write_raster(
        tmp_path / "t.tif", np.array([[0, 0, 1, 1, 1, 1, 0, -1]], np.int16), no_data=-1
    )
    results = run("accuracy", RASTER=mapped, TRUTH=truth, REPORT=tmp_path / "r.html")
    assert (results["ACCURACY"], results["KAPPA"]) == pytest.approx((4 / 6, 0.4))
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Map (rows), truth (columns)" in page
    assert "<td>0</td><td>2</td><td>2</td></tr>\n<tr><td>1</td><td>0</td><td>2</td>" in page


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:3413", (0, 9000, 0, -2e6, 0, -9000)),
        ("EPSG:4326", (-60, 0.1, 0, 85, 0, -0.1)),
        ("EPSG:3857", (0, 9000, 0, 1.2e7, 0, -9000)),
    ],
)
def test_areas_are_true_on_the_ellipsoid(tmp_path, crs, transform):
    classes = np.zeros((100, 100), np.uint8)
    classes[30:] = 1
    raster = ClassRaster(write_raster(tmp_path / "m.tif", classes, transform, crs))
    measure = QgsDistanceArea()
    measure.setSourceCrs(raster.grid.crs, QgsProject.instance().transformContext())
    measure.setEllipsoid("EPSG:7030")
    expected = measure.measureArea(
        raster.grid.outline(raster.grid.whole._replace(height=30)).densifyByCount(99)
    )
    assert assess(raster, raster, Matcher(), Silent()).areas[0] == pytest.approx(
        expected / 1e6, rel=1e-3
    )


def test_a_truth_of_stages_on_another_grid_gives_the_same_score(example, trained, tmp_path):
    made = run(
        "examplescene",
        SEED=200,
        SIZE=512,
        TARGET=1,
        RASTER=tmp_path / "s.tif",
        CHART="memory:",
        TRUTH=tmp_path / "t.tif",
    )
    gdal.Warp(str(tmp_path / "fine.tif"), example.truth, dstSRS="EPSG:3995", xRes=50, yRes=50)
    for truth in (example.truth, made["TRUTH"], tmp_path / "fine.tif"):
        score = run("accuracy", RASTER=trained.output, TRUTH=truth)["ACCURACY"]
        assert score == pytest.approx(accuracy(trained.output, example.truth), abs=1e-4)
    assert run("accuracy", RASTER=made["TRUTH"], TRUTH=example.truth)["ACCURACY"] == 1
    unnamed = rewritten(made["TRUTH"], tmp_path / "unnamed.tif", lambda stages: stages)
    with pytest.raises(QgsProcessingException, match="cannot be matched with 0 water, 1 ice"):
        run("accuracy", RASTER=trained.output, TRUTH=unnamed)


def test_labels_that_trained_the_map_are_no_evidence(example, tmp_path):
    pixels = np.random.default_rng(0).choice(
        np.flatnonzero(read(example.truth) != 255), 90, replace=False
    )
    names, log = ("<i>a</i>", "b $x^$"), Log()
    training = labels_from(example, pixels[:30], names)
    mapped = run("mapfromlabels", RASTER=example.scene, LABELS=training, OUTPUT=tmp_path / "m.tif")[
        "OUTPUT"
    ]
    with pytest.raises(QgsProcessingException, match="All of these labels trained the map"):
        run("accuracy", RASTER=mapped, LABELS=training)
    results = run(
        "accuracy",
        log,
        RASTER=mapped,
        LABELS=labels_from(example, pixels, names),
        REPORT=tmp_path / "r.html",
    )
    assert results["ACCURACY"] == pytest.approx(
        (read(mapped) == read(example.truth)).ravel()[pixels[30:]].mean()
    )
    assert "30 pixels trained this map" in str(log)
    assert "<i>" not in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_scene_is_not_a_map(example):
    with pytest.raises(QgsProcessingException, match="not a raster of classes"):
        run("accuracy", RASTER=example.scene, TRUTH=example.truth)


@pytest.mark.parametrize(("method", "features", "least"), [(2, 1, 0.7), (3, 0, 0.8)])
def test_the_baselines_train_and_classify(example, tmp_path, method, features, least):
    run(
        "train",
        BAGS=[example.bags],
        METHOD=method,
        FEATURES=features,
        MODEL=tmp_path / "m.floewise",
        REPORT=tmp_path / "r.html",
    )
    run("classify", RASTER=example.scene, MODEL=tmp_path / "m.floewise", OUTPUT=tmp_path / "m.tif")
    assert accuracy(tmp_path / "m.tif", example.truth) > least


def test_methods_side_by_side_on_the_same_folds(example, tmp_path):
    options = {
        "METHODS": [0, 3],
        "FOLDS": 3,
        "EFFORT": 0,
        "NOISE": 0.05,
        "REPORT": tmp_path / "r.html",
    }
    rows = rows_of(
        run(
            "crossvalidate", BAGS=[example.bags], TRUTH=[example.truth], OUTPUT="memory:", **options
        )["OUTPUT"]
    )
    pixels, scores = np.array([(row["pixels"], row["accuracy"]) for row in rows]).T.reshape(2, 2, 3)
    default, baseline = np.average(scores, 1, pixels)
    assert np.array_equal(pixels[0], pixels[1])
    assert pixels[0].sum() == (read(example.truth) != 255).sum()
    assert default > max(0.75, baseline)
    assert "InvCal" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_folds_by_scene_without_truth(example, tmp_path):
    made = run("examplescene", SEED=201, SIZE=256, RASTER=tmp_path / "s.tif", CHART="memory:")
    bags = run(
        "extractbags", RASTER=made["RASTER"], CHART=made["CHART"], OUTPUT=tmp_path / "b.gpkg"
    )["OUTPUT"]
    rows = rows_of(
        run("crossvalidate", BAGS=[example.bags, bags], METHODS=[3], SPLIT=1, OUTPUT="memory:")[
            "OUTPUT"
        ]
    )
    assert sorted(row["pixels"] for row in rows) == [
        sum(bag["pixels"] for bag in rows_of(b)) for b in (bags, example.bags)
    ]
    assert all(0.01 < row["proportion_error"] < 0.12 and not row["accuracy"] for row in rows)
