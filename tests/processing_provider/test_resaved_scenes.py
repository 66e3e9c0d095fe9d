"""A scene gives the same map however it was saved."""

import numpy as np
import pytest
from hypothesis import example as case
from hypothesis import given, settings
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingException,
    QgsRasterLayer,
    QgsRasterRange,
)

from floewise.tests.gis import (
    Log,
    box,
    labels_from,
    memory_layer,
    read,
    rewritten,
    rows_of,
    run,
    speckle,
    write_raster,
)

GRIDS = ["", "-t_srs EPSG:4326", "-t_srs EPSG:3857", "-t_srs EPSG:3995", "-tr 100 100"]


def score(scene, model, truth, folder, **more):
    mapped = run("classify", RASTER=scene, MODEL=model, OUTPUT=folder / "map.tif", **more)["OUTPUT"]
    written, given = gdal.Open(mapped), gdal.Open(str(scene))
    assert written.GetGeoTransform() == given.GetGeoTransform()
    return run("accuracy", RASTER=mapped, TRUTH=truth)["ACCURACY"]


@pytest.fixture(scope="module")
def clean(example, trained, tmp_path_factory):
    return score(example.scene, trained.model, example.truth, tmp_path_factory.mktemp("clean"))


@settings(max_examples=4)
@case(20, -9999, [1, 0], GRIDS[1], False)
@case(10, 0, [0, 1], GRIDS[2], True)
@case(20, -32768, [1, 0], GRIDS[4], True)
@given(
    st.sampled_from([None, 10, 20]),
    st.sampled_from([np.nan, 0, -9999, -32768]),
    st.permutations([0, 1]),
    st.sampled_from(GRIDS),
    st.booleans(),
)
def test_any_unit_fill_order_and_crs_maps_within_two_points(
    example, trained, clean, tmp_path_factory, unit, fill, order, grid, is_named
):
    folder = tmp_path_factory.mktemp("resaved")
    warped = str(folder / "warped.tif")
    gdal.Warp(warped, example.scene, options=f"{grid} -dstnodata nan")

    def change(decibels):
        return np.nan_to_num(10 ** (decibels / unit) if unit else decibels, nan=fill)[order]

    names = [("HH", "HV")[k] for k in order] if is_named else ()
    scene = rewritten(warped, folder / "s.tif", change, names=names)
    assert score(scene, trained.model, example.truth, folder) > clean - 0.02
    assert np.array_equal(read(folder / "map.tif") == 255, np.isnan(read(warped)[0]))


@pytest.mark.parametrize("resampling", ["near", "average"])
def test_coarser_pixels_are_mapped_on_their_own_grid(example, trained, clean, tmp_path, resampling):
    gdal.Warp(str(tmp_path / "s.tif"), example.scene, xRes=480, yRes=480, resampleAlg=resampling)
    shares = tmp_path / "p.tif"
    found = score(tmp_path / "s.tif", trained.model, example.truth, tmp_path, PROBABILITY=shares)
    assert found > clean - 0.08  # Five pixels in six are gone.
    assert np.array_equal(
        read(shares) > 0.501, (read(tmp_path / "map.tif") == 1) & (read(shares) > 0.501)
    )


def test_labels_correct_a_model_on_another_grid(example, trained, clean, tmp_path):
    gdal.Warp(str(tmp_path / "s.tif"), example.scene, dstSRS="EPSG:4326")
    pixels = np.random.default_rng(0).choice(np.flatnonzero(read(example.truth) != 255), 60)
    given = {"RASTER": tmp_path / "s.tif", "LABELS": labels_from(example, pixels)}
    run("mapfromlabels", START_MODEL=trained.model, OUTPUT=tmp_path / "m.tif", **given)
    assert (
        run("accuracy", RASTER=tmp_path / "m.tif", TRUTH=example.truth)["ACCURACY"] > clean - 0.04
    )
    asked = run("suggestpixels", MODEL=trained.model, OUTPUT="memory:", **given)["OUTPUT"]
    assert len({point.geometry().asWkt() for point in rows_of(asked)}) == 10


def test_unlike_imagery_is_refused_but_masked_land_does_not_count(example, trained, tmp_path):
    def brightened(decibels):
        decibels[1, :, 256:] += 14
        return decibels

    scene = rewritten(example.scene, tmp_path / "s.tif", brightened, names=["HH", "HV"])
    given = {"RASTER": scene, "MODEL": trained.model, "OUTPUT": tmp_path / "m.tif"}
    with pytest.raises(QgsProcessingException, match="unlike what the model learnt from"):
        run("classify", **given)
    left, size, _, top, _, _ = gdal.Open(scene).GetGeoTransform()
    x, y = (left + 256 * size, left + 512 * size), (top, top - 512 * size)
    land = f"POLYGON(({x[0]} {y[0]}, {x[1]} {y[0]}, {x[1]} {y[1]}, {x[0]} {y[1]}, {x[0]} {y[0]}))"
    assert (read(run("classify", MASK=memory_layer([(land, {})]), **given)["OUTPUT"]) != 255).any()


def test_bags_remember_what_was_set_on_the_scenes_layer(tmp_path):
    pixels = speckle(2, 64, 64)
    pixels[:, :, 32:] += 6
    pixels[:, :8] = -17
    layer = QgsRasterLayer(write_raster(tmp_path / "s.tif", pixels, crs="EPSG:3995"))
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:3413"))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(-17, -17)])
    chart = memory_layer([(box(0, 0, 32, 64), {"CT": "00"}), (box(32, 0, 64, 64), {"CT": "92"})])
    bags = run("extractbags", RASTER=layer, CHART=chart, OUTPUT=tmp_path / "b.gpkg")["OUTPUT"]
    assert [bag["pixels"] for bag in rows_of(bags)] == [32 * 56] * 2
    log = Log()
    run("train", log, BAGS=[bags], METHOD=3, MODEL=tmp_path / "m.floewise")
    assert "Trained on 2 bags" in str(log)


def test_a_draft_is_in_the_crs_set_on_the_map(tmp_path):
    halves = np.uint8(np.indices((64, 64))[1] > 31)
    layer = QgsRasterLayer(
        write_raster(tmp_path / "m.tif", halves, crs="EPSG:3995", classes=["water", "ice"])
    )
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:3413"))
    assert run("draftchart", RASTER=layer, OUTPUT="memory:")["OUTPUT"].crs() == layer.crs()


@pytest.mark.parametrize(("name", "more"), [("accuracy", "TRUTH"), ("draftchart", None)])
def test_maps_that_are_too_large_or_cut_short_are_explained(example, tmp_path, name, more):
    band = '<VRTRasterBand dataType="Byte"/>'
    huge = f'<VRTDataset rasterXSize="2000000" rasterYSize="2000000">{band}</VRTDataset>'
    (tmp_path / "huge.vrt").write_text(huge)
    write_raster(tmp_path / "cut.tif", read(example.truth))
    gdal.Translate(str(tmp_path / "short.tif"), str(tmp_path / "cut.tif"))
    (tmp_path / "short.tif").write_bytes((tmp_path / "short.tif").read_bytes()[:100_000])
    other = {"TRUTH": example.truth} if more else {"OUTPUT": "memory:"}
    for file, cause in (("huge.vrt", "beyond the limits"), ("short.tif", "cannot be read")):
        with pytest.raises(QgsProcessingException, match=cause):
            run(name, RASTER=tmp_path / file, **other)
