import numpy as np
import pytest
from qgis.core import QgsGeometry, QgsRenderContext, QgsVectorLayer

from floewise.plugin.geo.raster.class_raster import ClassRaster
from floewise.plugin.geo.raster.rasterize import Rasterizer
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
