"""Rasters as they really come, from one end of the work to the other."""

import numpy as np
import pytest
from osgeo import gdal

from floewise.tests.gis import labels_from, read, rewritten, rows_of, run


def turned_amplitude_with_dead_bands(example, path):
    x, size, _, y, _, _ = gdal.Open(example.scene).GetGeoTransform()

    def change(decibels):
        pixels = np.concatenate(
            [10 ** (decibels / 20), np.ones_like(decibels) * [[[5]], [[np.nan]]]]
        )
        pixels[0, 100, 100] = np.inf
        return pixels.transpose(0, 2, 1)[:, :, ::-1].astype(np.float32)

    return rewritten(example.scene, path, change, transform=(x, 0, size, y - 512 * size, size, 0))


def lon_lat_vrt_with_alpha(example, path):
    gdal.Warp(
        str(path.with_suffix(".vrt")),
        example.scene,
        dstSRS="EPSG:4326",
        dstAlpha=True,
        width=1400,
        height=560,
    )
    return path.with_suffix(".vrt")


def integers_with_control_points_and_a_zero_border(example, path):
    def change(decibels):
        numbers = (1000 * 10 ** (decibels / 20)).astype(np.uint16)
        numbers[:, :, :4] = 0
        return numbers

    return with_control_points(example.scene, path, change)


def with_control_points(original, path, change):
    source = gdal.Open(original)
    corners = [(c, r) for c in (0, 256, 512) for r in (0, 256, 512)]
    points = [
        gdal.GCP(*gdal.ApplyGeoTransform(source.GetGeoTransform(), *p), 0, *p) for p in corners
    ]
    raster = gdal.Open(rewritten(original, path, change, transform=None, crs=None), gdal.GA_Update)
    raster.SetGCPs(points, source.GetProjection())
    raster.FlushCache()
    return path


@pytest.mark.parametrize(
    "make",
    [
        turned_amplitude_with_dead_bands,
        lon_lat_vrt_with_alpha,
        integers_with_control_points_and_a_zero_border,
    ],
)
def test_from_chart_or_labels_to_a_checked_draft(example, tmp_path, make):
    scene = make(example, tmp_path / "scene.tif")
    labels = labels_from(
        example, np.random.default_rng(0).choice(np.flatnonzero(read(example.truth) != 255), 150)
    )
    run("mapfromchart", RASTER=scene, CHART=example.chart, EFFORT=0, OUTPUT=tmp_path / "a.tif")
    run("mapfromlabels", RASTER=scene, LABELS=labels, OUTPUT=tmp_path / "b.tif")
    for name, least in (("a.tif", 0.85), ("b.tif", 0.8)):
        assert run("accuracy", RASTER=tmp_path / name, TRUTH=example.truth)["ACCURACY"] > least
    assert (
        len(rows_of(run("draftchart", RASTER=tmp_path / "a.tif", OUTPUT="memory:")["OUTPUT"])) > 3
    )


def test_classes_with_only_control_points(example, tmp_path):
    classes = with_control_points(example.truth, tmp_path / "truth.tif", lambda values: values)
    for first, second in ((classes, example.truth), (example.truth, classes)):
        assert run("accuracy", RASTER=first, TRUTH=second)["ACCURACY"] == 1
    drafts = [
        run("draftchart", RASTER=r, CLASSES="0,water,1,ice", OUTPUT="memory:")["OUTPUT"]
        for r in (classes, example.truth)
    ]
    assert drafts[0].crs() == drafts[1].crs()
    assert drafts[0].extent().toString(0) == drafts[1].extent().toString(0)
