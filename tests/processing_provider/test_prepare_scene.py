import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsProcessingException,
    QgsProject,
)

from floewise.plugin.geo.raster.scene import Scene
from floewise.plugin.geo.sar.preparing import open_product
from floewise.tests import products
from floewise.tests.gis import needs_real_data, read, run, speckle, write_raster
from floewise.tests.paths import REAL_DATA

LEVELS, TARGET, BORDER = {"hh": 400, "hv": 200}, 20_000, 60


def nodes(safe, pattern, tag):
    return list(ElementTree.parse(next(safe.glob(pattern))).iter(tag))


def numbers(node, tag):
    return np.array(node.findtext(tag).split(), float)


def sigma0(safe, polarisation, row, column):
    """One pixel, worked out directly from the annotation."""

    def bilinear(vectors, tag):
        along = [np.interp(column, numbers(v, "pixel"), numbers(v, tag)) for v in vectors]
        return np.interp(row, [float(v.findtext("line")) for v in vectors], along)

    gain = bilinear(
        nodes(safe, f"annotation/*/cal*-{polarisation}-*", "calibrationVector"), "sigmaNought"
    )
    noise = bilinear(
        nodes(safe, f"annotation/*/noise*-{polarisation}-*", "noiseRangeVector"), "noiseRangeLut"
    )
    for block in nodes(safe, f"annotation/*/noise*-{polarisation}-*", "noiseAzimuthVector"):
        _, top, left, bottom, right = (child.text for child in block[:5])
        if int(top) <= row <= int(bottom) and int(left) <= column <= int(right):
            noise *= np.interp(row, numbers(block, "line"), numbers(block, "noiseAzimuthLut"))
    return (LEVELS[polarisation] ** 2 - noise) / gain**2


@pytest.fixture(scope="module")
def ew(plugin, tmp_path_factory):
    """Flat brightness inside a zero border, with a bright pixel at each control point."""
    folder = tmp_path_factory.mktemp("ew")
    shutil.unpack_archive(REAL_DATA / "sentinel1" / "ew_metadata_only.zip", folder)
    grid = nodes(folder, "*/annotation/*.xml", "geolocationGridPoint")
    tags = "line", "pixel", "longitude", "latitude", "incidenceAngle"
    points = np.array([[float(point.findtext(tag)) for tag in tags] for point in grid])

    def rows(polarisation, top, count):
        values = np.full((count, products.EW_WIDTH), LEVELS[polarisation], np.uint16)
        here = points[(points[:, 0] >= top) & (points[:, 0] < top + count), :2].astype(int)
        for row, column in here:
            values[max(row - top - 1, 0) : row - top + 2, max(column - 1, 0) : column + 2] = TARGET
        values[:, :BORDER] = 0
        return values

    safe = products.sentinel1(folder, rows, ["COMPRESS=DEFLATE", "ZLEVEL=1"])
    archive = shutil.make_archive(str(folder / "product"), "zip", folder, safe.name)
    return (
        safe,
        points,
        run("preparescene", INPUT=archive, PIXEL_SIZE=160, OUTPUT=folder / "s.tif")["OUTPUT"],
    )


@needs_real_data
def test_sigma0_is_within_a_hundredth_of_a_decibel(ew):
    safe = ew[0]
    for channel in open_product(str(safe / "manifest.safe")).channels:
        for row, column in ((90, 300), (1400, 3111), (1400, 3112), (5432, 7777), (10600, 10400)):
            expected = sigma0(safe, channel.polarisation.lower(), row, column)
            assert abs(10 * np.log10(channel.power(row, 1)[0, column] / expected)) < 0.01


@needs_real_data
def test_control_points_land_within_a_pixel_among_the_right_values(ew):
    safe, points, path = ew
    scene = Scene(path)
    pixels, grid = scene.read(scene.grid.whole), scene.grid
    assert (scene.info.band_names, grid.crs.authid()) == (
        ["HH", "HV", "incidence angle"],
        "EPSG:3413",
    )
    assert (str(scene.time.date()), grid.pixel_size()) == ("2022-11-30", 160)
    assert np.nanmin(pixels[0]) > -40
    to_grid = QgsCoordinateTransform(
        QgsCoordinateReferenceSystem("EPSG:4326"), grid.crs, QgsProject.instance()
    )
    inner = points[(points[:, :2] > 400).all(1) & (points[:, :2] < 10_300).all(1)]
    for index, (line, pixel, longitude, latitude, angle) in enumerate(inner):
        row, column = divmod(grid.pixel_at(to_grid.transform(longitude, latitude)), grid.width)
        around = pixels[:, row - 5 : row + 6, column - 5 : column + 6]
        assert around[0, 4:7, 4:7].max() > np.median(around[0]) + 10
        assert around[2, 5, 5] == pytest.approx(angle, abs=0.02)
        if index % 120 == 0:
            assert np.median(around[0]) == pytest.approx(
                10 * np.log10(sigma0(safe, "hh", line, pixel)), abs=0.05
            )


