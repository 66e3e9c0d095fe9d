"""suggestpixels, mapfromlabels and simulatelabelling."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsVectorLayer

from floewise.plugin.geo.raster.scene import Scene
from floewise.tests.gis import (
    Log,
    accuracy,
    labels_from,
    memory_layer,
    needs_real_data,
    read,
    rows_of,
    run,
    speckle,
    write_raster,
)
from floewise.tests.paths import REAL_DATA

LANDCOVER = REAL_DATA / "landcover"


def pixels_of(layer, scene):
    grid = Scene(scene).grid
    return [grid.pixel_at(feature.geometry().asPoint()) for feature in rows_of(layer)]


@pytest.fixture(scope="module")
def some_pixels(example):
    return np.random.default_rng(0).choice(np.flatnonzero(read(example.truth) != 255), 150).tolist()


def test_from_nothing_it_suggests_varied_pixels_outside_the_mask(example):
    land = QgsVectorLayer(example.chart + "|subset=POLY_TYPE = 'L'")
    points = run("suggestpixels", RASTER=example.scene, MASK=land, COUNT=12, OUTPUT="memory:")[
        "OUTPUT"
    ]
    assert [point["rank"] for point in rows_of(points)] == list(range(1, 13))
    assert set(read(example.truth).ravel()[pixels_of(points, example.scene)]) == {0, 1}


def test_with_labels_it_suggests_uncertain_pixels(example, some_pixels, tmp_path):
    log, outputs = (
        Log(),
        {
            "OUTPUT": tmp_path / "p.gpkg",
            "UNCERTAINTY": tmp_path / "u.tif",
            "REPORT": tmp_path / "r.html",
        },
    )
    run(
        "suggestpixels",
        log,
        RASTER=example.scene,
        LABELS=labels_from(example, some_pixels),
        **outputs,
    )
    chosen, uncertainty = pixels_of(tmp_path / "p.gpkg", example.scene), read(tmp_path / "u.tif")
    assert len(set(chosen) - set(some_pixels)) == 10
    assert uncertainty.ravel()[chosen].min() > 0.95 > 0.5 > np.median(uncertainty)
    assert "two classes" in str(log)
    assert "Kurtosis" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_with_a_model_it_asks_where_that_is_unsure(example, trained, tmp_path):
    points = run("suggestpixels", RASTER=example.scene, MODEL=trained.model, OUTPUT="memory:")[
        "OUTPUT"
    ]
    run(
        "classify",
        RASTER=example.scene,
        MODEL=trained.model,
        OUTPUT=tmp_path / "m.tif",
        PROBABILITY=tmp_path / "p.tif",
    )
    assert (
        np.abs(read(tmp_path / "p.tif").ravel()[pixels_of(points, example.scene)] - 0.5).max()
        < 0.05
    )


@pytest.mark.parametrize(
    ("names", "values"), [(("water", "ice"), {0, 1}), ((7, 200), {7, 200}), (("<b>", "a"), {0, 1})]
)
def test_a_map_from_names_or_numbers_and_its_model_repeats_it(
    example, some_pixels, tmp_path, names, values
):
    labels, model = labels_from(example, some_pixels, names, "kind"), tmp_path / "m.floewise"
    run(
        "mapfromlabels",
        RASTER=example.scene,
        LABELS=labels,
        CLASS_FIELD="kind",
        OUTPUT=tmp_path / "m.tif",
        MODEL=model,
    )
    mapped, truth = read(tmp_path / "m.tif"), read(example.truth)
    layer = QgsRasterLayer(str(tmp_path / "m.tif"))
    assert set(np.unique(mapped)) == values
    assert ((mapped == max(values)) == truth)[truth != 255].mean() > 0.82
    assert [c.label for c in layer.renderer().classes()] == list(map(str, names))
    if names[0] == 7:
        run("classify", RASTER=example.scene, MODEL=model, OUTPUT=tmp_path / "again.tif")
        assert np.array_equal(read(tmp_path / "again.tif"), mapped)


def test_a_few_labels_on_a_chart_trained_model_keep_its_quality(
    example, trained, some_pixels, tmp_path
):
    given = {"LABELS": labels_from(example, some_pixels[:6]), "START_MODEL": trained.model}
    run(
        "mapfromlabels",
        RASTER=example.scene,
        **given,
        OUTPUT=tmp_path / "m.tif",
        MODEL=tmp_path / "m.floewise",
    )
    run(
        "classify",
        RASTER=example.scene,
        MODEL=tmp_path / "m.floewise",
        OUTPUT=tmp_path / "again.tif",
    )
    assert (
        accuracy(tmp_path / "m.tif", example.truth) > accuracy(trained.output, example.truth) - 0.02
    )
    assert np.array_equal(read(tmp_path / "again.tif"), read(tmp_path / "m.tif"))


def test_labels_of_another_scene_are_not_used(example, some_pixels, tmp_path):
    labels = labels_from(example, some_pixels, scene_id="0123456789abcdef")
    with pytest.raises(QgsProcessingException, match="fewer than two classes"):
        run("mapfromlabels", RASTER=example.scene, LABELS=labels, OUTPUT=tmp_path / "m.tif")


def test_many_bands_and_no_georeferencing(tmp_path):
    pixels = speckle(200, 40, 60)
    pixels[50:90, :, 30:] += 3
    scene = write_raster(tmp_path / "s.tif", pixels, None, None)
    points = [
        (f"POINT({x} {y})", {"class": int(x > 30)})
        for x in (5.5, 20.5, 40.5, 55.5)
        for y in (-5.5, -30.5)
    ]
    run(
        "mapfromlabels",
        RASTER=scene,
        LABELS=memory_layer(points, "", "Point"),
        OUTPUT=tmp_path / "m.tif",
    )
    assert (read(tmp_path / "m.tif") == (np.arange(60) >= 30)).mean() > 0.95
    assert gdal.Open(str(tmp_path / "m.tif")).GetGeoTransform(can_return_null=True) is None


@needs_real_data
def test_polygons_over_landsat(tmp_path):
    folder = LANDCOVER / "landsat5_amazon"
    run(
        "mapfromlabels",
        RASTER=folder / "image.tif",
        LABELS=folder / "polygons.geojson",
        CLASS_FIELD="class",
        OUTPUT=tmp_path / "m.tif",
    )
    mapped, truth = read(tmp_path / "m.tif"), read(folder / "truth.tif")
    assert all(
        np.bincount(mapped[truth == k]).max() > 0.98 * (truth == k).sum()
        for k in np.unique(truth)[1:]
    )


@pytest.mark.parametrize(
    "options",
    [{"HEURISTICS": list(range(7))}, {"VARIANT": 1, "BLOCK": 48}, {"VARIANT": 2, "SPATIAL": False}],
)
def test_the_protocol_reports_a_kappa_curve_for_each_heuristic(tmp_path, options):
    made = run(
        "examplescene",
        SIZE=256,
        TARGET=1,
        RASTER=tmp_path / "s.tif",
        CHART="memory:",
        TRUTH=tmp_path / "t.tif",
    )
    options = {"HEURISTICS": [0], "REPEATS": 1, "REPORT": tmp_path / "r.html"} | options
    rows = rows_of(
        run(
            "simulatelabelling",
            RASTER=made["RASTER"],
            TRUTH=made["TRUTH"],
            OUTPUT="memory:",
            **options,
        )["OUTPUT"]
    )
    assert len(rows) == 21 * len(options["HEURISTICS"])
    for first, last in zip(rows[::21], rows[20::21]):
        assert last["labels"] - first["labels"] == 100
        assert last["kappa"] > max(first["kappa"] + 0.02, 0.3), last["heuristic"]
    # Each starts from the same labels, and then asks about pixels of its own.
    assert len({row["kappa"] for row in rows[::21]}) == 1
    assert len({row["kappa"] for row in rows[20::21]}) >= len(options["HEURISTICS"]) - 1
    assert "First quartile" in Path(options["REPORT"]).read_text(encoding="utf-8")
