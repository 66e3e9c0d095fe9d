import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from osgeo import ogr
from qgis.core import (
    QgsCoordinateTransform,
    QgsExpression,
    QgsExpressionContext,
    QgsGeometry,
    QgsLayoutItemLabel,
    QgsPointXY,
    QgsProcessingException,
    QgsProject,
    QgsVectorLayer,
)

from floewise.plugin.geo.charts.chart_styles import style_chart
from floewise.plugin.geo.charts.codes import CONCENTRATION
from floewise.plugin.geo.charts.dialects import code_of
from floewise.plugin.geo.charts.recoding import Recoder
from floewise.tests.drafts import polygons_of_chart
from floewise.tests.gis import box, in_project, memory_layer, needs_real_data, rows_of, run
from floewise.tests.paths import REAL_DATA

REGION = "Baie d'été <b>[% 6*7 %]"


@pytest.fixture(scope="module")
def published(example, tmp_path_factory):
    """The folder is moved afterwards, as users do."""
    folder = tmp_path_factory.mktemp("published")
    given = {"ORGANISATION": "Ice & Co", "REGION": REGION, "VALID_TIME": "2020-03-01 08:30+02:00"}
    made = run("publishchart", CHART=example.chart, OUTPUT=folder / "a", **given)
    (folder / "a").rename(folder / "b")
    return {name: folder / "b" / Path(path).name for name, path in made.items()}


def test_the_shapefile_follows_sigrid_3(published, example):
    assert published["SIGRID"].name == "DRAFT-IceCo_BaieDEteB67_20200301_pl_a.shp"
    source = ogr.Open(str(published["SIGRID"]))
    layer = source.GetLayer()
    widths = {field.name: field.width for field in layer.schema}
    codes = "CT CA SA FA CB SB FB CC SC FC CN CD FP FS".split()  # noqa: SIM905
    assert widths == {"AREA": 20, "PERIMETER": 20, **dict.fromkeys(codes, 2), "POLY_TYPE": 1}
    assert layer.GetSpatialRef().IsGeographic()
    rows = [row.items() for row in layer]
    assert not any(row[name] == "-9" for row in rows for name in codes)
    assert {row["CT"] for row in rows} == {row["CT"] or None for row in rows_of(example.chart)}
    assert sum(row["AREA"] for row in rows) == pytest.approx((512 * 200) ** 2, rel=0.06)


def test_the_metadata_has_what_the_standard_requires(published):
    root = ElementTree.parse(published["SIGRID"].with_suffix(".xml")).getroot()
    required = """origin pubdate title caldate time westbc eastbc northbc southbc themekey placekey
    cntorg cntvoice cntfax cntemail logic complete horizdn ellips semiaxis denflat attrdef attrdefs
    codesets codesetn formname formvern formverd metd""".split()  # noqa: SIM905
    found = {tag: root.findtext(f".//{tag}") for tag in required}
    assert all(found.values()), found
    assert (found["title"], found["placekey"]) == (published["SIGRID"].stem, REGION)
    assert (found["caldate"], found["time"]) == ("20200301", "06300000Z")
    assert float(found["southbc"]) < float(found["northbc"])
    fields = QgsVectorLayer(str(published["SIGRID"])).fields().names()
    assert [label.text for label in root.iter("attrlabl")] == fields
    assert "DRAFT" in root.findtext(".//abstract")


def test_the_layout_can_be_opened_and_keeps_users_text_as_text(published):
    assert published["PDF"].read_bytes().startswith(b"%PDF")
    project = QgsProject()
    assert project.read(str(published["PROJECT"]))
    assert all(layer.isValid() for layer in project.mapLayers().values())
    (layout,) = project.layoutManager().layouts()
    labels = [item.currentText() for item in layout.items() if isinstance(item, QgsLayoutItemLabel)]
    shown = "\n".join(labels).replace("\u2060", "")
    assert all(text in shown for text in ("DRAFT", REGION, "Valid 2020-03-01 06:30 UTC", "Sources"))


