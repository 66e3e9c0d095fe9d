import numpy as np
import pytest
from osgeo import gdal

from floewise.plugin.core.text import UserError
from floewise.plugin.geo.grid import Window
from floewise.plugin.geo.scene import Scene
from floewise.tests.gis import needs_real_data, speckle, write_raster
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
