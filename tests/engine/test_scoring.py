"""Here rather than beside the core's tests, because scikit-learn is the reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from floewise.plugin.core import scoring


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_scores_of_an_asymmetric_matrix_are_scikit_learns(seed, classes):
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=400)
    mapped = np.where(random.random(400) < 0.3, 0, truth)
    matrix = scoring.confusion(mapped, truth, classes)
    measures = (
        metrics.precision_score,
        metrics.recall_score,
        metrics.f1_score,
        metrics.jaccard_score,
    )
    assert np.array_equal(matrix.T, metrics.confusion_matrix(truth, mapped))
    assert scoring.kappa(matrix) == pytest.approx(metrics.cohen_kappa_score(truth, mapped))
    assert np.allclose(
        scoring.per_class(matrix).T, [m(truth, mapped, average=None) for m in measures]
    )


def test_olofssons_worked_example():
    counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    found = scoring.area_adjusted(counts, np.array([18_000, 13_500, 288_000, 580_500]))
    assert found.overall[:2] == pytest.approx((0.9465, 0.0185), abs=1e-4)
    assert found.users[0][0] == pytest.approx(0.88)
    assert [side[0] for side in found.producers[:2]] == pytest.approx([0.7487, 0.2133], abs=1e-4)
    assert [side[0] for side in found.areas[:2]] == pytest.approx([21_158, 6158], abs=1)


def test_ten_right_points_do_not_prove_a_perfect_map():
    found = scoring.area_adjusted(np.diag([5, 5]), np.array([1.0, 1.0]))
    assert found.overall.interval() == pytest.approx([0.69, 1], abs=0.01)
    assert found.users.interval()[0] == pytest.approx([0.566, 0.566], abs=0.001)
    assert (found.producers.interval()[0] < 0.7).all()
    assert (np.ptp(found.areas.interval(2), axis=0) > 0.5).all()


@pytest.mark.parametrize("points", [5, 20, 100])
def test_intervals_cover_the_truth_19_times_in_20(points):
    random, areas = np.random.default_rng(0), np.array([0.8, 0.2])
    rates = np.array([[0.95, 0.05], [0.2, 0.8]])
    true = (
        areas @ np.diag(rates),
        areas @ rates[:, 1],
        areas[1] * rates[1, 1] / (areas @ rates[:, 1]),
    )
    covered = []
    for _ in range(300):
        found = scoring.area_adjusted(random.multinomial(points, rates), areas)
        ends = (
            found.overall.interval(),
            found.areas.interval()[:, 1],
            found.producers.interval()[:, 1],
        )
        covered.append([low <= value <= high for value, (low, high) in zip(true, ends)])
    assert (np.mean(covered, 0) > 0.93).all()
