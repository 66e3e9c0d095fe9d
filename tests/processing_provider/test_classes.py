"""Classes mean the same in labels, maps, models, truth and charts."""

import unicodedata

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsPalettedRasterRenderer,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtGui import QColor

from floewise.plugin.core import i18n
from floewise.plugin.geo.raster.scene import Scene
from floewise.plugin.geo.samples.labels import Labels
from floewise.tests.gis import (
    HALVES,
    POLAR,
    Log,
    box,
    in_project,
    labels_from,
    memory_layer,
    read,
    rewritten,
    rows_of,
    run,
    speckle,
    write_raster,
)
from floewise.tests.recording import Recording


@pytest.fixture
def scene(tmp_path):
    return write_raster(tmp_path / "s.tif", speckle(2, 64, 64) + 6 * HALVES.astype(np.float32))


@pytest.fixture
def mapped(tmp_path):
    return write_raster(tmp_path / "m.tif", HALVES, classes=["water", "ice"])


def at(column, row):
    return gdal.ApplyGeoTransform(POLAR, column + 0.5, row + 0.5)


def points(left, right, **more):
    """Ten on each half, of which one on the right has the left's class."""
    places = [(column, row) for column in (10, 50) for row in range(10)]
    names = [left] * 11 + [right] * 9
    rows = [("POINT({} {})".format(*at(*p)), {"class": n, **more}) for p, n in zip(places, names)]
    return memory_layer(rows, shape="Point")


def pixels_of(layer, scene):
    labels, log = Labels(layer, "", QgsCoordinateTransformContext()), Recording()
    return labels.on([Scene(scene)], labels.classes(), log)[0], " ".join(log.warnings)


def sides_of(draft):
    """The total concentration of each polygon, from left to right."""
    polygons = sorted(rows_of(draft), key=lambda row: row.geometry().centroid().asPoint().x())
    return [row["CT"] for row in polygons]


def test_names_outside_the_presets_draft_the_right_way_round(scene, tmp_path):
    rows = [(box(0, 0, 20, 64), "open water"), (box(40, 0, 64, 64), "ice")]
    labels = memory_layer([(wkt, {"class": name}) for wkt, name in rows])
    mapped = run("mapfromlabels", RASTER=scene, LABELS=labels, OUTPUT=tmp_path / "m.tif")["OUTPUT"]
    (tmp_path / "m.tif.aux.xml").unlink()
    assert (read(mapped) == HALVES).mean() > 0.95
    assert sides_of(run("draftchart", RASTER=mapped, OUTPUT="memory:")["OUTPUT"])[0] in ("98", "01")


def test_a_draft_goes_by_names_and_leaves_land_out(tmp_path):
    values = np.where(np.indices((64, 64))[0] > 47, 1, 2 - 2 * HALVES).astype(np.uint8)
    mapped = write_raster(tmp_path / "m.tif", values, classes=["ice", "land", "open water"])
    draft = run("draftchart", RASTER=mapped, OUTPUT="memory:")["OUTPUT"]
    assert sides_of(draft) == ["98", "92"]
    assert sum(row["AREA"] for row in rows_of(draft)) == pytest.approx(48 * 64 * 100**2)


def test_zero_is_not_taken_for_water(tmp_path):
    layer = in_project(QgsRasterLayer(write_raster(tmp_path / "m.tif", HALVES)))
    with pytest.raises(
        QgsProcessingException, match="classes 0, 1, which could be any of water, ice"
    ):
        run("draftchart", RASTER=layer, OUTPUT="memory:")
    answered = run("draftchart", RASTER=layer, CLASSES="0,ice,1,water", OUTPUT="memory:")
    legend = [
        QgsPalettedRasterRenderer.Class(k, QColor("red"), n) for k, n in enumerate(["ice", "sea"])
    ]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, legend))
    named = run("draftchart", RASTER=layer, OUTPUT="memory:")
    assert sides_of(answered["OUTPUT"]) == sides_of(named["OUTPUT"]) == ["92", "98"]


@pytest.mark.parametrize(
    ("names", "answers"),
    [
        (("water", "ice"), None),
        (("Open Water", "sea_ice"), None),
        (("eau", "MYI"), None),
        ((0, 1), None),
        ((1, 2), [1, "water", 2, "ice"]),
        ((1, 0), [1, "water", 0, "ice"]),
        (("a", "b"), ["a", "water", "b", 1]),
        (("10", "92"), ["10", "water", "92", "ice"]),
    ],
)
def test_the_same_points_score_the_same_or_are_asked_about(mapped, names, answers):
    if answers:
        with pytest.raises(QgsProcessingException, match=r"water.*Matching classes"):
            run("accuracy", RASTER=mapped, LABELS=points(*names))
    assert (
        run("accuracy", RASTER=mapped, LABELS=points(*names), CLASSES=answers)["ACCURACY"] == 0.95
    )


