from dataclasses import astuple

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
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
from floewise.tests.arrays import classify, learner_for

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
