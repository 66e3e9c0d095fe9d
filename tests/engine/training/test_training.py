import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from floewise.plugin.core.chips import Bounds
from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.core.enums import Effort, Method
from floewise.plugin.core.errors import UserError
from floewise.plugin.core.protocol import Settings
from floewise.plugin.core.reporting import Silent
from floewise.plugin.engine.models.model import new_network
from floewise.plugin.engine.proportions.estep import published_labels
from floewise.plugin.engine.proportions.samples import Samples
from floewise.plugin.engine.training import published as fit_published
from floewise.plugin.engine.training.train import train
from floewise.plugin.engine.training.unet.crops import Crops
from floewise.plugin.engine.training.unet.e_step import SoftLabels
from floewise.plugin.engine.training.unet.m_step import CropLearner
from floewise.tests.arrays import classify, samples_of, simulated
from floewise.tests.benchmarks.datasets import with_noise
from floewise.tests.benchmarks.rivals import threshold_maps
from floewise.tests.recording import Recording


def accuracy(model, scenes, device):
    return scenes.accuracy(np.stack([classify(model, image, device)[0] for image in scenes.images]))


def test_the_default_beats_the_published_method_and_a_threshold(unet, published_run, scenes, cpu):
    published = accuracy(published_run[0], scenes, cpu)
    assert published > 0.75
    assert (
        accuracy(unet, scenes, cpu) > max(published, scenes.accuracy(threshold_maps(scenes))) + 0.03
    )


def test_the_published_method_validates_by_bag_and_keeps_its_best_epoch(published_run, scenes):
    record = published_run[1]
    epochs, _, errors = np.array(record.curve).T
    assert record.held_out.sum() == round(0.2 * len(scenes.shares))
    assert record.kept_round == 20 + errors[19:].argmin()
    assert epochs[-1] == min(record.kept_round + fit_published.PATIENCE, 100)


def test_labels_change_only_after_the_stochastic_start_and_when_validation_improves(
    fit, scenes, briefly, monkeypatch
):
    epochs, relabelled = [], []
    errors = iter([0.1] * 19 + [0.5, 0.6, 0.4, 0.45, 0.45, 0.45])
    monkeypatch.setattr(fit_published, "EPOCHS", 24)
    monkeypatch.setattr(Samples, "proportion_error", lambda *_: next(errors))
    monkeypatch.setattr(fit_published.PatchLearner, "epoch", lambda *_: epochs.append(1) or 0.0)
    monkeypatch.setattr(
        fit_published,
        "published_labels",
        lambda *given: relabelled.append(len(epochs)) or published_labels(*given),
    )
    fit(scenes, Method.PUBLISHED)
    assert relabelled == [20, 22]


@pytest.mark.parametrize("method", [Method.UNET, Method.PUBLISHED])
def test_a_seed_repeats_on_the_cpu(method, scenes, cpu, briefly):
    def weights(seed):
        settings = Settings(method, Effort.QUICK, seed)
        model, _ = train(scenes.chips(), scenes.bounds, scenes.classes, settings, cpu, Silent())
        return torch.cat([p.flatten() for p in model.network.parameters()])

    assert torch.equal(weights(1), weights(1))
    assert not torch.equal(weights(1), weights(2))


@pytest.mark.parametrize("method", [Method.UNET, Method.PUBLISHED])
def test_a_step_reads_nothing_back_so_that_it_can_be_a_cuda_graph(method, scenes, cpu):
    """The meta device has no values, and like a GPU it refuses tensors left on the CPU."""
    labels = np.where(np.arange(512) == 9, scenes.truth, NO_DATA).astype(np.uint8)
    samples = samples_of(scenes, cpu, labels)
    samples.device = replace(cpu, where=torch.device("meta"))
    vars(samples).update({k: v.to("meta") for k, v in vars(samples).items() if torch.is_tensor(v)})
    network = new_network(method, 2, 2).to("meta")
    if method == Method.UNET:
        random = np.random.default_rng(0)
        CropLearner(network, samples.device).step(Crops(SoftLabels(samples, random), random))
    else:
        fit_published.PatchLearner(network, samples).step()
    assert all(parameter.grad.is_meta for parameter in network.parameters())


