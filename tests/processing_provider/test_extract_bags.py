import shutil

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)

from floewise.tests.gis import Log, box, memory_layer, rows_of, run, speckle, write_raster


@pytest.fixture
def scene(tmp_path):
    return write_raster(tmp_path / "scene.tif", speckle(2, 100, 100))


def extract(scene, chart, log=None, **more):
    return rows_of(
        run("extractbags", log, RASTER=scene, CHART=chart, **{"OUTPUT": "memory:"} | more)["OUTPUT"]
    )


def summary(bags):
    return sorted((bag["pixels"], round(bag["lo_1"], 3), round(bag["hi_1"], 3)) for bag in bags)


def ice(code):
    return {"POLY_TYPE": "I", "CT": code}


HALVES = [(box(0, 0, 40, 100), ice("46")), (box(40, 0, 100, 100), ice("92"))]
HALVES_BAGS = [(4000, 0.4, 0.6), (6000, 1, 1)]


def test_the_log_says_what_was_kept_and_dropped(scene):
    others = [{"POLY_TYPE": "L"}, {"POLY_TYPE": "N"}, ice("77"), ice("99"), ice("30")]
    chart = [(box(20 * n, 0, 20 * n + 20, 100), row) for n, row in enumerate(others)]
    log = Log()
    (bag,) = extract(scene, memory_layer([*chart, (box(500, 0, 600, 50), ice("92"))]), log)
    assert (bag["CT"], bag["lo_0"], bag["hi_1"], bag["pixels"], bag["coverage"]) == (
        "30",
        0.7,
        0.3,
        2000,
        1,
    )
    assert bag["egg"] == "3/10 ice"
    for phrase in (
        "SIGRID-3",
        "1 outside the scene, 1 of land, 1 of no data",
        'CT = "77"',
        "no concentration",
        "Kept 1 bags",
    ):
        assert phrase in str(log)


def test_cut_polygons_widen_and_pure_ones_do_not(scene):
    chart = [(box(-25, 0, 100, 50), ice("60")), (box(0, 50, 100, 500), ice("92"))]
    assert summary(extract(scene, memory_layer(chart))) == [(5000, 0.5, 0.75), (5000, 1, 1)]


def test_no_data_and_masks_count_as_unseen(tmp_path):
    pixels = speckle(2, 100, 100)
    pixels[:, :10] = np.nan
    scene, chart = (
        write_raster(tmp_path / "s.tif", pixels),
        memory_layer([(box(0, 0, 100, 100), ice("60"))]),
    )
    (bag,) = extract(scene, chart, MASK=memory_layer([(box(0, 90, 100, 120), {})]))
    assert summary([bag]) == [(8000, 0.5, 0.75)]
    assert bag.geometry().area() == pytest.approx(8000 * 100**2)


@pytest.mark.parametrize("order", [1, -1])
def test_the_smaller_of_overlapping_polygons_takes_the_pixels(scene, order):
    chart = [(box(0, 0, 100, 100), ice("60")), (box(0, 0, 20, 100), ice("00"))][::order]
    assert summary(extract(scene, memory_layer(chart))) == [(2000, 0, 0), (8000, 0.5, 0.75)]


def test_invalid_and_three_dimensional_geometry(scene):
    bow_tie = (
        "POLYGON Z((0 -1000000 5, 8000 -1008000 5, 8000 -1000000 5, 0 -1008000 5, 0 -1000000 5))"
    )
    (bag,) = extract(scene, memory_layer([(bow_tie, ice("50"))], shape="PolygonZ"))
    assert (bag["pixels"], bag["lo_1"]) == (pytest.approx(3200, abs=80), 0.5)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:3995"])
@pytest.mark.parametrize("name", ["c.shp", "c.shp.zip", "c.gpkg", "c.geojson"])
def test_any_format_and_crs_gives_the_same_bags(scene, tmp_path, crs, name):
    first = run("native:savefeatures", INPUT=memory_layer(HALVES), OUTPUT=tmp_path / "first.gpkg")
    driver = "ESRI Shapefile" if ".shp" in name else None
    gdal.VectorTranslate(str(tmp_path / name), first["OUTPUT"], format=driver, dstSRS=crs)
    assert summary(extract(scene, tmp_path / name)) == HALVES_BAGS


@pytest.mark.parametrize(
    "transform",
    [(0, 100, 0, -1_010_000, 0, 100), (0, 0, 100, -1_000_000, -100, 0)],
    ids=["south-up", "rotated"],
)
def test_any_grid_gives_the_same_bags(tmp_path, transform):
    scene = write_raster(tmp_path / "s.tif", speckle(1, 100, 100), transform)
    assert summary(extract(scene, memory_layer(HALVES))) == HALVES_BAGS


