"""Land is never ice, and lakes are never land."""

import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsProcessingFeatureSourceDefinition,
    QgsSettings,
)

from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.core.enums import LandChoice
from floewise.plugin.core.reporting import Silent
from floewise.plugin.geo.raster.grid import Grid
from floewise.plugin.geo.vector.coastline import Coast
from floewise.plugin.workflows.land import COASTLINE_SETTING, Land
from floewise.tests.gis import in_project, memory_layer, read, rewritten, run, write_raster

# The north of this square is Greenland's east coast, and its south is sea.
COASTAL = (250_000, 200, 0, -2_600_000, 0, -200)


def square(left, top, right, bottom):
    x0, x1, y0, y1 = (
        COASTAL[0] + 200 * left,
        COASTAL[0] + 200 * right,
        COASTAL[3] - 200 * top,
        COASTAL[3] - 200 * bottom,
    )
    return f"POLYGON(({x0} {y0}, {x1} {y0}, {x1} {y1}, {x0} {y1}, {x0} {y0}))"


@pytest.fixture
def coastal(example, tmp_path):
    yield rewritten(example.scene, tmp_path / "coastal.tif", lambda same: same, transform=COASTAL)
    QgsSettings().remove(COASTLINE_SETTING)


def left_out(algorithm, scene, folder, **more):
    return read(run(algorithm, RASTER=scene, OUTPUT=folder / "m.tif", **more)["OUTPUT"]) == NO_DATA


def test_a_model_from_the_sea_leaves_land_out_and_remembers_a_finer_coast(
    trained, coastal, tmp_path
):
    def masked(**more):
        return left_out("classify", coastal, tmp_path, MODEL=trained.model, UNFAMILIAR=True, **more)

    coarse = masked()
    assert coarse[:50].mean() > 0.7
    assert not coarse[-50:, -200:].any()
    finer = memory_layer([(square(0, 0, 512, 400), {"name": "land"})])
    path = run("native:savefeatures", INPUT=finer, OUTPUT=tmp_path / "coast.gpkg")["OUTPUT"]
    assert masked(COASTLINE=path).sum() == masked().sum() == 400 * 512
    assert (masked(LAND=LandChoice.FORGET.value) == coarse).all()


@pytest.mark.parametrize(
    ("names", "rows", "is_masked"),
    [
        (("water", "ice"), (480, 500), True),
        (("water", "ice"), (0, 10), False),
        (("a", "b"), (480, 500), False),
    ],
    ids=["sea ice", "lake ice", "land cover"],
)
def test_labels_tell_whether_the_work_is_at_sea(coastal, tmp_path, names, rows, is_masked):
    shapes = [
        (square(9 * n, rows[0], 9 * n + 4, rows[1]), {"class": name})
        for n, name in enumerate(names)
    ]
    assert (
        left_out("mapfromlabels", coastal, tmp_path, LABELS=memory_layer(shapes)).any() == is_masked
    )


@pytest.mark.parametrize(
    ("crs", "corner", "share"),
    [
        ("EPSG:32616", (400_000, 5_300_000), 0),  # Lake Superior is wholly inland.
        ("EPSG:3413", (-50_000, 50_000), 0),  # The North Pole has no land.
        ("EPSG:3413", (-1_500_000, 1_500_000), 0.5),  # Wrangel Island lies across 180°.
        ("", (0, 0), 0),
    ],
)
def test_the_coastline_anywhere(plugin, crs, corner, share):
    wkt = QgsCoordinateReferenceSystem(crs).toWkt()
    grid = Grid(100, 100, (corner[0], 1000, 0, corner[1], 0, -1000), wkt)
    sea = Land(grid, Coast(grid, QgsCoordinateTransformContext())).sea(True, Silent())
    assert sea.excluded(grid.whole).mean() == pytest.approx(share, abs=0.8 * share)


def test_a_mask_may_be_a_raster_or_a_selection(example, tmp_path):
    truth = rewritten(
        example.truth, tmp_path / "t.tif", np.ones_like, transform=COASTAL, classes=["water", "ice"]
    )
    land = np.zeros((256, 256), np.uint8)
    land[:64] = 7
    raster = write_raster(tmp_path / "land.tif", land, (COASTAL[0], 400, 0, COASTAL[3], 0, -400))
    layer = in_project(
        memory_layer([(square(0, top, 512, top + 128), {"n": top}) for top in (0, 300)])
    )
    layer.selectByExpression("n = 0")
    for mask in (raster, QgsProcessingFeatureSourceDefinition(layer.id(), True)):
        draft = run("draftchart", RASTER=truth, MASK=mask, OUTPUT="memory:")["OUTPUT"]
        assert sum(row["AREA"] for row in draft.getFeatures()) == pytest.approx(384 * 512 * 200**2)
