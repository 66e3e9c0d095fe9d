"""Charts as four ice services publish them, each with a raster laid over it."""

import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsProcessingException,
    QgsProject,
    QgsVectorLayer,
)

from floewise.tests.gis import Log, needs_real_data, rows_of, run, speckle, write_raster
from floewise.tests.paths import REAL_DATA

pytestmark = needs_real_data
CHARTS = REAL_DATA / "charts"
TENTHS = {0: (0, 0), 1: (0, 1), 2: (0, 1), 81: (8, 10), 91: (9, 10), 92: (10, 10), -9: (0, 0)}


def raster_over(chart, folder):
    layer, polar = QgsVectorLayer(str(chart)), QgsCoordinateReferenceSystem("EPSG:3413")
    to_polar = QgsCoordinateTransform(layer.crs(), polar, QgsProject.instance())
    shapes = [feature.geometry() for feature in layer.getFeatures()]
    for shape in shapes:
        shape.transform(to_polar)
    extent = shapes[0].collectGeometry(shapes).boundingBox()
    size = 1.05 * max(extent.width(), extent.height()) / 1000
    corner = extent.xMinimum() - 9 * size, extent.yMaximum() + 9 * size
    return write_raster(
        folder / "s.tif", speckle(1, 1000, 1000), (corner[0], size, 0, corner[1], 0, -size)
    )


@pytest.mark.parametrize(
    ("name", "dialect", "field", "fewest"),
    [
        ("cis/east_coast.shp", "SIGRID-3", "CT", 100),
        ("dmi/201304100920_CapeFarewell_RIC.shp", "SIGRID-3", "CT", 15),
        ("dmi/201308070805_NorthEast_RIC.shp", "SIGRID-3", "CT", 15),
        ("aari/aari_arc_20140211_pl_a.shp", "SIGRID-3", "CT", 150),
        ("s411/S411_BSH_Ek-20140225.gml", "S-411", "iceact", 80),
    ],
)
def test_shares_follow_the_code_tables(tmp_path, name, dialect, field, fewest):
    scene, log = raster_over(CHARTS / name, tmp_path), Log()
    bags = rows_of(
        run("extractbags", log, RASTER=scene, CHART=CHARTS / name, TARGET=1, OUTPUT="memory:")[
            "OUTPUT"
        ]
    )
    assert dialect in str(log)
    assert "unknown code" not in str(log)
    assert len(bags) >= fewest
    # Some of the Canadian chart's polygons do overlap.
    assert np.average(
        [bag["coverage"] for bag in bags], weights=[bag["pixels"] for bag in bags]
    ) > (0.97 if "cis" in name else 0.99)
    for bag in (bag for bag in bags if bag["coverage"] == 1):
        code = 0 if (dialect, bag[field]) == ("S-411", 1) else int(bag[field])
        low, high = TENTHS.get(code, (code // 10, code % 10 or code // 10))
        assert (1 - bag["hi_0"], 1 - bag["lo_0"]) == pytest.approx((low / 10, high / 10))
        assert (
            sum(bag[f"lo_{k}"] for k in range(6)) - 1e-6
            <= 1
            <= sum(bag[f"hi_{k}"] for k in range(6)) + 1e-6
        )


def test_a_zipped_s411_exchange_set_opens_as_downloaded(tmp_path):
    archive = CHARTS / "s411" / "S411_BSH_Ek-20140424.zip"
    inner = f"/vsizip/{archive}/S411_BSH_Ek-20140424/data/S411_BSH_Ek-20140424.gml"
    scene = raster_over(inner, tmp_path)
    direct, zipped = (
        rows_of(run("extractbags", RASTER=scene, CHART=chart, OUTPUT="memory:")["OUTPUT"])
        for chart in (QgsVectorLayer(inner), archive)
    )
    assert [bag["pixels"] for bag in zipped] == [bag["pixels"] for bag in direct] != []


def test_the_empty_chart_says_so(tmp_path):
    scene = write_raster(tmp_path / "s.tif", speckle(1, 9, 9))
    with pytest.raises(QgsProcessingException, match="has no polygons"):
        run(
            "extractbags",
            RASTER=scene,
            CHART=CHARTS / "dmi/201308041200_Greenland_WA.shp",
            OUTPUT="memory:",
        )
