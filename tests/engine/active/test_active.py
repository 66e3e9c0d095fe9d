from dataclasses import astuple

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats
from skimage import morphology
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from floewise.plugin.core.enums import RANKINGS, Heuristic, Variant
from floewise.plugin.core.protocol import Indicators, PixelLabels, Query
from floewise.plugin.engine.active import experiment as protocol
from floewise.plugin.engine.active import heuristics
from floewise.plugin.engine.device import plain_cpu
from floewise.plugin.engine.models.svm import fit_machines, kernel
from floewise.plugin.engine.models.svm_features import Features, over_squares
from floewise.tests.analyst import Analyst
from floewise.tests.arrays import (
    Scenes,
    classify,
    corrector_for,
    learner_for,
    simulated_fields,
    with_notes,
)

seeds = st.integers(0, 10**6)


def blobs(count, classes=4, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    centres = np.random.default_rng(9).normal(0, 1, (classes, 6))
    return torch.from_numpy(centres[labels] + random.normal(0, 0.6, (count, 6))).float(), labels


@pytest.fixture(scope="module")
def state():
    (labelled, labels), (pool, _) = blobs(60), blobs(500, seed=1)
    machines, support = fit_machines(labelled, labels, 4)
    return heuristics.PoolState(
        pool, machines.decide(pool), np.arange(500) % 3 > 0, labelled, support
    )


def test_the_machines_are_scikit_learns(state):
    reference = OneVsRestClassifier(SVC(C=100, gamma=1 / 6)).fit(*blobs(60))
    assert np.allclose(state.decisions, reference.decision_function(state.pool), atol=0.02)


@pytest.mark.parametrize("diverse", [False, True])
@pytest.mark.parametrize("heuristic", list(Heuristic)[1:])
def test_every_heuristic_picks_distinct_open_pixels_and_repeats(state, heuristic, diverse):
    def query(count):
        return heuristics.query(heuristic, state, count, np.random.default_rng(0), diverse=diverse)

    assert len(set(query(5))) == 5
    assert state.open[query(5)].all()
    assert np.array_equal(query(5), query(5))
    assert sorted(query(999)) == np.flatnonzero(state.open).tolist()


@given(seeds, st.integers(2, 6))
def test_rankings_follow_their_definitions(seed, classes):
    f = np.random.default_rng(seed).normal(0, 1, (50, classes))
    ms, mclu = np.abs(f).min(1), np.sort(f)[:, -1] - np.sort(f)[:, -2]
    ms, mclu = ms / ms.max(), mclu / mclu.max()
    expected = ms, mclu, (ms + mclu) / 2, np.minimum(ms, mclu)
    for ranking, values in zip(RANKINGS, expected):
        assert np.allclose(heuristics.certainties(f)[ranking], values / values.max())


@given(seeds)
def test_indicators_are_scipys(seed):
    x = np.random.default_rng(seed).beta(2, 5, 200)
    expected = (
        x.mean(),
        x.std(),
        stats.skew(x),
        stats.kurtosis(x, fisher=False),
        np.percentile(x, 25),
    )
    assert np.allclose(astuple(heuristics.indicators(x)), expected)


def test_the_automatic_choice_agrees_with_the_papers_table_3():
    def choice(*means):
        rows = [Indicators(m, 0, 0, 0, q) for m, q in zip(means, (0.19, 0.19, 0.20, 0.14))]
        return heuristics.automatic_choice(dict(zip(RANKINGS, rows)))

    assert choice(0.48, 0.40, 0.49, 0.38) == Heuristic.MIN
    assert choice(0.48, 0.30, 0.49, 0.38) == Heuristic.MCLU


def test_diversity_spreads_a_batch(state):
    def likeness(diverse):
        rows = heuristics.query(Heuristic.MCLU, state, 5, np.random.default_rng(0), diverse=diverse)
        return kernel(state.pool[rows], state.pool[rows]).sum()

    assert likeness(True) < likeness(False)


def test_exploring_visits_every_cluster():
    pool, labels = blobs(400)
    rows = heuristics.explore(pool, np.ones(400, bool), pool[:0], 6, np.random.default_rng(0))
    assert set(labels[rows]) == {0, 1, 2, 3}


def test_features_do_not_depend_on_the_window():
    image = torch.randn(6, 96, 96, generator=torch.Generator().manual_seed(0))
    features = Features.fitted(image[None], spatial=True, network=None)
    whole = features(image)
    assert len(whole) == 6 * 5 + 4 * 8
    assert torch.allclose(features(image[:, 16:72, 8:64]), whole[:, 16:24, 8:16], atol=1e-5)


@given(seeds, st.sampled_from([3, 5, 7, 9, 17]))
def test_erosion_and_dilation_are_scikit_images(seed, side):
    band, square = np.random.default_rng(seed).random((30, 41)), np.ones((side, side), bool)
    inner = (slice(side // 2, -(side // 2)),) * 2
    assert (over_squares(np.minimum, band, side) == morphology.erosion(band, square)[inner]).all()
    assert (over_squares(np.maximum, band, side) == morphology.dilation(band, square)[inner]).all()


def test_disjoint_blocks_keep_test_pixels_away_from_labels():
    places = np.argwhere(np.ones((120, 120)))
    truth = places[:, 1] // 5 % 3
    split = protocol.split(np.arange(len(truth)), truth, places, 24, np.random.default_rng(0))
    training = places[np.concatenate([split.first, split.pool])]
    assert (len(split.first), len(split.pool)) == (15, 700)
    assert np.abs(training[:, None] - places[split.test]).max(2).min() > 4


def test_variants_mix_and_balance_classes():
    features, truth = blobs(600, 6)
    truth[:100] = 0
    rows, same = protocol.varied(truth, features, Variant.BALANCED)
    assert len(set(np.bincount(same[rows]))) == 1
    assert protocol.varied(truth, features, Variant.MIXED)[1].max() + 1 == 4


def test_a_models_classes_are_matched_by_name_in_any_order(unet, scenes):
    image = scenes.images[0, :, :128, :128]
    learner, none = learner_for(image, np.arange(128 * 128), unet), np.zeros(0, int)
    labels = PixelLabels(none, none, ["land", "Class 1", "class 0"])
    suggestion = learner.suggest(labels, none, Query(Heuristic.RANDOM, 200, diverse=False))
    mapped = classify(unet, image, plain_cpu())[0].ravel()[suggestion.ids]
    assert (2 - mapped == suggestion.rationale.predicted).mean() > 0.99


def test_radar_features_do_not_depend_on_the_window_and_keep_an_edge():
    image = torch.randn(2, 112, 112, generator=torch.Generator().manual_seed(0))
    image[:, :, 56:] += 3
    features = Features.fitted(image[None], spatial=True, network=None, radar=True).unplaced()
    whole = features(image)
    assert torch.allclose(features(image[:, 16:72, 8:64]), whole[:, 16:24, 8:16], atol=1e-4)
    step = (whole[0, :, 33].mean() - whole[0, :, 30].mean()).abs()
    assert step > 10 * whole[0, :, :28].std()


def test_a_region_ends_at_its_fields_edge_and_questions_avoid_edges():
    fields = simulated_fields()
    image, truth = fields.images[0], fields.truth[0]
    analyst = Analyst(learner_for(image, np.arange(0, truth.size, 7)), image, truth, fields.classes)
    analyst.answer_until(15)
    painted = analyst.painted != 255
    assert painted.sum() > 15 * 200
    assert (analyst.painted == truth)[painted].mean() > 0.99
    asked = analyst.adviser.suggest(analyst.labels, np.zeros(0, int), Query(count=20)).ids
    on_edge = ndimage.maximum_filter(truth, 3) != ndimage.minimum_filter(truth, 3)
    assert not on_edge.ravel()[asked].any()


def test_a_road_one_pixel_wide_survives_labels_in_wide_fields():
    truth = np.zeros((128, 128), int)
    truth[:, 96:], truth[40, :] = 1, 1
    noise = np.random.default_rng(0).normal(0, 1, (3, 128, 128))
    image = np.float32(100 + np.array([12, -9, 6])[:, None, None] * truth + noise)
    learner, ids = learner_for(image, np.arange(truth.size)), 100 * 128 + np.r_[5:60:5, 104:125:2]
    labels = PixelLabels(ids, truth.ravel()[ids], ["field", "road"])
    model, _ = learner.model(labels, [0, 1], ids)
    assert (classify(model, image, plain_cpu())[0] == truth).all()


@pytest.fixture
def correcting():
    """The map has the pack on the right, but not a tongue that looks like a windy patch."""
    truth, bag = np.zeros((2, 256, 256), np.uint8)
    truth[:, 192:], bag[:, 192:], bag[:64, 128:192] = 1, 1, 2
    mapped = 0.02 + 0.96 * np.stack([truth == 0, truth == 1])
    image = np.random.default_rng(0).normal(-24, 1, (2, 256, 256)) + 10 * truth
    image[:, 16:48, 128:192] += 5
    image[:, 80:112, 128:180] += 5
    truth[16:48, 128:192] = 1
    shares = np.array([[1, 0], [0, 1], [0.5, 0.5]])
    scenes = Scenes(np.float32(image[None]), truth[None], bag[None], shares)
    noted = with_notes(scenes.images[0], mapped, bag)
    corrector = corrector_for(scenes.images[0], noted, np.arange(0, truth.size, 5), scenes)
    return Analyst(corrector, noted, truth, scenes.classes), truth


def test_a_correction_asks_where_the_chart_is_contradicted_and_keeps_charted_water(correcting):
    analyst, truth = correcting
    assert (analyst.preview() != truth).sum() == 32 * 64
    (first,) = analyst.adviser.suggest(analyst.labels, np.zeros(0, int), Query(count=1)).ids
    assert first // 256 < 64
    assert 128 <= first % 256 < 192
    analyst.click(30, 150)
    analyst.click(5, 150)
    corrected = analyst.preview()
    assert corrected[16:48, 128:192].mean() > 0.9
    assert not corrected[64:, :192].any()


def test_a_label_overrules_the_chart_in_its_own_polygon_but_only_nearby(correcting):
    analyst, truth = correcting
    truth[80:112, 128:180] = 1
    analyst.click(96, 140)
    analyst.click(96, 165)
    corrected = analyst.preview()
    assert corrected[84:108, 135:170].all()
    assert not corrected[200:, :192].any()