def test_the_listed_edge_is_short_and_never_enters_the_ice(published, example):
    text = published["EDGE_TEXT"].read_text(encoding="utf-8")
    crs = QgsVectorLayer(example.chart).crs()
    to_chart = QgsCoordinateTransform(type(crs)("EPSG:4326"), crs, QgsProject.instance())
    ice = [each.geometry for each in polygons_of_chart(example.chart) if each.concentration >= 0.1]
    lines = [re.findall(r"(\d+)°(\S+)'N (\d+)°(\S+)'W", part) for part in text.split("Line")[1:]]
    assert text.startswith("DRAFT")
    assert 2 <= sum(map(len, lines)) <= 40
    for line in lines:
        points = [
            QgsPointXY(-int(c) - float(d) / 60, int(a) + float(b) / 60) for a, b, c, d in line
        ]
        drawn = QgsGeometry.fromPolylineXY([to_chart.transform(point) for point in points])
        assert drawn.intersection(QgsGeometry.unaryUnion(ice)).length() < 200


def test_publishing_again_replaces_nothing_and_an_unknown_time_is_asked_for(plugin, tmp_path):
    chart = in_project(memory_layer([(box(0, 0, 900, 900), {"CT": "92"})]))
    for time in ("", "yesterday"):
        with pytest.raises(QgsProcessingException, match="valid time"):
            run("publishchart", CHART=chart, VALID_TIME=time, OUTPUT=tmp_path)
    for letter in "ab":
        made = run("publishchart", CHART=chart, VALID_TIME="2018-01-24", OUTPUT=tmp_path)
        assert made["PDF"].endswith(f"_pl_{letter}.pdf")


@needs_real_data
@pytest.mark.parametrize("pattern", ["aari/*.shp", "cis/*.shp", "dmi/*.shp", "s411/*.zip"])
def test_real_charts_come_out_valid_with_listed_codes(plugin, pattern, tmp_path):
    chart = max((REAL_DATA / "charts").glob(pattern), key=lambda file: file.stat().st_size)
    made = run("publishchart", CHART=chart, VALID_TIME="2020-01-01", OUTPUT=tmp_path)
    polygons = rows_of(made["SIGRID"])
    assert all(each.geometry().isGeosValid() for each in polygons)
    assert all(abs(each.geometry().boundingBox().xMaximum()) <= 180 for each in polygons)
    assert all(code_of(each["CT"]) in CONCENTRATION for each in polygons if each["CT"])
    assert any(each["POLY_TYPE"] == "I" for each in polygons)


DIALECTS = [
    ({"CT": "1", "POLY_TYPE": "I"}, {"CT": "01"}, ""),
    ({"CT": "79", "SA": "91", "FA": "4"}, {"CT": "79", "SA": "91", "FA": "04"}, "7-9 1• 4"),
    (
        {"E_CT": "9+", "E_CA": "3", "E_SA": "7.", "E_CB": "7", "E_SB": "4", "E_FA": "0"},
        {"CT": "91", "CA": "30", "SA": "95", "CB": "70", "SB": "84", "FA": "22"},
        "9+ 3 7 7• 4 0",
    ),
    (
        {"iceact": 92, "icesod": "[87]", "iceflz": "[9]"},
        {"CT": "92", "SA": "87", "FA": "08"},
        "10 7 8",
    ),
    ({"iceact": 3}, {"CT": "02"}, ""),
    ({"NIS_CLASS": "Open Drift Ice"}, {"CT": "57"}, "5-7 X X"),
    ({"NIS_CLASS": "Fast Ice"}, {"CT": "92", "FA": "08"}, "10 X 8"),
    ({"ICECODE": "CT18"}, {"CT": "68"}, "6-8 X X"),
]


@pytest.mark.parametrize(("row", "codes", "egg"), DIALECTS)
def test_any_dialect_is_recoded_and_labelled_with_its_egg(plugin, row, codes, egg):
    upper = {name.upper(): value for name, value in row.items()}
    assert Recoder(list(row), [upper], 0)(upper) == codes | {"POLY_TYPE": "I"}
    layer, context = memory_layer([(box(0, 0, 9, 9), row)]), QgsExpressionContext()
    style_chart(layer)
    context.setFeature(rows_of(layer)[0])
    label = QgsExpression(layer.labeling().settings().fieldName).evaluate(context)
    assert label.replace("─", "").split() == egg.split()
