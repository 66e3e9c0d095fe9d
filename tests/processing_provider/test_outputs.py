"""Outputs never harm an input or an older file, and can be read again."""

import csv
import resource
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsVectorLayer

from floewise.tests.gis import (
    HALVES,
    Log,
    box,
    in_project,
    labels_from,
    memory_layer,
    read,
    rows_of,
    run,
    speckle,
    write_raster,
)


@pytest.fixture
def bagging(tmp_path):
    scene = write_raster(tmp_path / "s.tif", speckle(2, 64, 64) + 6 * HALVES.astype(np.float32))
    rows = [(box(0, 0, 32, 64), "00", "=1+1"), (box(32, 0, 64, 64), "92", "-9")]
    return {
        "RASTER": scene,
        "CHART": memory_layer([(w, {"CT": c, "@note": n}) for w, c, n in rows]),
    }


@pytest.fixture
def mapped(tmp_path):
    return write_raster(tmp_path / "day.tif", HALVES, classes=["water", "ice"])


def contents(folder):
    return {
        path.name: path.read_bytes()
        for path in folder.iterdir()
        if not path.name.endswith(("-wal", "-shm"))
    }


def table(file, name):
    return f"ogr:dbname='{file}' table=\"{name}\" (geom)"


def layers_in(file):
    dataset = gdal.OpenEx(str(file))
    layers = map(dataset.GetLayer, range(dataset.GetLayerCount()))
    return {layer.GetName(): layer.GetFeatureCount() for layer in layers}


@pytest.mark.parametrize("kilobytes", [8, 40, 84, 96, 104])
def test_a_full_disk_leaves_the_old_file_whole(example, tmp_path, kilobytes):
    shutil.copy(example.bags, tmp_path / "b.gpkg")
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024 * kilobytes, limits[1]))
    try:
        with pytest.raises(QgsProcessingException, match="free space"):
            run(
                "extractbags", RASTER=example.scene, CHART=example.chart, OUTPUT=tmp_path / "b.gpkg"
            )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("source", ["{}", "{}|layername=labels"])
@pytest.mark.parametrize(
    "output", [table("{}", "labels"), table("{}", "LABELS"), "{}|layername=labels", "{}"]
)
def test_an_output_layer_that_is_an_input_is_refused(example, tmp_path, source, output):
    file = tmp_path / "labels.gpkg"
    run(
        "native:savefeatures",
        INPUT=labels_from(example, np.arange(80) + 200_000 // 2 + 200, [*"ab", *[""] * 254]),
        OUTPUT=file,
    )
    with pytest.raises(QgsProcessingException, match="one of the inputs"):
        run(
            "suggestpixels",
            RASTER=example.scene,
            LABELS=source.format(file),
            OUTPUT=output.format(file),
        )
    assert layers_in(file) == {"labels": 80}


def test_a_layer_of_a_geopackage_is_added_or_replaced_and_the_others_stay(
    bagging, mapped, tmp_path
):
    file = tmp_path / "work.gpkg"
    run("draftchart", RASTER=mapped, OUTPUT=table(file, "chart"))
    for _ in range(2):
        given = bagging | {"CHART": f"{file}|layername=chart", "OUTPUT": table(file, "bags")}
        bags = run("extractbags", **given)["OUTPUT"]
    assert layers_in(file) == {"chart": 2, "bags": 2}
    assert rows_of(bags)[0]["scene"] == "s.tif"
    with pytest.raises(QgsProcessingException, match="which would be lost"):
        run("extractbags", OUTPUT=file, **bagging)


def test_a_failed_run_leaves_a_geopackages_layer_as_it_was(mapped, tmp_path):
    file = tmp_path / "work.gpkg"
    ice = write_raster(tmp_path / "ice.tif", HALVES | 1, classes=["water", "ice"])
    run("draftchart", RASTER=ice, OUTPUT=table(file, "chart"))
    log = Log(lambda text: "concentration" in text and log.cancel())
    with pytest.raises(QgsProcessingException):
        run(
            "draftchart",
            log,
            RASTER=mapped,
            OUTPUT=table(file, "chart"),
            CONCENTRATION=tmp_path / "c.tif",
        )
    assert layers_in(file) == {"chart": 1}


def test_a_geopackage_that_cannot_take_a_layer_is_refused_at_once(mapped, tmp_path):
    (tmp_path / "empty.gpkg").touch()
    gdal.Translate(str(tmp_path / "raster.gpkg"), mapped)
    for name, cause in (("empty", "cannot be opened"), ("raster", "holds a raster")):
        with pytest.raises(QgsProcessingException, match=cause):
            run("draftchart", RASTER=mapped, OUTPUT=table(tmp_path / f"{name}.gpkg", name))
    run("draftchart", RASTER=mapped, OUTPUT=table(tmp_path / "new" / "work.gpkg", "chart"))
    assert layers_in(tmp_path / "new" / "work.gpkg") == {"chart": 2}


def test_a_virtual_layers_source_is_an_input(bagging, tmp_path):
    file = run("native:savefeatures", INPUT=bagging["CHART"], OUTPUT=tmp_path / "c.gpkg")["OUTPUT"]
    chart = in_project(QgsVectorLayer(f"?layer=ogr:{file}:c", "virtual", "virtual"))
    with pytest.raises(QgsProcessingException, match="one of the inputs"):
        run("extractbags", **bagging | {"CHART": chart, "OUTPUT": file})


def test_sources_of_sources_are_inputs_too(mapped, tmp_path):
    gdal.Translate(str(tmp_path / "inner.vrt"), mapped)
    gdal.BuildVRT(str(tmp_path / "outer.vrt"), [str(tmp_path / "inner.vrt")])
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match="one of the inputs"):
        run("draftchart", RASTER=tmp_path / "outer.vrt", OUTPUT="memory:", CONCENTRATION=mapped)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("output", "cause"), [("chart.dbf", "one of the inputs"), ("chart.csv", "the .prj")]
)
def test_an_inputs_sidecars_are_not_replaced(bagging, tmp_path, output, cause):
    run("native:savefeatures", INPUT=bagging["CHART"], OUTPUT=tmp_path / "chart.shp")
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match=cause):
        run(
            "extractbags",
            **bagging | {"CHART": tmp_path / "chart.shp", "OUTPUT": tmp_path / output},
        )
    assert contents(tmp_path) == before


