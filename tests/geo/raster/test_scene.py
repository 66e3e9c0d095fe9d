import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsRasterLayer, QgsRasterRange

from floewise.plugin.core.errors import UserError
from floewise.plugin.geo.raster.grid import Window
from floewise.plugin.geo.raster.resampling import SceneView
from floewise.plugin.geo.raster.scene import Scene
from floewise.tests.gis import needs_real_data, rewritten, speckle, write_raster
from floewise.tests.paths import REAL_DATA


def whole(path):
    scene = Scene(str(path))
    return scene.read(scene.grid.whole)


@pytest.mark.parametrize(
    ("gap", "no_data"), [(np.nan, None), (np.inf, None), (-np.inf, None), (-9999, -9999), (0, None)]
)
def test_every_kind_of_gap_reads_as_nan(tmp_path, gap, no_data):
    pixels = speckle(2, 40, 50)
    pixels[:, :, :7] = gap
    read = whole(write_raster(tmp_path / "s.tif", pixels, no_data=no_data))
    assert np.isnan(read[:, :, :7]).all()
    assert np.array_equal(read[:, :, 7:], pixels[:, :, 7:])


@pytest.mark.parametrize(
    "options", ["-b 1 -b 2 -colorinterp_2 alpha", "-b 1 -mask 2", "-of VRT -b 1 -mask 2"]
)
def test_alpha_bands_and_masks_are_gaps_not_bands(tmp_path, options):
    pixels = np.full((2, 20, 20), 255, np.uint8)
    pixels[1, 5] = 0
    gdal.Translate(
        str(tmp_path / "m.tif"), write_raster(tmp_path / "s.tif", pixels), options=options
    )
    assert np.array_equal(np.isnan(whole(tmp_path / "m.tif")), pixels[1:] == 0)


def test_black_bytes_are_data_unless_they_are_a_border(tmp_path):
    pixels = np.full((3, 30, 30), 9, np.uint8)
    pixels[:, 10, 10] = 0
    assert np.isfinite(whole(write_raster(tmp_path / "a.tif", pixels))).all()
    pixels[:, :, -2:] = 0
    assert np.isnan(whole(write_raster(tmp_path / "b.tif", pixels))[:, :, -2:]).all()


def test_an_empty_band_does_not_blank_the_scene(tmp_path):
    pixels = speckle(2, 30, 30)
    pixels[1] = np.nan
    assert np.isfinite(whole(write_raster(tmp_path / "s.tif", pixels))).all()


def test_scaled_integers_read_as_their_values(tmp_path):
    path = write_raster(tmp_path / "s.tif", np.full((1, 9, 9), -1850, np.int16))
    gdal.Translate(str(tmp_path / "scaled.tif"), path, options="-a_scale 0.01")
    assert np.allclose(whole(tmp_path / "scaled.tif"), -18.5)


def test_windows_may_reach_past_the_edges(tmp_path):
    pixels = speckle(2, 10, 10)
    read = Scene(write_raster(tmp_path / "s.tif", pixels)).read(Window(-3, 8, 6, 5))
    assert np.array_equal(read[:, :2, 3:], pixels[:, 8:, :3])
    assert np.isfinite(read).sum() == 12


def test_the_fingerprint_follows_the_pixels_not_the_file(tmp_path):
    path = write_raster(tmp_path / "a.tif", speckle(2, 90, 90))
    gdal.Translate(str(tmp_path / "b.tif"), path, creationOptions=["COMPRESS=LZW", "TILED=YES"])
    assert Scene(path).id == Scene(str(tmp_path / "b.tif")).id
    assert Scene(path).id != Scene(write_raster(tmp_path / "c.tif", speckle(2, 90, 90) + 1)).id


def test_too_many_bands_or_pixels_are_refused_at_once():
    band = '<VRTRasterBand dataType="Byte"/>'
    for side, bands in ((10, 600), (200_000, 1)):
        with pytest.raises(UserError, match="beyond the limits"):
            Scene(
                f'<VRTDataset rasterXSize="{side}" rasterYSize="{side}">{band * bands}</VRTDataset>'
            )


