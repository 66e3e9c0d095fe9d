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

from floewise.plugin.geo.preparing import open_product
from floewise.plugin.geo.scene import Scene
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
    assert (str(scene.date), scene.info.pixel_size) == ("2022-11-30", 160)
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
    assert (scene.info.band_names, scene.info.pixel_size) == (["HH", "HV"], 200)
    assert np.allclose(scene.read(scene.grid.whole), expected, atol=1e-3)


def test_any_other_file_is_explained(example, tmp_path):
    with pytest.raises(QgsProcessingException, match="no product that Floewise knows"):
        run("preparescene", INPUT=example.scene, OUTPUT=tmp_path / "s.tif")