@pytest.mark.parametrize(
    ("values", "classes", "answers"),
    [
        ([1, 1, 0, 0], (), "0,ice,1,water"),
        ([1, 1, 2, 2], (), "1,water,2,ice"),
        ([0, 2, 1, 1], ["calm water", "ice", "rough water"], None),
        ([0, 0, 1, 2], ["water", "level", "ridged"], "level,ice,ridged,ice"),
        ([0, 2, 1, 1], ["water", "ice", "land", "cloud"], None),
    ],
)
def test_a_maps_classes_are_put_in_the_truths_terms(mapped, tmp_path, values, classes, answers):
    quarters = np.uint8(values)[np.indices((64, 64))[1] // 16]
    other = write_raster(tmp_path / "o.tif", quarters, classes=classes)
    assert run("accuracy", RASTER=other, TRUTH=mapped, CLASSES=answers)["ACCURACY"] == 1
    assert (
        sides_of(run("draftchart", RASTER=other, CLASSES=answers, OUTPUT="memory:")["OUTPUT"])[0]
        == "98"
    )


def test_ice_of_value_255_is_not_passed_over(tmp_path):
    mask = write_raster(tmp_path / "m.tif", 255 * HALVES)
    with pytest.raises(QgsProcessingException, match="255 always means no data"):
        run("draftchart", RASTER=mask, CLASSES="0,water,255,ice", OUTPUT="memory:")


def test_a_truth_that_is_numbered_otherwise(example, trained, tmp_path):
    water, ice = 1, 0
    truth = rewritten(
        example.truth,
        tmp_path / "t.tif",
        lambda v: np.uint8(np.select([v == 0, v == 1], [water, ice], 255)),
    )
    answers = [water, "water", ice, "ice"]
    folds = {
        "BAGS": [example.bags],
        "METHODS": [3],
        "FOLDS": 2,
        "FEATURES": [0],
        "OUTPUT": "memory:",
    }
    for name, given in (
        ("accuracy", {"RASTER": trained.output, "TRUTH": truth}),
        ("crossvalidate", folds | {"TRUTH": [truth]}),
    ):
        with pytest.raises(QgsProcessingException, match="Matching classes"):
            run(name, **given)
    scores = [
        run("accuracy", RASTER=trained.output, **given)["ACCURACY"]
        for given in ({"TRUTH": truth, "CLASSES": answers}, {"TRUTH": example.truth})
    ]
    assert scores[0] == scores[1]
    scores = [
        [row["accuracy"] for row in rows_of(run("crossvalidate", **folds, **given)["OUTPUT"])]
        for given in ({"TRUTH": [truth], "CLASSES": answers}, {"TRUTH": [example.truth]})
    ]
    assert scores[0] == scores[1]


def test_labels_take_a_start_models_classes_and_its_labels_stay_seen(example, trained, tmp_path):
    first, second = np.random.default_rng(0).choice(
        np.flatnonzero(read(example.truth) != 255), (2, 30)
    )
    taught, start = labels_from(example, first), tmp_path / "start.floewise"
    run(
        "train",
        BAGS=[example.bags],
        LABELS=taught,
        START_MODEL=trained.model,
        EFFORT=0,
        MODEL=start,
    )
    given = {"RASTER": example.scene, "START_MODEL": start, "OUTPUT": tmp_path / "m.tif"}
    with pytest.raises(QgsProcessingException, match="1, 2, which cannot be matched"):
        run("mapfromlabels", LABELS=labels_from(example, second, (1, 2)), **given)
    run("mapfromlabels", LABELS=labels_from(example, second, ("open water", "ice")), **given)
    assert set(np.unique(read(tmp_path / "m.tif"))) == {0, 1}
    with pytest.raises(QgsProcessingException, match="All of these labels trained the map"):
        run("accuracy", RASTER=tmp_path / "m.tif", LABELS=taught)


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ([3, 7, -1, 255, 300], {3: "3", 7: "7", 8: "-1", 9: "255", 10: "300"}),
        (["none", "light", "heavy"], {0: "heavy", 1: "light", 2: "none"}),
        (["forêt", unicodedata.normalize("NFD", "forêt"), "pré"], {0: "forêt", 1: "pré"}),
    ],
)
def test_the_classes_of_labels(names, classes):
    layer = memory_layer([("POINT(0 0)", {"class": name}) for name in names], shape="Point")
    assert Labels(layer, "", QgsCoordinateTransformContext()).classes() == classes


