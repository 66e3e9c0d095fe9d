"""Whether clicks improve a chart-trained map: in the dock's own map, and fed back into training."""

import copy
import os

import numpy as np

from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.core.enums import Effort
from floewise.plugin.core.protocol import PixelLabels, Query, Settings
from floewise.plugin.core.reporting import Silent
from floewise.plugin.engine.device import plain_cpu
from floewise.plugin.engine.device_choice import choose_device
from floewise.plugin.engine.training.train import train
from floewise.tests.arrays import classify, learner_for, simulated
from floewise.tests.benchmarks.datasets import with_noise
from floewise.tests.benchmarks.report import table

CLICKS = 100
SEEDS = range(*map(int, os.environ.get("SEEDS", "10").split(",")))


def main():
    scores = 100 * np.array([one_scene(seed) for seed in SEEDS])
    titles = (
        "Chart alone",
        "Chart alone, trained on",
        "Dock's map after the clicks",
        "Trained on with the clicks",
    )
    rows = zip(titles, scores.mean(0).tolist(), (scores > scores[:, :1]).sum(0))
    table(
        f"{CLICKS} clicks on each of {len(SEEDS)} simulated scenes",
        ("", "Accuracy (%)", "Scenes improved"),
        rows,
    )


def one_scene(seed):
    scenes = with_noise(simulated([seed]), 0.1)
    image, truth, device = scenes.images[0], scenes.truth.ravel(), choose_device()

    def trained(labels=None, start=None):
        how = Settings(effort=Effort.QUICK), device, Silent(), copy.deepcopy(start)
        return train(scenes.chips(labels), scenes.bounds, scenes.classes, *how)[0]

    first, ids = trained(), np.zeros(0, int)
    learner = learner_for(image, np.random.default_rng(0).permutation(truth.size)[:50_000], first)
    known = PixelLabels(ids, ids, scenes.classes)
    while len(ids) < CLICKS:
        ids = np.append(ids, learner.suggest(known, ids[:0], Query()).ids)
        known = PixelLabels(ids, truth[ids], scenes.classes)
    labels = np.where(np.isin(np.arange(truth.size), ids), truth, NO_DATA).astype(np.uint8)
    maps = [classify(model, image, device)[0] for model in (first, trained(start=first))]
    maps.append(classify(learner.model(known, [0, 1]), image, plain_cpu())[0])
    maps.append(classify(trained(labels.reshape(scenes.truth.shape), first), image, device)[0])
    return [np.delete(each.ravel() == truth, ids).mean() for each in maps]
