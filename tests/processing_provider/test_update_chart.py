"""Today's chart from the last one and maps. Pixels are 100 m across, and the scale is 800 m."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsGeometry, QgsPointXY

from floewise.plugin.core.classes import STAGES
from floewise.tests.gis import POLAR, Log, box, memory_layer, rows_of, run, write_raster

pytestmark = pytest.mark.usefixtures("plugin")
PACK = {"POLY_TYPE": "I", "CT": "92", "SA": "91", "FA": "08", "CN": "98", "T1": "2018-01-23"}
WATER = {"POLY_TYPE": "W", "CT": "00", "T1": "2018-01-23"}


@pytest.fixture
def last():
    """Water on the left and ice on the right, reaching twice as far down as the maps do."""
    return memory_layer([(box(0, 0, 100, 400), WATER), (box(100, 0, 200, 400), PACK)])


@pytest.fixture
def mapped(tmp_path):
    def mapped(name, edge, ice=1, classes=("water", "ice"), change=lambda _: None):
        values = np.zeros((200, 200), np.uint8)
        values[:, edge:] = ice
        change(values)
        return write_raster(tmp_path / f"{name}.tif", values, classes=classes)

    return mapped


def updated(chart, *maps, **more):
    made = run("updatechart", CHART=chart, RASTERS=list(maps), OUTPUT="memory:", **more)
    polygons = rows_of(made["OUTPUT"])
    shapes = [polygon.geometry() for polygon in polygons]
    assert all(shape.isGeosValid() for shape in shapes)
    assert sum(s.area() for s in shapes) == pytest.approx(QgsGeometry.unaryUnion(shapes).area())
    return polygons


def at(polygons, column, row):
    point = QgsPointXY(*gdal.ApplyGeoTransform(POLAR, column, row))
    (polygon,) = (each for each in polygons if each.geometry().contains(point))
    return polygon


@pytest.mark.parametrize("edge", [99, 100, 102])
def test_a_border_that_has_hardly_moved_stays_put(last, mapped, edge):
    water, pack = updated(last, mapped("s_20180124", edge))
    assert pack.geometry().isGeosEqual(QgsGeometry.fromWkt(box(100, 0, 200, 400)))
    assert [pack[code] for code in ("CT", "SA", "FA", "CN")] == ["92", "91", "08", "98"]
    assert (water["CT"], water["STATUS"], water["OBSERVED"][:10]) == ("98", "carried", "2018-01-23")


def test_the_newest_scene_wins_and_the_unseen_is_carried_over(last, mapped, tmp_path):
    maps = mapped("late_20180124T1800", 60), mapped("early_20180124T0600", 20)
    today = updated(last, *maps, REPORT=tmp_path / "r.html")
    advance = at(today, 80, 100)
    assert [advance[name] for name in ("CT", "FA", "STATUS")] == ["92", "-9", "new"]
    assert (advance["SOURCE"], advance["OBSERVED"]) == (
        "late_20180124T1800",
        "2018-01-24T18:00:00Z",
    )
    assert (at(today, 40, 100)["CT"], at(today, 80, 300)["CT"]) == ("98", "98")
    assert "<td>More ice</td><td>8" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_without_times_more_ice_wins(last, mapped):
    for edges in ((60, 20), (20, 60)):
        assert (
            at(updated(last, mapped("a", edges[0]), mapped("b", edges[1])), 40, 100)["CT"] == "92"
        )


def test_a_scene_older_than_the_chart_changes_nothing(last, mapped):
    log = Log()
    assert at(updated(last, mapped("s_20180120", 180), log=log), 120, 100)["CT"] == "92"
    assert "Nothing is taken from s_20180120" in str(log)


def test_icebergs_outlast_the_ice_around_them(last, mapped):
    melted = at(updated(last, mapped("s_20180124", 150)), 120, 100)
    assert (melted["CT"], melted["SA"]) == ("02", "98")


def test_a_lone_floe_in_ice_free_water_is_charted(last, mapped):
    today = updated(last, mapped("s_20180124", 100, change=lambda v: v[50:53, 30:33].fill(1)))
    assert (at(today, 31, 51)["POLY_TYPE"], at(today, 31, 150)["POLY_TYPE"]) == ("I", "W")


@pytest.mark.parametrize(("stage", "code"), [(4, "91"), (5, "95")])
def test_only_another_stage_replaces_the_analysts(last, mapped, stage, code):
    assert at(updated(last, mapped("s_20180124", 100, stage, STAGES)), 150, 100)["SA"] == code


def test_maps_in_any_crs_give_the_same_chart(last, mapped, tmp_path):
    for name, crs in (("degrees", "EPSG:4326"), ("utm", "EPSG:32623")):
        path = str(tmp_path / f"{name}_20180124.tif")
        gdal.Warp(path, mapped("s", 60), dstSRS=crs, dstNodata=255, width=300, height=300)
        today = updated(last, path, CLASSES=[0, "water", 1, "ice"])
        assert at(today, 65, 100)["CT"] in ("91", "92")
        assert at(today, 40, 100)["POLY_TYPE"] == "W"


def test_a_draft_is_confirmed_by_its_own_map(example):
    draft = run("draftchart", RASTER=example.truth, OUTPUT="memory:")["OUTPUT"]
    today = updated(draft, example.truth)
    assert {polygon["STATUS"] for polygon in today} == {"confirmed"}
    assert [each["AREA"] for each in today] == pytest.approx(
        [each["AREA"] for each in rows_of(draft)]
    )


def test_maps_far_apart_need_no_last_chart(mapped, tmp_path):
    far = write_raster(
        tmp_path / "far.tif", np.ones((50, 50), np.uint8), (2e6, *POLAR[1:]), classes=STAGES
    )
    assert {polygon["SOURCE"] for polygon in updated(None, mapped("near", 100), far)} == {
        "near",
        "far",
    }
