from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from floewise.plugin.core.reporting import Silent
from floewise.plugin.engine.appearance import Appearance, Gaussians
from floewise.plugin.engine.fit_unet import _consult
from floewise.plugin.engine.radiometry import learn_radiometry
from floewise.plugin.engine.samples import Samples, blocks_by_scene
from floewise.tests.arrays import Scenes, classify
from floewise.tests.benchmarks.datasets import with_noise


def fields(bands=2, contrast=4.0):
    """Simulated square fields of three classes that differ in brightness, in 36 bags."""
    random = np.random.default_rng(0)
    truth = random.integers(0, 3, (12, 12)).repeat(32, 0).repeat(32, 1)[None].astype(np.uint8)
    bag = np.arange(36).reshape(1, 6, 6).repeat(64, 1).repeat(64, 2)
    images = contrast * truth[:, None] + random.normal(-20, 2, (1, bands, 384, 384))
    counts = np.bincount((3 * bag + truth).ravel(), minlength=108).reshape(36, 3)
    return Scenes(images.astype(np.float32), truth, bag, counts / 64**2)


def sampled(scenes, device):
    """Samples whose labels are the truth, and some of their points."""
    chips = scenes.chips(scenes.truth)
    imagery = learn_radiometry(chips.scenes, blocks_by_scene(chips), Silent())
    samples = Samples(chips, scenes.bounds, *imagery, device)
    return samples, samples.draw_evenly(np.random.default_rng(0))


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(2, 9))
def test_densities_are_those_of_each_classs_own_points(seed, count):
    random, classes = np.random.default_rng(seed), np.arange(600) % 3
    mixing = np.eye(count) + random.normal(0, 0.1, (3, count, count))
    x = (mixing[classes] @ random.normal(size=(600, count, 1)))[..., 0] + classes[:, None]
    features = torch.from_numpy(x.T)
    found = Gaussians.fit(features, torch.eye(3).double()[classes]).log_densities(features)
    for k in range(3):
        own = x[classes == k]
        spread = np.cov(own.T, bias=True) + 1e-3 * np.eye(count)
        expected = multivariate_normal(own.mean(0), spread).logpdf(x)
        assert np.allclose(found[:, k] - count / 2 * np.log(2 * np.pi), expected, rtol=0.01)


@pytest.mark.parametrize("bands", [1, 7])
def test_a_pixel_gets_the_same_opinion_in_its_chip_as_alone(bands, cpu):
    samples, points = sampled(fields(bands), cpu)
    appearance = Appearance(samples, points)
    gaussians = Gaussians.fit(appearance.at_points, torch.eye(3)[samples.label[points].long()])
    logits = torch.zeros(len(samples.bag), 3)
    appearance.add_opinion(gaussians, logits)
    assert torch.allclose(logits[points], gaussians.opinion(appearance.at_points), atol=1e-3)


def consulted(scenes, device):
    """The true classes of some points, and a network's before and after. It errs in one bag."""
    samples, points = sampled(scenes, device)
    truth = samples.label.long() % 3
    mapped = torch.where(samples.bag == 7, (truth + 1) % 3, truth)
    logits = torch.eye(3)[mapped] * torch.where(samples.bag == 7, 0.5, 3.0)[:, None]
    learner = SimpleNamespace(logits=logits, offsets=torch.zeros_like(samples.lower))
    _consult(Appearance(samples, points), learner, samples, points, False)
    return truth[points], mapped[points], learner.logits[points].argmax(1)


def test_under_a_poor_chart_looks_correct_the_network(cpu):
    truth, before, after = consulted(with_noise(fields(), 0.2), cpu)
    assert (after != truth).sum() < (before != truth).sum() / 3


@pytest.mark.parametrize(("contrast", "noise"), [(4.0, 0.0), (0.2, 0.2)])
def test_looks_have_no_say_under_a_good_chart_or_when_classes_look_alike(contrast, noise, cpu):
    _, before, after = consulted(with_noise(fields(contrast=contrast), noise), cpu)
    assert torch.equal(after, before)


def test_looks_improve_the_map_from_a_poor_chart(fit, cpu, monkeypatch):
    def error():
        model, _ = fit(with_noise(scenes, 0.3))
        return 1 - scenes.accuracy(classify(model, scenes.images[0], cpu)[0][None])

    scenes = fields()
    helped = error()
    monkeypatch.setattr("floewise.plugin.engine.fit_unet._consult", lambda *_: None)
    assert helped < error() / 2