@pytest.mark.parametrize("output", ["day.gpkg", "day.shp"])
def test_an_inputs_style_is_kept(mapped, tmp_path, output):
    QgsRasterLayer(mapped).saveNamedStyle(str(tmp_path / "day.qml"))
    before = (tmp_path / "day.qml").read_bytes()
    run("draftchart", RASTER=mapped, OUTPUT=tmp_path / output)
    assert (tmp_path / "day.qml").read_bytes() == before


def test_outputs_of_one_name_each_keep_their_style(mapped, tmp_path):
    run("draftchart", RASTER=mapped, OUTPUT=tmp_path / "o.gpkg", CONCENTRATION=tmp_path / "o.tif")
    layers = QgsVectorLayer(str(tmp_path / "o.gpkg")), QgsRasterLayer(str(tmp_path / "o.tif"))
    assert [layer.renderer().type() for layer in layers] == [
        "graduatedSymbol",
        "singlebandpseudocolor",
    ]


def test_a_read_only_file_is_not_replaced(mapped, tmp_path):
    old = Path(write_raster(tmp_path / "c.tif", HALVES))
    old.chmod(0o444)
    with pytest.raises(QgsProcessingException, match="read-only"):
        run("draftchart", RASTER=mapped, OUTPUT="memory:", CONCENTRATION=old)
    assert np.array_equal(read(old), HALVES)


@pytest.mark.parametrize("ending", ["xlsx", "ods", "dxf", "gpx", "xyz"])
def test_a_format_that_cannot_hold_bags_is_refused(bagging, tmp_path, ending):
    with pytest.raises(QgsProcessingException, match=r"\.gpkg"):
        run("extractbags", OUTPUT=tmp_path / f"b.{ending}", **bagging)
    assert [path.name for path in tmp_path.iterdir()] == ["s.tif"]


def test_bags_in_every_usual_format_train_together(bagging, tmp_path):
    endings, log = ["gpkg", "geojson", "shp", "csv", "fgb", "sqlite", "gml"], Log()
    bags = [
        run("extractbags", OUTPUT=tmp_path / f"as_{e}.{e}", **bagging)["OUTPUT"] for e in endings
    ]
    for layer in map(QgsVectorLayer, bags):
        assert sorted(row["pixels"] for row in rows_of(layer)) == [32 * 64] * 2
    run("train", log, BAGS=bags, METHOD=3, MODEL=tmp_path / "m.floewise")
    assert "Trained on 2 bags" in str(log)  # They lie on one another.


def test_text_in_a_csv_is_no_formula(bagging, tmp_path):
    run("extractbags", OUTPUT=tmp_path / "b.csv", **bagging)
    with (tmp_path / "b.csv").open() as file:
        assert [row["'@note"] for row in csv.DictReader(file)] == ["'=1+1", "-9"]


def test_a_table_as_a_workbook(example, tmp_path):
    folds = {"BAGS": [example.bags], "METHODS": [3], "FOLDS": 2, "FEATURES": [0]}
    rows = rows_of(run("crossvalidate", OUTPUT=tmp_path / "s.xlsx", **folds)["OUTPUT"])
    assert [row["fold"] for row in rows] == [1, 2]