@needs_real_data
def test_a_product_without_its_images(tmp_path):
    with pytest.raises(QgsProcessingException, match="no images"):
        run(
            "preparescene",
            INPUT=REAL_DATA / "sentinel1" / "ew_metadata_only.zip",
            OUTPUT=tmp_path / "s.tif",
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("mission", ["RS2", "RCM"])
def test_radarsat_is_averaged_in_power_and_its_border_masked(tmp_path, mission):
    if gdal.GetDriverByName(mission) is None:
        pytest.skip(f"this GDAL has no {mission} driver")
    values = np.where(np.indices((120, 160)).sum(0) % 2, 100, 300).astype(np.uint16)
    values[:, :10] = 0
    folder = products.radarsat(tmp_path / "product", mission, values, [1e6] * 160)
    hh, hv, angle = read(
        run("preparescene", INPUT=folder, PIXEL_SIZE=100, OUTPUT=tmp_path / "s.tif")["OUTPUT"]
    )
    assert np.allclose(hh[np.isfinite(hh)], 10 * np.log10(50_100 / 1e6), atol=0.01)
    assert np.allclose(hv[np.isfinite(hv)], 10 * np.log10(12_600 / 1e6), atol=0.01)
    assert np.isfinite(hh).sum() == pytest.approx(60 * 75, rel=0.05)
    assert (np.nanmin(angle), np.nanmax(angle)) == pytest.approx((20, 38.7), abs=0.3)


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("x_{}.tif", lambda db: db),
        ("Sigma0_{}.tif", lambda db: 10 ** (db / 10)),
        ("S1A_IW_DHP_RTC30_G_gauned_FD6A_{}.tif", lambda db: 10 ** (db / 20)),
    ],
)
def test_one_file_per_polarisation_is_stacked(tmp_path, name, stored):
    decibels = speckle(2, 40, 60) + np.float32([0, -8])[:, None, None]
    for band, polarisation in zip(decibels, ("HH", "HV")):
        path = write_raster(tmp_path / name.format(polarisation), stored(band))
    scene = Scene(
        run("preparescene", INPUT=path, PIXEL_SIZE=200, OUTPUT=tmp_path / "s.tif")["OUTPUT"]
    )
    expected = 10 * np.log10((10 ** (decibels / 10)).reshape(2, 20, 2, 30, 2).mean((2, 4)))
    assert (scene.info.band_names, scene.grid.pixel_size()) == (["HH", "HV"], 200)
    assert np.allclose(scene.read(scene.grid.whole), expected, atol=1e-3)


def prepared(source, folder, **given):
    scene = Scene(run("preparescene", INPUT=source, OUTPUT=folder / "out.tif", **given)["OUTPUT"])
    return scene, scene.read(scene.grid.whole)


@pytest.mark.parametrize(
    ("levels", "unit"),
    [
        ({"HH": -13, "VV": -12}, 10),
        ({"HH": -8.5}, 10),
        ({"HV": -25}, 20),
        ({"HH": -17}, 20),
        ({"CH": -14, "CV": -16}, 10),
    ],
)
def test_exports_keep_their_true_levels(tmp_path, levels, unit):
    random = np.random.default_rng(0)
    for name, level in levels.items():
        power = random.gamma(5, 1 / 5, (256, 256)) * random.lognormal(0, 0.2, (256, 256))
        stored = (10 ** (level / 10) * power / power.mean()) ** (10 / unit)
        path = write_raster(tmp_path / f"x_{name}.tif", np.float32(stored))
    _, pixels = prepared(path, tmp_path, PIXEL_SIZE=800)
    assert np.median(pixels, (1, 2)) == pytest.approx(list(levels.values()), abs=0.1)


