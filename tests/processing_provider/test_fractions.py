"""A map keeps each class's share of its pixels, and a draft chart is measured from those."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from osgeo import gdal

from floewise.plugin.core.classes import STAGES
from floewise.plugin.core.reporting import Silent
from floewise.plugin.geo.raster import fractions
from floewise.plugin.geo.raster.class_raster import ClassRaster
from floewise.plugin.geo.raster.grid import Grid
from floewise.plugin.geo.raster.writer import RasterWriter
from floewise.plugin.geo.samples.bags import Bag, SceneBags
from floewise.plugin.workflows.class_areas import compare_areas
from floewise.tests.gis import POLAR, Log, read, rows_of, run
from floewise.tests.recording import Recording


def tallied(shares, grid):
    tally = fractions.FractionTally(grid, list(range(len(shares))))
    for window in grid.windows(256, 256):
        part = shares[(..., *window.within(grid.whole))]
        tally.add(window, np.uint8(part.argmax(0)), part[:, :: tally.stride, :: tally.stride])
    return tally


@settings(max_examples=10)
@given(st.integers(1, 9000), st.integers(1, 40))
def test_the_tally_keeps_each_classs_total(width, height):
    ice = np.tile(np.linspace(0, 1, width, dtype=np.float32), (height, 1))
    tally = tallied(np.stack([1 - ice, ice]), Grid(width, height, POLAR, ""))
    assert tally.sums[1].sum() / tally.sums.sum() == pytest.approx(ice.mean(), abs=0.002)


def test_a_class_that_wins_no_pixel_is_in_the_draft(example, tmp_path):
    grid = Grid(64, 64, POLAR, gdal.Open(example.scene).GetProjection())
    shares = np.float32([0.1, 0, 0, 0, 0.6, 0.3])[:, None, None] * np.ones((64, 64), np.float32)
    with RasterWriter.of_classes(str(tmp_path / "m.tif"), grid, dict(enumerate(STAGES))) as writer:
        writer.write(grid.whole, np.uint8(shares.argmax(0)))
        writer.note(fractions.ITEM, tallied(shares, grid).text(), fractions.DOMAIN)
        writer.finish(Silent())
    (polygon,) = rows_of(run("draftchart", RASTER=tmp_path / "m.tif", OUTPUT="memory:")["OUTPUT"])
    assert [polygon[code] for code in ("CT", "CA", "SA", "CB")] == ["90", "30", "95", "60"]


def test_a_map_alone_holds_its_probabilities_until_it_is_edited(trained, tmp_path):
    copy = shutil.copy(trained.output, tmp_path)
    kept, ice = fractions.Fractions.kept_by(ClassRaster(copy), Silent()), read(trained.probability)
    cells = ice.reshape(128, kept.step, 128, kept.step).mean((1, 3))
    assert np.nanmax(np.abs(kept.shares[1] - cells)) < 0.005

    dataset, log = gdal.Open(copy, gdal.GA_Update), Log()
    dataset.GetRasterBand(1).Fill(0)
    del dataset
    (polygon,) = rows_of(run("draftchart", log, RASTER=copy, OUTPUT="memory:")["OUTPUT"])
    assert polygon["CT"] == "98"
    assert "has been edited" in str(log)


@pytest.mark.parametrize(("mapped", "parted"), [(0.38, False), (0.2, True)])
def test_the_log_compares_charted_and_mapped_areas(mapped, parted):
    grid, log = Grid(100, 100, POLAR, ""), Recording()
    shares = np.float32([1 - mapped, mapped])[:, None, None] * np.ones((100, 100), np.float32)
    bags = SceneBags(None, ["water", "ice"], [Bag(0, grid.outline(), [0.4, 0.4], [0.6, 0.6], "")])
    compare_areas(bags, tallied(shares, grid), log)
    assert f"ice: charted 4,000 to 6,000 pixels, mapped {mapped * 10_000:,.0f}." in log.infos
    assert bool(log.warnings) == parted