@needs_real_data
def test_a_raster_with_only_control_points_is_geocoded():
    scene = Scene(str(REAL_DATA / "sentinel1" / "gcp_only_vv.tif"))
    pixels, stored = scene.read(scene.grid.whole), scene.stored.ReadAsArray()
    assert not scene.grid.crs.isGeographic()
    assert np.nanmin(pixels) > 0
    assert np.nanmean(pixels) == pytest.approx(stored[stored > 0].mean(), rel=0.01)


def dual(seed=0, side=96):
    """HH, HV and the incidence angle."""
    random = np.random.default_rng(seed)
    levels = np.float32([-14, -25])[:, None, None] + np.linspace(-4, 4, side)[:, None]
    decibels = levels + 10 * np.log10(random.gamma(6, 1 / 6, (2, side, side)))
    return np.float32([*decibels, np.tile(np.linspace(19, 46, side), (side, 1))])


@given(
    st.sampled_from([-9999, -32768, -999, -99, 9999, 65535, 0, -3.4e38, 9.97e36]),
    st.sampled_from([None, 10, 20]),
    st.sampled_from([np.s_[:, :20], np.s_[-1:], np.s_[40:60, 30:70], np.s_[:, 12:]]),
    st.permutations(range(3)),
    st.booleans(),
)
def test_untagged_fill_reads_as_if_tagged(tmp_path_factory, fill, unit, where, order, in_angle):
    pixels, gap = dual(), np.zeros((96, 96), bool)
    pixels[:2] = 10 ** (pixels[:2] / unit) if unit else pixels[:2]
    gap[where] = True
    pixels[: 2 + in_angle, gap] = fill
    read = whole(write_raster(tmp_path_factory.getbasetemp() / "fill.tif", pixels[order]))
    assert np.array_equal(read, np.where(gap, np.nan, pixels[order]), equal_nan=True)


@pytest.mark.parametrize(
    "pixels",
    [
        np.maximum(dual()[:2], -24),
        np.round(dual()[:2] + 12),
        np.float32(np.random.default_rng(0).normal(-2000, 900, (1, 96, 96))),
        np.float32(np.random.default_rng(0).normal(0, 5000, (1, 96, 96))),
        np.round(100 * dual()[:2]),
    ],
    ids=["clipped", "rounded", "depths", "signed", "hundredths"],
)
def test_values_that_only_look_like_fill_are_kept(tmp_path, pixels):
    assert np.array_equal(whole(write_raster(tmp_path / "s.tif", pixels)), pixels)


@pytest.mark.parametrize("names", [(), ("HH", "HV", "incidence")])
@pytest.mark.parametrize("gap", [np.nan, 0, -9999])
def test_hv_under_the_noise_floor_is_dark_not_missing(tmp_path, names, gap):
    pixels = dual()
    floored = pixels[1] < -27
    pixels[1, floored] = gap
    read = whole(write_raster(tmp_path / "s.tif", pixels, names=names))
    assert floored.mean() > 0.25
    assert np.isfinite(read).all()
    assert np.allclose(read[1, floored], -27, atol=0.05)


def test_fill_that_resampling_has_smeared_is_no_data(tmp_path):
    pixels = np.round(dual()[:2])
    pixels[:, :, :30] = -9999
    warped = str(tmp_path / "warped.tif")
    gdal.Warp(
        warped, write_raster(tmp_path / "s.tif", pixels), dstSRS="EPSG:3995", resampleAlg="bilinear"
    )
    rounded = rewritten(warped, tmp_path / "rounded.tif", np.round)
    assert np.nanquantile(whole(rounded), 0.002) > -40


@pytest.mark.parametrize(("scale", "fills"), [(1, [-40, -40]), (1, [9999, 65535]), (100, [0, 0])])
def test_borders_of_other_kinds(tmp_path, scale, fills):
    pixels = scale * dual()[:2]
    pixels[:, :, :10], pixels[:, :, -10:] = fills
    read = whole(write_raster(tmp_path / "s.tif", pixels))
    assert np.array_equal(np.isnan(read), np.isin(pixels, fills))


