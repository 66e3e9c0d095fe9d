from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from floewise.plugin.engine.proportions.mixture import Mixture, discriminants, likeliest_mixture
from floewise.tests.arrays import samples_of, simulated_fields


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(1, 4))
def test_discriminants_give_the_log_densities_of_gaussians_with_one_covariance(seed, count):
    random, classes = np.random.default_rng(seed), np.arange(600) % 3
    x = random.normal(size=(600, count)) @ (np.eye(count) + 0.3) + classes[:, None]
    features = torch.from_numpy(np.vstack([np.ones(600), x.T])).float()
    weights, common = discriminants(features, torch.eye(3)[classes].T)

    means = np.stack([x[classes == k].mean(0) for k in range(3)])
    covariance = np.cov((x - means[classes]).T, bias=True)
    expected = np.stack([multivariate_normal(mean, covariance).logpdf(x) for mean in means])
    found = (weights @ features + common).numpy() - count / 2 * np.log(2 * np.pi)
    assert np.allclose(found - found[0], expected - expected[0], atol=0.05)
    assert abs(found.mean() - expected.mean()) < 0.02


@pytest.mark.parametrize("contrast", [4, -4])
def test_one_share_for_all_points_tells_which_cluster_is_the_rarer_class(contrast):
    random, rare = np.random.default_rng(0), np.arange(2000) % 10 < 3
    x = contrast * rare + random.normal(size=2000)
    features = torch.from_numpy(np.stack([np.ones(2000), x])).float()
    bag, shares = torch.zeros(2000, dtype=torch.long), torch.tensor([[0.7, 0.3]])
    weights = likeliest_mixture(features, bag, shares, shares, random)
    assert ((weights @ features).argmax(0).numpy() == rare).mean() > 0.95


@pytest.mark.parametrize("bands", [1, 6])
def test_each_scene_has_its_own_gaussians_so_contrast_may_reverse(bands, cpu):
    one = simulated_fields(bands)
    images = np.concatenate([one.images, -32 - one.images])
    both = replace(one, images=images, truth=one.truth[[0, 0]], bag=one.bag[[0, 0]])
    samples, random = samples_of(both, cpu, both.truth), np.random.default_rng(0)
    logits = torch.zeros(len(samples.bag), 3)
    Mixture(samples, samples.draw_evenly(random), random).add_to(logits, 1)
    assert (logits.argmax(1) == samples.label)[samples.labelled].float().mean() > 0.9
