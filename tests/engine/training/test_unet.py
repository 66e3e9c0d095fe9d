"""Each part of the default method, and the faults that it is there to prevent."""

import numpy as np
import pytest
import torch

from floewise.plugin.engine.training.unet import loop as fit_unet
from floewise.plugin.engine.training.unet.e_step import SoftLabels
from floewise.tests.arrays import (
    bag_means,
    classify,
    samples_of,
    simulated_fields,
    simulated_ice_edges,
    thin,
)
from floewise.tests.benchmarks.datasets import with_noise


@pytest.fixture(scope="module")
def edge(fit, cpu):
    scenes = simulated_ice_edges([200], 384)
    return scenes, *classify(fit(scenes)[0], scenes.images[0], cpu, probability=True)


def relabelled(scenes, device, logits, error):
    """The samples, some points, and the labels there. `logits` come from each pixel's truth."""
    samples, random = samples_of(scenes, device, scenes.truth), np.random.default_rng(0)
    labels = SoftLabels(samples, random)
    labels.logits[:] = logits[samples.label.long().clamp(max=2)]
    labels.relabel(error)
    points = labels.points
    return samples, points, labels.logits[points] + labels.offsets[samples.bag[points]]


def test_filaments_survive(edge):
    scenes, classes, _ = edge
    assert classes[thin(scenes.truth[0], 1)].mean() > 0.6
    assert classes[thin(scenes.truth[0], 0)].mean() < 0.4


def test_narrow_polygons_keep_their_ice_beside_huge_pure_ones(edge):
    scenes, _, probabilities = edge
    mapped = bag_means(scenes.bag[0], np.moveaxis(probabilities, 0, -1), len(scenes.shares))
    assert np.abs(mapped - scenes.shares)[np.bincount(scenes.bag.ravel()) > 1000].max() < 0.08


def test_the_first_labels_meet_the_shares_and_follow_the_image(cpu):
    samples, points, labels = relabelled(simulated_fields(), cpu, torch.zeros(3, 3), 0)
    assert samples.chart_error(samples.expected_shares(points, labels)) < 0.02
    assert (labels.argmax(1) == samples.label[points]).float().mean() > 0.95


def test_a_sure_network_yields_to_a_trusted_chart_but_not_to_a_poor_one(cpu):
    def accuracy(error):
        noisy = with_noise(simulated_fields(), 0.3)
        samples, points, labels = relabelled(noisy, cpu, 4 * torch.eye(3), error)
        return (labels.argmax(1) == samples.label[points]).float().mean()

    assert accuracy(0.02) < 0.9
    assert accuracy(0.3) > 0.99


def test_a_class_that_the_network_has_dropped_comes_back(cpu):
    blind = torch.tensor([[0.0, 0.0, -4.0]] * 3)
    _, _, labels = relabelled(simulated_fields(contrast=0), cpu, blind, 1)
    assert labels.softmax(1)[:, 2].mean() > 0.15


def test_an_easy_scene_stops_early(fit):
    assert fit(simulated_fields(contrast=20))[1].kept_round < 9


def test_a_network_that_has_learnt_nothing_is_not_taken_to_have_settled(fit, monkeypatch):
    monkeypatch.setattr(fit_unet, "schedule", lambda *_: (7, 1))
    monkeypatch.setattr(
        SoftLabels, "predict", lambda labels, *_: float(labels.logits.zero_().sum())
    )
    assert fit(simulated_fields())[1].kept_round == 7


def test_a_huge_bag_hides_no_small_one_from_the_charts_error(edge, cpu):
    samples = samples_of(edge[0], cpu)
    shares = samples.bounds.central()
    shares[samples.sizes < 10_000] = 1, 0
    shares[-1] = np.nan
    assert samples.chart_error(shares) > 1.2 * samples.proportion_error(shares) > 0
