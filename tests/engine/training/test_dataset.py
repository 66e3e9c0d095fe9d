"""Training on more shards than memory holds."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.core.enums import Effort, FeatureSet, Method
from floewise.plugin.core.errors import Canceled
from floewise.plugin.core.protocol import Folds, Settings
from floewise.plugin.core.reporting import Silent
from floewise.plugin.core.shards import StoredShard, chip_bytes
from floewise.plugin.engine.training.checkpoint import Checkpoint
from floewise.plugin.engine.training.cross_validation import score_fold
from floewise.plugin.engine.training.dataset import Dataset
from floewise.plugin.engine.training.train import train
from floewise.tests.arrays import Scenes, bag_means, classify, dataset_of

SCENES, AT_ONCE, RARE = 12, 3, 7


@pytest.fixture
def archive(monkeypatch):
    """Scenes of one chip and four bags. Only the one numbered RARE has the third class."""
    limit = AT_ONCE * chip_bytes(160, 2, 3)
    monkeypatch.setattr("floewise.plugin.engine.training.dataset.WORKING_BYTES", limit)
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, (SCENES, 4, 4)).repeat(32, 1).repeat(32, 2).astype(np.uint8)
    truth[RARE, :96, :64] = 2
    bag = np.arange(4 * SCENES).reshape(-1, 2, 2).repeat(64, 1).repeat(64, 2)
    images = (5.0 * truth[:, None] + random.normal(-20, 2, (SCENES, 2, 128, 128))).astype("f4")
    return Scenes(images, truth, bag, bag_means(bag, np.eye(3)[truth], 4 * SCENES))


def visits(dataset, rounds):
    """How many of the rounds hold each scene."""
    held = [dataset.working_set(turn, 0).sizes[:-1:4] > 0 for turn in range(rounds)]
    assert np.sum(held, 1).max() == AT_ONCE
    return np.sum(held, 0)


def test_every_scene_comes_round_and_a_rare_class_comes_oftener(archive, cpu):
    counts = visits(dataset_of(archive, cpu), 9)
    assert counts.min() >= 1
    assert counts[RARE] >= 2 * np.median(counts)


def test_a_labelled_scene_comes_oftener(archive, cpu):
    labels = np.full_like(archive.truth, NO_DATA)
    labels[2, 5, 5] = 0
    counts = visits(dataset_of(archive, cpu, labels), 9)
    assert counts[2] >= 2 * np.median(counts)


def test_streamed_training_learns_a_rare_class_and_reports_on_every_bag(archive, fit, cpu):
    model, record = fit(archive)
    assert (model.summary["scenes"], model.summary["bags"]) == (SCENES, 4 * SCENES)
    assert archive.bounds.misfit(record.shares).max() < 0.15
    mapped = classify(model, archive.images[RARE], cpu)[0]
    assert (mapped[archive.truth[RARE] == 2] == 2).mean() > 0.9


def test_streamed_training_from_disk_resumes_exactly(archive, cpu, briefly, tmp_path, monkeypatch):
    shards = [StoredShard.write(c, tmp_path / f"{n}.npz") for n, c in enumerate(archive.chips())]
    keep, working_set, turns = Checkpoint.keep, Dataset.working_set, []

    def weights(shards):
        how = Settings(effort=Effort.QUICK), cpu, Silent(), None, (str(tmp_path / "kept"), 0)
        model, _ = train(shards, archive.bounds, archive.classes, *how)
        return torch.cat([array.flatten() for array in model.network.parameters()])

    def keep_and_stop(checkpoint, state, **facts):
        keep(checkpoint, state, **facts)
        if facts["stage"] == 2:
            raise Canceled

    unbroken = weights(archive.chips())
    monkeypatch.setattr(Checkpoint, "keep", keep_and_stop)
    with pytest.raises(Canceled):
        weights(shards)
    monkeypatch.setattr(Dataset, "working_set", lambda *a: turns.append(a[1]) or working_set(*a))
    assert torch.equal(weights(shards), unbroken)
    assert turns == [2, 3]


def test_a_fold_is_scored_on_all_of_its_shards(archive, cpu):
    archive = replace(archive, truth=np.where(archive.bag < 24, archive.truth, NO_DATA))
    folds = Folds(archive.chips(archive.truth), archive.bounds, archive.bounds, archive.classes)
    held_out = np.arange(4 * SCENES) % 4 == 3
    settings = Settings(Method.INVCAL, features=FeatureSet.ONE_WINDOW)
    model, score = score_fold(folds, held_out, settings, cpu, Silent())
    assert (score.pixels, model.summary["labelled_pixels"]) == (SCENES * 64 * 64, 0)
    maps = np.stack([classify(model, image, cpu)[0] for image in archive.images[:6]])
    assert score.accuracy == pytest.approx(
        (maps == archive.truth[:6])[:, 64:, 64:].mean(), abs=0.02
    )