def test_a_solid_piece_without_hv_is_not_taken_for_dark_water(tmp_path):
    pixels = dual()
    pixels[1, :, 50:] = np.nan
    read = whole(write_raster(tmp_path / "s.tif", pixels, names=("HH", "HV")))
    assert np.array_equal(np.isnan(read[0]), np.isnan(pixels[1]))


@pytest.mark.parametrize("quality", [50, 75, 95])
def test_a_jpegs_noisy_border_is_no_data(tmp_path, quality):
    rows, columns = np.indices((300, 300))
    swath = (columns > 40 + rows / 3) & (columns < 190 + rows / 3)
    picture = np.uint8(np.random.default_rng(0).normal(140, 30, swath.shape).clip(60, 255) * swath)
    source = write_raster(tmp_path / "s.tif", picture)
    gdal.Translate(str(tmp_path / "s.jpg"), source, creationOptions=[f"QUALITY={quality}"])
    missing = np.isnan(whole(tmp_path / "s.jpg")[0])
    assert missing[~swath].mean() > 0.995
    assert missing[swath].mean() < 0.005


def test_what_is_set_on_the_layer_holds(tmp_path):
    pixels = dual()[:1]
    pixels[:, :9], pixels[:, 20] = -20, -21
    layer = QgsRasterLayer(write_raster(tmp_path / "s.tif", pixels, no_data=-21))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(-20, -20)])
    layer.dataProvider().setUseSourceNoDataValue(1, False)
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:3995"))
    scene = Scene.of_layer(layer)
    assert np.array_equal(np.isnan(scene.read(scene.grid.whole)), pixels == -20)
    assert scene.grid.crs.authid() == "EPSG:3995"


def test_narrow_swaths_have_their_own_ids_and_keep_their_stored_one(tmp_path):
    scenes = []
    for seed in (1, 2):
        pixels = np.full((3, 1200, 1200), np.nan, np.float32)
        pixels[:2, :, 40:150] = speckle(2, 1200, 110) + seed
        pixels[2] = np.linspace(19, 46, 1200)
        scenes.append(Scene(write_raster(tmp_path / f"{seed}.tif", pixels)))
        assert np.array_equal(np.isnan(whole(scenes[-1].source)[0]), np.isnan(pixels[0]))
    assert scenes[0].id != scenes[1].id
    assert scenes[0].ids[0] == scenes[1].ids[0]


@pytest.mark.parametrize(
    ("crs", "transform", "sides"),
    [
        ("EPSG:3413", (0, 100, 0, -1e6, 0, -100), [100, 100]),
        ("EPSG:3857", (0, 200, 0, 8_399_738, 0, -200), [100.3, 100.1]),
        ("EPSG:4326", (10, 0.002, 0, 60, 0, -0.002), [111.6, 222.8]),
        ("EPSG:2263", (1e6, 100, 0, 2e5, 0, -100), [30.48, 30.48]),
    ],
)
def test_pixels_are_measured_on_the_ground(tmp_path, crs, transform, sides):
    scene = Scene(write_raster(tmp_path / "s.tif", speckle(1, 9, 9), transform, crs))
    assert scene.info.pixel_sides == pytest.approx(sides, rel=1e-3)


@settings(max_examples=25)
@given(st.floats(0.3, 3), st.floats(0.3, 3), st.integers(3, 20))
def test_a_view_is_the_same_through_any_window(tmp_path_factory, across, down, cut):
    path = write_raster(tmp_path_factory.getbasetemp() / "view.tif", dual())
    view = SceneView(Scene(path), (across, down))
    part, everything = Window(cut, cut // 2, 9, 9), view.read(view.grid.whole)
    assert np.allclose(view.read(part), everything[(..., *part.within(view.grid.whole))], atol=0.02)
    means = [np.nanmean(10 ** (bands[0] / 10)) for bands in (everything, dual())]
    assert means[0] == pytest.approx(means[1], rel=0.03)
