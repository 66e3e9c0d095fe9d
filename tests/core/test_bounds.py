import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from floewise.plugin.core.chips import Bounds


@given(st.integers(0, 10**6), st.integers(2, 6), st.floats(0.01, 1))
def test_widened_bounds_hold_whatever_lies_in_the_unseen_part(seed, classes, coverage):
    seen, unseen = np.random.default_rng(seed).dirichlet(np.full(classes, 0.3), 2)[:, None]
    whole = coverage * seen + (1 - coverage) * unseen
    widened = Bounds(whole, whole).widened(np.array([coverage]))
    assert widened.misfit(seen) < 1e-9


def test_pure_polygons_stay_exact_however_little_is_seen():
    pure = np.array([[0.0, 1.0]])
    widened = Bounds(pure, pure).widened(np.array([0.01]))
    assert widened.lower.tolist() == widened.upper.tolist() == [[0, 1]]


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_central_shares_meet_the_bounds_and_sum_to_one(seed, classes):
    random = np.random.default_rng(seed)
    shares = random.dirichlet(np.ones(classes), 4)
    bounds = Bounds(shares * random.random(shares.shape), shares ** random.random(shares.shape))
    assert np.allclose(bounds.central().sum(1), 1)
    assert bounds.misfit(bounds.central()).max() < 1e-9
