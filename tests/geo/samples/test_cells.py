"""The sample of an archive that is too large to read whole."""

import numpy as np
import pytest

from floewise.plugin.core.reporting import Silent
from floewise.plugin.core.shards import chip_bytes
from floewise.plugin.geo.raster.scene import Scene
from floewise.plugin.geo.samples.bags import Bag, SceneBags
from floewise.plugin.geo.samples.chips import sample_chips
from floewise.plugin.geo.samples.labels import NO_LABELS, LabelledPixels
from floewise.tests.gis import speckle, write_raster

SIDE, CHIP = 1536, chip_bytes(96, 1, 3)
WATER, ICE, MIXED, RARE = [1, 0, 0], [0, 1, 0], [0.5, 0.5, 0], [0, 0, 1]


@pytest.fixture(scope="module")
def scene(qgis_app, tmp_path_factory):
    """Its squares of 192 pixels are -28 or -8 dB, and are each far larger than a chip."""
    board = np.indices((SIDE // 192,) * 2).sum(0) % 2
    pixels = np.float32(20 * board).repeat(192, 0).repeat(192, 1) + speckle(SIDE, SIDE) - 10
    return Scene(write_raster(tmp_path_factory.mktemp("cells") / "s.tif", pixels))


def charted(scene, *shares):
    """Four bags side by side."""
    whole, width = scene.grid.whole, SIDE // 4
    shapes = [scene.grid.outline(whole._replace(left=n * width, width=width)) for n in range(4)]
    return SceneBags(scene, "abc", [Bag(0, shape, s, s, "") for shape, s in zip(shapes, shares)])


def sampled(scenes, chips, labels=None, seed=0):
    labels = labels or [NO_LABELS] * len(scenes)
    shards = list(sample_chips(scenes, labels, seed, Silent(), chips * CHIP))
    assert 0.7 * chips < sum(len(shard.pixels) for shard in shards) <= chips
    return shards


def test_rare_classes_and_mixed_bags_get_more_than_their_area(scene):
    scenes = [charted(scene, WATER, WATER, MIXED, ICE)] * 19 + [charted(scene, *[WATER] * 3, RARE)]
    shards = sampled(scenes, 1600)
    assert [shard.scene_number for shard in shards] == list(range(20))
    pixels = sum(np.bincount(s.bag[s.bag >= 0], minlength=80) for s in shards).reshape(20, 4)
    water, _, mixed, _ = pixels[:-1].mean(0)
    assert mixed > 1.3 * water
    assert pixels[-1, -1] > 4 * water


@pytest.mark.parametrize("seed", range(3))
def test_each_shard_shows_enough_of_a_mixed_bag_to_tell_its_shares_or_none(
    scene, seed, monkeypatch
):
    monkeypatch.setattr("floewise.plugin.geo.samples.cells.WORKING_BYTES", 16 * 20 * CHIP)
    shards = sampled([charted(scene, *[MIXED] * 4)] * 6, 400, seed=seed)
    assert len(shards) > 6
    assert max(len(shard.pixels) for shard in shards) <= 32
    errors = [
        (shard.pixels[:, 0][shard.bag == bag] > -18).mean() - 0.5
        for shard in shards
        for bag in np.unique(shard.bag)[1:]
    ]
    assert np.std(errors) < 0.17  # One cell for each would make it 0.5.


def test_clicks_are_kept_however_small_the_sample(scene):
    places = np.arange(5) * 300
    clicks = LabelledPixels(places, places, np.ones(5, np.uint8))
    shards = sampled([charted(scene, WATER, WATER, ICE, ICE)] * 4, 60, [clicks] * 4)
    assert [(shard.label == 1).sum() for shard in shards] == [5] * 4


def test_a_small_bag_is_sampled_beside_a_large_one(scene):
    whole = scene.grid.whole
    parts = whole._replace(width=1400), whole._replace(left=1400, width=130, height=130)
    bags = [Bag(0, scene.grid.outline(part), MIXED, MIXED, "") for part in parts]
    shards = sampled([SceneBags(scene, "abc", bags)] * 4, 400)
    assert set(np.concatenate([np.unique(shard.bag) for shard in shards])) == set(range(-1, 8))


def test_one_labelled_scene_among_many_keeps_its_clicks_and_a_tiny_scene_is_not_lost(scene):
    places = np.arange(20) * 70
    labels = [LabelledPixels(places, places, np.ones(20, np.uint8))] + [NO_LABELS] * 19
    corner = scene.grid.outline(scene.grid.whole._replace(width=4, height=4))
    tiny = SceneBags(scene, "abc", [Bag(0, corner, WATER, WATER, "")])
    shards = sampled([charted(scene, WATER, WATER, ICE, ICE)] * 19 + [tiny], 200, labels)
    assert (shards[0].label == 1).sum() == 20
    assert [shard.scene_number for shard in shards] == list(range(20))
