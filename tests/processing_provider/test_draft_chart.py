import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsGeometry, QgsRenderContext, QgsVectorLayer

from floewise.plugin.core.classes import STAGES
from floewise.plugin.core.smoothing import blurred
from floewise.plugin.geo.outputs.outlines import boundary_of, outlines
from floewise.plugin.geo.raster.class_raster import ClassRaster
from floewise.plugin.geo.raster.grid import Grid
from floewise.plugin.geo.raster.rasterize import Rasterizer
from floewise.tests.drafts import painted, polygons_of_chart
from floewise.tests.gis import box, memory_layer, read, rows_of, run, write_raster


@pytest.fixture(scope="module", params=[0, 1], ids=["ice and water", "stages"])
def drafted(request, plugin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("draft")
    made = run(
        "examplescene",
        SEED=3,
        TARGET=request.param,
        RASTER=folder / "s.tif",
        CHART="memory:",
        TRUTH=folder / "t.tif",
    )
    draft = run("draftchart", RASTER=made["TRUTH"], MIN_AREA=150, OUTPUT=folder / "d.shp")
    return made | draft | {"TARGET": request.param}


def test_polygons_are_valid_large_enough_and_tile_the_sea(drafted):
    shapes = [feature.geometry() for feature in rows_of(drafted["OUTPUT"])]
    union, sea = QgsGeometry.unaryUnion(shapes), (read(drafted["TRUTH"]) != 255).sum() * 200**2
    assert len(shapes) > 8
    assert all(shape.isGeosValid() and shape.area() > 150e6 for shape in shapes)
    assert sum(shape.area() for shape in shapes) == pytest.approx(union.area(), rel=1e-9)
    assert union.area() == pytest.approx(sea, rel=1e-3)
    assert union.removeInteriorRings(100 * 200**2).area() == pytest.approx(union.area(), rel=1e-9)


def test_each_polygon_is_drawn_in_its_wmo_colour(drafted):
    layer, context = QgsVectorLayer(drafted["OUTPUT"]), QgsRenderContext()
    expected = {"98": "#0064ff", "01": "#96c8ff", "91": "#ff0000", "92": "#910000"}
    colours = 3 * ["#8cffa0"] + 3 * ["#ffff00"] + 2 * ["#ff7d07"] + ["#ff0000"]
    expected |= {f"{tenths}0": colour for tenths, colour in enumerate(colours, 1)}
    context.expressionContext().setFields(layer.fields())
    layer.renderer().startRender(context, layer.fields())
    for polygon in layer.getFeatures():
        context.expressionContext().setFeature(polygon)
        symbol = layer.renderer().originalSymbolForFeature(polygon, context)
        assert symbol.color().name() == expected[polygon["CT"]]
    layer.renderer().stopRender(context)


def test_extract_bags_reads_it_back_to_within_a_tenth(drafted):
    given = {"RASTER": drafted["RASTER"], "CHART": drafted["OUTPUT"], "TARGET": drafted["TARGET"]}
    bags, truth = (
        rows_of(run("extractbags", **given, OUTPUT="memory:")["OUTPUT"]),
        ClassRaster(drafted["TRUTH"]),
    )
    owner = Rasterizer(truth.grid, [bag.geometry() for bag in bags]).burn(truth.grid.whole)
    values = read(drafted["TRUTH"])
    assert len(bags) == len(rows_of(drafted["OUTPUT"]))
    for index, bag in enumerate(bags):
        for k in truth.names:
            share = (values[(owner == index) & (values != 255)] == k).mean()
            assert bag[f"lo_{k}"] - 0.1 <= share <= bag[f"hi_{k}"] + 0.1


@pytest.fixture
def halves(tmp_path):
    """Water on the left, ice on the right, and no data below."""
    classes = np.zeros((200, 200), np.uint8)
    classes[:, 100:], classes[150:] = 1, 255
    return write_raster(tmp_path / "m.tif", classes, classes=["water", "ice"])


def test_the_ice_edge_stops_at_no_data_and_concentration_has_the_chosen_scale(halves, tmp_path):
    outputs = {
        "OUTPUT": "memory:",
        "ICE_EDGE": tmp_path / "e.gpkg",
        "CONCENTRATION": tmp_path / "c.tif",
    }
    run("draftchart", RASTER=halves, SCALE=4, EDGE=50, **outputs)
    (edge,) = rows_of(tmp_path / "e.gpkg")
    assert edge.geometry().length() == pytest.approx(15_000, abs=200)
    assert edge.geometry().centroid().asPoint().x() == pytest.approx(10_000, abs=50)
    assert read(tmp_path / "c.tif")[:4].tolist() == [[0, 0, 0.5, 1, 1]] * 4
    assert np.isnan(read(tmp_path / "c.tif")[4]).all()


def test_the_analysts_polygons_are_kept_and_compared(halves):
    rows = [
        (box(50, 0, 150, 100), {"CT": "80"}),
        (box(0, 100, 150, 150), {"CT": "24"}),
        (box(900, 0, 990, 50), {"CT": "92"}),
    ]
    layer = run("draftchart", RASTER=halves, CHART=memory_layer(rows), OUTPUT="memory:")["OUTPUT"]
    off, within, elsewhere = rows_of(layer)
    assert (off["mapped"], off["difference"], within["difference"]) == pytest.approx((0.5, -0.3, 0))
    assert (elsewhere["CT"], bool(elsewhere["mapped"])) == ("92", False)
    assert off.geometry().isGeosEqual(QgsGeometry.fromWkt(rows[0][0]))


def test_a_narrow_belt_and_a_lone_floe_are_kept_and_no_ice_is_in_water(plugin, tmp_path):
    classes = np.zeros((300, 300), np.uint8)
    classes[:, 240:], classes[100:102, 40:200], classes[250, 50] = 1, 1, 1
    path = write_raster(tmp_path / "m.tif", classes, classes=["water", "ice"])
    made = run("draftchart", RASTER=path, OUTPUT="memory:", ICE_EDGE="memory:")
    grid, polygons = ClassRaster(path).grid, polygons_of_chart(made["OUTPUT"])
    concentration = painted(made["OUTPUT"], grid)[0]
    assert concentration[classes == 1].min() > 0
    assert concentration[100, 120] >= 0.1
    assert (concentration[200, 150], concentration[200, 239], concentration[200, 240]) == (0, 0, 1)
    assert min(each.geometry.area() for each in polygons) > 4 * 800**2
    borders = QgsGeometry.unaryUnion([boundary_of(each.geometry) for each in polygons]).buffer(1, 1)
    assert all(borders.contains(line.geometry()) for line in rows_of(made["ICE_EDGE"]))


@given(st.integers(0, 10**6))
def test_outlines_tile_the_cells_and_give_none_to_lighter_ice(seed):
    regions = np.digitize(blurred(np.random.default_rng(seed).normal(size=(40, 40)), 4), [0, 0.07])
    shapes = outlines(regions, np.arange(3))
    grid = Grid(40, 40, (0, 1, 0, 0, 0, 1), "")
    drawn = np.array([*shapes, -1])[Rasterizer(grid, list(shapes.values())).burn(grid.whole)]
    assert sum(shape.area() for shape in shapes.values()) == pytest.approx(1600, abs=8)
    assert (drawn >= regions)[1:-1, 1:-1].all()


def test_comparing_compares_stages_and_medium_ice_does_not_come_back_thick(plugin, tmp_path):
    path = write_raster(tmp_path / "m.tif", np.full((90, 90), 4, np.uint8), classes=STAGES)
    (drafted,) = rows_of(run("draftchart", RASTER=path, OUTPUT="memory:")["OUTPUT"])
    assert drafted["SA"] == "86"
    rows = [
        (box(0, 30 * n, 90, 30 * n + 30), {"CT": "92", "SA": s})
        for n, s in enumerate(["83", "91", "95"])
    ]
    layer = run("draftchart", RASTER=path, CHART=memory_layer(rows), OUTPUT="memory:")["OUTPUT"]
    assert [row["stage_diff"] for row in rows_of(layer)] == pytest.approx([1, 0, -1])