@pytest.mark.parametrize("method", [Method.UNET, Method.PUBLISHED])
@pytest.mark.parametrize("bands", [1, 7])
def test_any_band_count_trains_and_absent_classes_are_never_predicted(
    method, bands, fit, cpu, briefly
):
    scenes = simulated([201], stages=True, size=160)
    shares = np.insert(scenes.shares, 2, 0, axis=1)
    scenes = replace(scenes, images=scenes.images[:, np.arange(bands) % 2], shares=shares)
    model, _ = fit(scenes, method)
    classes, probabilities = classify(model, scenes.images[0], cpu, probability=True)
    assert not probabilities[2].any()
    assert set(np.unique(classes)) <= {0, 1, 3, 4, 5, 6}


def test_one_class_is_refused(fit, scenes):
    open_water = Bounds(*(np.tile(side, (14, 1)) for side in ([0.9, 0.0], [1.0, 0.1])))
    with pytest.raises(UserError, match=r"only one class \(class 0\)"):
        fit(scenes, bounds=open_water)


def test_stages_that_the_chart_never_tells_apart_go_by_the_thicker(fit, briefly):
    scenes = simulated([201], stages=True, size=160)
    ice = 1 - scenes.shares[:, :1]
    lower, upper = np.zeros((2, *scenes.shares.shape))
    lower[:, :1] = upper[:, :1] = 1 - ice
    upper[:, 3:5] = ice
    log = Recording()
    model, _ = fit(scenes, bounds=Bounds(lower, upper), reporter=log)
    assert model.learnt == [True, False, False, False, True, False]
    assert "class 3, class 4" in log.warnings[0]


def test_a_wrong_polygon_stands_out(fit, scenes):
    wrong = np.abs(scenes.shares[:, 1] - 0.5).argmax()
    shares = scenes.shares.copy()
    shares[wrong] = shares[wrong, ::-1]
    misled = replace(scenes, shares=shares)
    _, record = fit(misled)
    assert misled.bounds.misfit(record.usual_shares).argmax() == wrong


def test_a_noisy_chart_is_seen_to_be_one_and_still_gives_a_good_map(fit, cpu):
    scenes = simulated(range(200, 204))
    model, _ = fit(with_noise(scenes, 0.2))
    assert 0.08 < model.summary["chart_error"] < 0.25
    assert accuracy(model, scenes, cpu) > 0.82


def test_mean_probability_is_a_concentration(unet, scenes, cpu):
    chance = classify(unet, scenes.images[0], cpu, probability=True)[1][1]
    means = np.bincount(scenes.bag.ravel(), chance.ravel()) / np.bincount(scenes.bag.ravel())
    assert np.abs(means - scenes.shares[:, 1]).mean() < 0.05


def test_the_summary_sets_mapped_against_charted_areas(unet, scenes, cpu):
    areas = unet.summary["areas"]
    mapped = classify(unet, scenes.images[0], cpu, probability=True)[1].mean((1, 2))
    assert np.allclose([areas["least"], areas["most"]], np.eye(2)[scenes.truth].mean((0, 1, 2)))
    assert np.allclose(areas["mapped"], mapped, atol=0.01)


def test_fine_tuning_adapts_a_model_to_another_scene(fit, unet, cpu):
    today = simulated([203])
    tuned, _ = fit(today, start=copy.deepcopy(unet))
    assert accuracy(tuned, today, cpu) > max(accuracy(unet, today, cpu), 0.85)


def test_labels_teach_a_class_that_no_bag_holds(fit, scenes, cpu):
    old = simulated([200], stages=True).truth == 5
    labels = np.where(old & (np.random.default_rng(0).random(old.shape) < 0.02), 2, NO_DATA)
    water, ice = scenes.shares.T
    bounds = Bounds(np.stack([water, 0 * ice, 0 * ice], 1), np.stack([water, ice, ice], 1))
    three = replace(scenes, shares=bounds.upper)
    labels[(scenes.truth == 1) & ~old & (np.random.default_rng(1).random(old.shape) < 0.002)] = 1
    model, _ = fit(three, labels=labels.astype(np.uint8), bounds=bounds)
    mapped = classify(model, scenes.images[0], cpu)[0] == 2
    assert (mapped & old).sum() / (mapped | old).sum() > 0.5