@pytest.mark.parametrize("north", [1, -1])
@pytest.mark.parametrize("scene_crs", ["polar", "EPSG:4326"])
@pytest.mark.parametrize(
    "ring",
    [
        [(178, 79), (-178, 79), (-178, 81), (178, 81)],
        [(178, 79), (182, 79), (182, 81), (178, 81)],
        [(longitude, 70) for longitude in range(-175, 180, 10)],
        [(-180, 70), (180, 70), (180, 90), (-180, 90)],
    ],
    ids=["across 180", "past 180", "around the pole", "cut open at the pole"],
)
def test_polygons_across_180_degrees_or_a_pole(tmp_path, ring, scene_crs, north):
    transform = (179, 0.04, 0, 80 * north + 0.1, 0, -0.004)
    if scene_crs == "polar":
        scene_crs = "EPSG:3995" if north > 0 else "EPSG:3031"
        transform = (-2500, 100, 0, 1_090_000 * north, 0, -100)
    scene = write_raster(tmp_path / "s.tif", speckle(1, 50, 50), transform, scene_crs)
    elsewhere = (
        [(longitude, -60) for longitude in range(-175, 180, 10)],
        [(-9, 79), (9, 79), (9, 81)],
    )
    chart = [
        ("POLYGON((" + ", ".join(f"{x} {y * north}" for x, y in [*each, each[0]]) + "))", ice(code))
        for each, code in zip((ring, *elsewhere), ("92", "00", "00"))
    ]
    assert summary(extract(scene, memory_layer(chart, "EPSG:4326"))) == [(2500, 1, 1)]


def test_selections_and_unsaved_edits_count(scene):
    chart = QgsProject.instance().addMapLayer(memory_layer(HALVES))
    chart.startEditing()
    chart.changeAttributeValue(1, 1, "20")
    chart.selectByIds([1])
    selected = QgsProcessingFeatureSourceDefinition(chart.id(), True)
    assert summary(extract(scene, selected)) == [(4000, 0.2, 0.2)]
    chart.rollBack()


def test_share_fields_and_clashing_names(scene, tmp_path):
    rows = [(box(0, 0, 50, 100), {"maïs": 25, "rye": 75, "fid": 7, "version": "draft"})] * 1
    rows += [(box(50, 0, 100, 100), {"maïs": 100, "rye": 0, "fid": 7, "version": "final"})]
    bags = extract(
        scene, memory_layer(rows), TARGET=2, FIELDS=["maïs", "rye"], OUTPUT=tmp_path / "b.gpkg"
    )
    assert [(bag["hi_0"], bag["c_version"], bag["version"]) for bag in bags] == [
        (0.25, "draft", 1),
        (1, "final", 1),
    ]
    assert (bags[0]["classes"], bags[0]["scene"]) == ('["maïs", "rye"]', "scene.tif")


def test_saved_bags_open_styled_with_the_egg_as_a_tip(example):
    layer = QgsVectorLayer(example.bags)
    assert layer.renderer().ranges()[3].symbol().color().name() == "#ffff00"
    bag, context = rows_of(layer)[0], QgsExpressionContext()
    bag["egg"] = "<b>4-6/10 & co"
    context.setFeature(bag)
    assert (
        QgsExpression.replaceExpressionText(layer.mapTipTemplate(), context)
        == "&lt;b&gt;4-6/10 &amp; co"
    )


def test_permanent_bags_keep_a_copy_of_a_temporary_scene(tmp_path):
    made = run("examplescene", SIZE=128, RASTER="TEMPORARY_OUTPUT", CHART="TEMPORARY_OUTPUT")
    bag = extract(made["RASTER"], made["CHART"], OUTPUT=tmp_path / "b.shp")[0]
    (again, *_) = extract(tmp_path / bag["scene"], made["CHART"])
    assert "/" not in bag["scene"]
    assert again["scene_id"] == bag["scene_id"]


@pytest.mark.parametrize(
    ("chart", "blank", "cause"),
    [
        ([(box(500, 0, 600, 50), ice("50"))], False, "does not overlap"),
        ([], False, "has no polygons"),
        ([(box(0, 0, 50, 50), {"name": "a"})], False, "no ice codes .* name"),
        ([(box(0, 0, 50, 50), {"POLY_TYPE": "L"})], False, "land or no data"),
        (HALVES, True, "no valid pixels"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing(tmp_path, chart, blank, cause):
    scene = write_raster(tmp_path / "s.tif", speckle(2, 100, 100) * (np.nan if blank else 1))
    with pytest.raises(QgsProcessingException, match=cause):
        extract(scene, memory_layer(chart), OUTPUT=tmp_path / "bags.gpkg")
    assert [path.name for path in tmp_path.iterdir()] == ["s.tif"]


def test_the_chart_is_never_overwritten(example, tmp_path):
    chart = shutil.copy(example.chart, tmp_path)
    with pytest.raises(QgsProcessingException, match="one of the inputs"):
        extract(example.scene, chart, OUTPUT=chart)
    assert len(rows_of(chart)) == len(rows_of(example.chart))


@pytest.mark.parametrize(
    ("name", "warned"),
    [
        ("cis_SGRDREA_20201102T1800Z_pl_a", False),
        ("202011011950_SouthEast_RIC", False),
        ("nic_miz2020307nc_pl_a", False),
        ("02112020_CEXPRWA", False),
        ("ice20201105", True),
        ("20112020_CEXPRWA", True),
        ("undated", False),
    ],
)
def test_a_chart_of_another_day_is_pointed_out(tmp_path, name, warned):
    scene, log = (
        write_raster(tmp_path / "S1A_EW_20201102T101500_046117.tif", speckle(1, 99, 99)),
        Log(),
    )
    saved = run("native:savefeatures", INPUT=memory_layer(HALVES), OUTPUT=tmp_path / f"{name}.shp")
    extract(scene, saved["OUTPUT"], log)
    assert ("the scene of 2020-11-02" in str(log)) == warned