@pytest.mark.parametrize("most", [64, 640])
def test_pixels_with_two_classes_are_left_out_and_counted(tmp_path, most):
    scene = write_raster(tmp_path / "s.tif", speckle(1, most, 64))
    rows = [(box(0, 0, 40, most), {"class": "water"}), (box(30, 0, 64, most), {"class": "ice"})]
    found, warnings = pixels_of(memory_layer(rows), scene)
    assert not ((found.columns >= 30) & (found.columns < 40)).any()
    assert np.array_equal(found.classes, found.columns >= 40)
    assert "labelled as two different classes" in warnings


def test_lines_label_every_pixel_and_features_without_geometry_are_counted(scene):
    line = "LINESTRING({} {}, {} {})".format(*at(3, 5), *at(22, 5))
    layer = memory_layer([(line, {"class": "water"}), ("", {"class": "ice"})], shape="LineString")
    found, warnings = pixels_of(layer, scene)
    assert (set(found.rows), found.columns.tolist()) == ({5}, list(range(3, 23)))
    assert "1 of the 2 labels in layer: they have no geometry" in warnings


@pytest.mark.parametrize("header", ["lon,lat,class", "Longitude;Latitude;class", "X,Y,class"])
def test_a_table_of_coordinates_by_its_path(mapped, tmp_path, header):
    crs, separator = map(QgsCoordinateReferenceSystem, ("EPSG:3413", "EPSG:4326")), header[-6]
    to_degrees = QgsCoordinateTransform(*crs, QgsProject.instance())
    lines = [header] + [
        separator.join(map(str, [*to_degrees.transform(row.geometry().asPoint()), row["class"]]))
        for row in rows_of(points("water", "ice"))
    ]
    (tmp_path / "labels.csv").write_text(
        "\n".join([*lines, separator.join(["-999", "-999", "ice"])])
    )
    assert run("accuracy", RASTER=mapped, LABELS=tmp_path / "labels.csv")["ACCURACY"] == 0.95


@pytest.mark.parametrize(
    "own", [{"version": "v2", "scene_id": ""}, {"version": 7, "scene_id": "S1A"}]
)
def test_fields_of_the_users_own_are_no_obstacle(scene, own):
    assert len(pixels_of(points("water", "ice", **own), scene)[0]) == 20


def test_a_mask_without_a_crs_is_placed_or_refused(scene, tmp_path):
    chart = memory_layer([(box(0, 0, 64, 64), {"CT": "50"}), ("", {"CT": "92"})])
    degrees = memory_layer([(box(-9, -9, 16, 99), {})]).getFeature(1).geometry().densifyByCount(9)
    crs = map(QgsCoordinateReferenceSystem, ("EPSG:3413", "EPSG:4326"))
    degrees.transform(QgsCoordinateTransform(*crs, QgsProject.instance()))
    given, log = {"RASTER": scene, "CHART": chart, "OUTPUT": "memory:"}, Log()
    for wkt in (degrees.asWkt(), box(-9, -9, 16, 99)):
        mask = memory_layer([(wkt, {})])
        mask.setCrs(QgsCoordinateReferenceSystem())
        assert (
            rows_of(run("extractbags", log, MASK=mask, **given)["OUTPUT"])[0]["pixels"] == 48 * 64
        )
    assert "Left out 1 with no polygon" in str(log)
    mask = memory_layer([(box(9000, 0, 9100, 99), {})])
    mask.setCrs(QgsCoordinateReferenceSystem())
    with pytest.raises(QgsProcessingException, match="Set the layer's CRS"):
        run("extractbags", MASK=mask, **given)


def test_a_polygon_that_only_touches_the_scene_is_left_out(scene):
    chart = memory_layer([(box(0, 0, 64, 64), {"CT": "50"}), (box(64, 0, 99, 64), {"CT": "92"})])
    assert (
        len(rows_of(run("extractbags", RASTER=scene, CHART=chart, OUTPUT="memory:")["OUTPUT"])) == 1
    )


def test_stored_class_names_do_not_depend_on_the_language(scene):
    chart = memory_layer([(box(0, 0, 64, 64), {"flood": 0.5})])
    try:
        i18n.set_language("fr")
        bags = run(
            "extractbags", RASTER=scene, CHART=chart, TARGET=2, FIELDS=["flood"], OUTPUT="memory:"
        )
    finally:
        i18n.set_language("en")
    assert rows_of(bags["OUTPUT"])[0]["classes"] == '["not flood", "flood"]'
