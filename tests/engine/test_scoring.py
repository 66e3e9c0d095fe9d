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
    assert found.overall == pytest.approx((0.9465, 0.0185), abs=1e-4)
    assert found.users[0][0] == pytest.approx(0.88)
    assert [side[0] for side in found.producers] == pytest.approx([0.7487, 0.2133], abs=1e-4)
    assert [side[0] for side in found.areas] == pytest.approx([21_158, 6158], abs=1)
