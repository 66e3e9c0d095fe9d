"""train, classify and mapfromchart."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsVectorLayer

from floewise.plugin.geo.raster import blocks
from floewise.tests.gis import Log, accuracy, memory_layer, read, rewritten, rows_of, run


@pytest.fixture(scope="module")
def unguided(example, trained):
    outputs = {"OUTPUT": example.folder / "alone.tif", "REDUCED_PRECISION": False}
    return read(run("classify", RASTER=example.scene, MODEL=trained.model, **outputs)["OUTPUT"])


def test_the_main_job_maps_the_sea_and_only_the_sea(example, trained):
    assert accuracy(trained.output, example.truth) > 0.87
    assert np.array_equal(read(trained.output) == 255, read(example.truth) == 255)
    assert np.array_equal(np.isnan(read(trained.probability)), read(example.truth) == 255)
    assert "Running on" in trained.log
    assert " left" in trained.log


def test_the_map_is_a_tiled_compressed_geotiff_with_overviews_and_names(example, trained):
    dataset = gdal.Open(trained.output)
    band = dataset.GetRasterBand(1)
    assert dataset.GetGeoTransform() == gdal.Open(example.scene).GetGeoTransform()
    assert dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "DEFLATE"
    assert (band.GetBlockSize(), band.GetNoDataValue(), band.GetOverviewCount()) == (
        [256, 256],
        255,
        1,
    )
    assert band.GetCategoryNames() == ["water", "ice"]


def test_outputs_open_styled(trained):
    classes, probability = QgsRasterLayer(trained.output), QgsRasterLayer(trained.probability)
    assert [(c.label, c.color.name()) for c in classes.renderer().classes()] == [
        ("water", "#0064ff"),
        ("ice", "#f2f6fa"),
    ]
    assert probability.renderer().type() == "singlebandpseudocolor"


def test_the_report_has_both_plots(trained):
    page = Path(trained.report).read_text(encoding="utf-8")
    assert page.count("data:image/png") == 2 + page.count('alt="Map of the contradicted')
    assert "contradicts most" in page


def test_classify_with_bags_equals_the_main_job(example, trained, tmp_path):
    results = run(
        "classify",
        RASTER=example.scene,
        MODEL=trained.model,
        BAGS=[example.bags],
        OUTPUT=tmp_path / "m.tif",
    )
    assert np.array_equal(read(results["OUTPUT"]), read(trained.output))


def test_small_blocks_give_the_same_map(example, trained, unguided, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 1)
    run(
        "classify",
        RASTER=example.scene,
        MODEL=trained.model,
        OUTPUT=tmp_path / "m.tif",
        REDUCED_PRECISION=False,
    )
    assert np.array_equal(read(tmp_path / "m.tif"), unguided)


def test_a_mask_is_left_out(example, trained, tmp_path):
    land = QgsVectorLayer(example.chart + "|subset=POLY_TYPE = 'L'")
    run("classify", RASTER=example.scene, MODEL=trained.model, MASK=land, OUTPUT=tmp_path / "m.tif")
    assert np.array_equal(read(tmp_path / "m.tif") == 255, read(example.truth) == 255)


def test_power_in_the_other_band_order_gives_the_same_map(example, trained, unguided, tmp_path):
    scene = rewritten(example.scene, tmp_path / "s.tif", lambda db: 10 ** (db[::-1] / 10))
    run(
        "classify",
        RASTER=scene,
        MODEL=trained.model,
        OUTPUT=tmp_path / "m.tif",
        REDUCED_PRECISION=False,
    )
    assert (read(tmp_path / "m.tif") == unguided).mean() > 0.9999


def test_stages_from_two_scenes_with_labels_after_moving_the_folder(tmp_path):
    first = tmp_path / "first"
    for seed in (201, 202):
        paths = {
            "RASTER": first / f"s{seed}.tif",
            "CHART": first / f"c{seed}.shp",
            "TRUTH": first / f"t{seed}.tif",
        }
        run("examplescene", SEED=seed, SIZE=384, TARGET=1, **paths)
        run(
            "extractbags",
            RASTER=paths["RASTER"],
            CHART=paths["CHART"],
            TARGET=1,
            OUTPUT=first / "bags" / f"{seed}.shp",
        )
    moved = Path(shutil.move(first, tmp_path / "moved"))
    water = next(bag for bag in rows_of(moved / "bags" / "201.shp") if bag["hi_0"] == 1)
    labels = memory_layer(
        [(water.geometry().pointOnSurface().asWkt(), {"kind": "Water"})], shape="Point"
    )
    log, bags = Log(), sorted(moved.glob("bags/*.shp"))
    run(
        "train",
        log,
        BAGS=bags,
        EFFORT=0,
        LABELS=labels,
        CLASS_FIELD="kind",
        MODEL=moved / "m.floewise",
    )
    run(
        "classify",
        RASTER=moved / "s202.tif",
        MODEL=moved / "m.floewise",
        OUTPUT=moved / "m.tif",
        PROBABILITY=moved / "p.tif",
    )
    assert "1 labelled pixels" in str(log)
    assert accuracy(moved / "m.tif", moved / "t202.tif") > 0.7
    assert np.allclose(read(moved / "p.tif").sum(0), 1, atol=0.01)


def test_a_moved_scene_is_named_and_can_be_pointed_to(example, trained, tmp_path):
    bags = shutil.copy(example.bags, tmp_path)
    with pytest.raises(QgsProcessingException, match=r"missing: .*scene\.tif"):
        run("train", BAGS=[bags], MODEL=tmp_path / "m.floewise")
    rewritten(example.scene, tmp_path / "scene.tif", lambda pixels: pixels + 1)
    with pytest.raises(QgsProcessingException, match="no longer the scene"):
        run("train", BAGS=[bags], MODEL=tmp_path / "m.floewise")
    run(
        "train",
        BAGS=[bags],
        RASTERS=[example.scene],
        START_MODEL=trained.model,
        EFFORT=0,
        MODEL=tmp_path / "m.floewise",
    )
    assert (tmp_path / "m.floewise").exists()


def test_the_published_method_runs_from_the_dialogs_parameters(example, tmp_path):
    outputs = {"OUTPUT": tmp_path / "m.tif", "REPORT": tmp_path / "r.html"}
    run("mapfromchart", RASTER=example.scene, CHART=example.chart, METHOD=1, **outputs)
    assert accuracy(tmp_path / "m.tif", example.truth) > 0.75
    assert "as published" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.fixture
def out(tmp_path):
    """An output folder that must stay empty."""
    (tmp_path / "out").mkdir()
    yield tmp_path / "out"
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: p[:1], r"1 band\(s\) but the model takes 2"),
        (lambda p: p * np.nan, "no valid pixels"),
    ],
)
def test_an_unsuitable_scene(example, trained, tmp_path, out, change, cause):
    scene = rewritten(example.scene, tmp_path / "s.tif", change)
    with pytest.raises(QgsProcessingException, match=cause):
        run(
            "classify",
            RASTER=scene,
            MODEL=trained.model,
            OUTPUT=out / "m.tif",
            PROBABILITY=out / "p.tif",
        )


def test_a_truncated_model(example, trained, tmp_path, out):
    (tmp_path / "cut.floewise").write_bytes(Path(trained.model).read_bytes()[:-100])
    with pytest.raises(QgsProcessingException, match="not a whole Floewise model"):
        run("classify", RASTER=example.scene, MODEL=tmp_path / "cut.floewise", OUTPUT=out / "m.tif")


def test_a_truncated_scene(example, trained, tmp_path, out):
    gdal.Translate(str(tmp_path / "s.tif"), example.scene)
    (tmp_path / "s.tif").write_bytes((tmp_path / "s.tif").read_bytes()[:1_000_000])
    with pytest.raises(QgsProcessingException, match="cannot be read"):
        run("classify", RASTER=tmp_path / "s.tif", MODEL=trained.model, OUTPUT=out / "m.tif")


def test_one_class_only(example, out):
    chart = memory_layer([(f.geometry().asWkt(), {"CT": "92"}) for f in rows_of(example.chart)])
    with pytest.raises(QgsProcessingException, match=r"only one class \(ice\)"):
        run(
            "mapfromchart",
            RASTER=example.scene,
            CHART=chart,
            OUTPUT=out / "m.tif",
            REPORT=out / "r.html",
        )


def test_a_chart_is_not_bags(example, out):
    with pytest.raises(QgsProcessingException, match="Run Extract bags first"):
        run("train", BAGS=[example.chart], MODEL=out / "m.floewise")


def test_a_bags_file_that_is_not_there_is_not_passed_over(example, out):
    with pytest.raises(QgsProcessingException, match=r"absent\.gpkg|BAGS"):
        run("train", BAGS=[example.bags, out / "absent.gpkg"], MODEL=out / "m.floewise")


@pytest.mark.parametrize("victim", ["scene", "source of a VRT"])
def test_an_output_that_names_an_input_is_refused(example, trained, tmp_path, victim):
    scene = shutil.copy(example.scene, tmp_path)
    gdal.BuildVRT(str(tmp_path / "s.vrt"), [scene]).FlushCache()
    raster = scene if victim == "scene" else tmp_path / "s.vrt"
    with pytest.raises(QgsProcessingException, match="one of the inputs"):
        run("classify", RASTER=raster, MODEL=trained.model, OUTPUT=scene)


def test_a_starting_model_is_not_overwritten(example, trained):
    with pytest.raises(QgsProcessingException, match="one of the inputs"):
        run("train", BAGS=[example.bags], START_MODEL=trained.model, MODEL=trained.model)