def test_a_unit_that_cannot_be_told_is_asked_for(tmp_path):
    path = write_raster(tmp_path / "x_HH.tif", 10 ** ((speckle(64, 64) + 10) / 10))
    with pytest.raises(QgsProcessingException, match="linear power or amplitude"):
        prepared(path, tmp_path)
    medians = [np.median(prepared(path, tmp_path, UNIT=unit)[1]) for unit in (2, 3)]
    assert medians == pytest.approx([-8, -16], abs=0.2)


@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:3857"])
def test_any_raster_is_resampled(example, tmp_path, crs):
    gdal.Warp(str(tmp_path / "s.tif"), example.scene, dstSRS=crs, dstNodata=np.nan)
    scene, pixels = prepared(tmp_path / "s.tif", tmp_path, PIXEL_SIZE=500)
    assert (scene.grid.crs.authid(), scene.info.pixel_sides) == ("EPSG:3413", [500, 500])
    assert np.isfinite(pixels[0]).sum() == pytest.approx((512 * 200 / 500) ** 2, rel=0.03)
    powers = [np.nanmean(10 ** (bands / 10), (1, 2)) for bands in (pixels, read(example.scene))]
    assert powers[0] == pytest.approx(powers[1], rel=0.03)


def test_a_smooth_band_is_converted_with_its_fellow(tmp_path):
    decibels = np.float32([-14, -26])[:, None, None] + (speckle(2, 64, 64) + 18) * [[[0.1]], [[1]]]
    path = write_raster(tmp_path / "s.tif", np.float32(10 ** (decibels / 20)))
    assert np.allclose(prepared(path, tmp_path, PIXEL_SIZE=100, UNIT=3)[1], decibels, atol=1e-3)


def test_a_picture_is_resampled_but_not_made_decibels(tmp_path):
    picture = np.random.default_rng(0).integers(1, 255, (3, 40, 40), np.uint8)
    _, pixels = prepared(write_raster(tmp_path / "rgb.tif", picture), tmp_path, PIXEL_SIZE=200)
    assert np.allclose(pixels, picture.reshape(3, 20, 2, 20, 2).mean((2, 4)))


def test_a_product_of_compact_polarisation(tmp_path):
    if gdal.GetDriverByName("RCM") is None:
        pytest.skip("this GDAL has no RCM driver")
    values = np.full((40, 40), 300, np.uint16)
    folder = products.radarsat(tmp_path / "p", "RCM", values, [1e6] * 40, ("CV", "CH"))
    assert prepared(folder, tmp_path, PIXEL_SIZE=100)[0].info.band_names[:2] == ["CH", "CV"]
    with pytest.raises(QgsProcessingException, match="one of the inputs"):
        run("preparescene", INPUT=folder, OUTPUT=folder / "metadata" / "CH.tif")


@pytest.mark.parametrize("stem", ["s1a-ew-grd-hh-20150101t000000-001", "ew-hh"])
@pytest.mark.parametrize(
    ("version", "scale"), [("002.72", 1), ("002.36", 56065.87 * 4), ("002.33", 56065.87 * 2)]
)
def test_any_layout_and_processor_is_denoised(tmp_path, stem, version, scale):
    folder = products.small_sentinel1(tmp_path / "p", stem, version, noise=6400 / scale)
    scene, pixels = prepared(folder, tmp_path, PIXEL_SIZE=80)
    assert scene.info.band_names[0] == "HH"
    assert np.nanmedian(pixels[0]) == pytest.approx(
        10 * np.log10((100**2 - 6400) / 500**2), abs=0.01
    )


@needs_real_data
def test_a_real_early_product_with_empty_noise_tables_is_calibrated(tmp_path):
    shutil.unpack_archive(REAL_DATA / "sentinel1" / "iw_2015_metadata_only.zip", tmp_path)
    (safe,) = tmp_path.glob("*.SAFE")
    (safe / "measurement").mkdir(exist_ok=True)
    for annotation in safe.glob("annotation/*.xml"):
        write_raster(
            safe / "measurement" / f"{annotation.stem}.tiff", np.full((2, 2000), 100, np.uint16)
        )
    gain = numbers(nodes(safe, "annotation/*/cal*-vv-*", "calibrationVector")[0], "sigmaNought")[25]
    power = open_product(str(safe)).channels[0].power(0, 1)[0, 1000]
    assert power == pytest.approx(100**2 / gain**2, rel=1e-3)
