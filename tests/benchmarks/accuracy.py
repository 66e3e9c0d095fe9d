"""Pixel accuracy in held-out bags. With five folds everywhere it takes hours on two cores.

FOLDS=1 limits the comparisons with noise and with other ways of training to the first fold.
"""

import os

import numpy as np

from floewise.plugin.engine.device_choice import choose_device
from floewise.tests.arrays import classify, guided
from floewise.tests.benchmarks import datasets
from floewise.tests.benchmarks.report import table
from floewise.tests.benchmarks.runs import Run, pooled

FOLDS = int(os.environ.get("FOLDS", datasets.FOLDS))
BOTH = ("published", "default")


def main():
    sets = datasets.available()
    real = [name for name in sets if name in datasets.REAL]

    def row(title, learner, among=sets, **options):
        return title, *(pooled(name, learner, **options) if name in among else "" for name in sets)

    def five_folds():
        yield row("Threshold fitted to the shares", "threshold", ("ice", "flood"))
        yield row("Alter-CNN as published", "published")
        yield row("Default", "default")
        yield row("Default network on true labels", "true labels", real)

    table("Held-out bags, five folds (%)", ("", *sets), five_folds())
    # Holding out a fifth of ten simulated scenes leaves eight to train on.
    unseen = (
        (learner, *(pooled(n, learner, "scenes", folds=5 if n == "flood" else 1) for n in sets[:3]))
        for learner in BOTH
    )
    table("Unseen scenes, with no chart (%)", ("", *sets[:3]), unseen)
    rivals = (
        row(learner, learner, folds=FOLDS) for learner in ("dominant", "proportion", "default")
    )
    table(f"Other ways to train the default network, {FOLDS} fold(s) (%)", ("", *sets), rivals)
    header = (
        "",
        "Alone",
        "Exact chart",
        "Noise 0.1",
        "Noise 0.3",
        "Concentration error",
        "Calibration error",
    )
    table("Guided by the chart, held-out bags of the first fold (%)", header, map(guidance, sets))
    noisy = (
        row(f"{learner}, noise {noise}", learner, noise=noise, folds=FOLDS)
        for noise in (0.0, 0.1, 0.2, 0.3)
        for learner in BOTH
    )
    table(f"Noise on the shares, {FOLDS} fold(s) (%)", ("", *sets), noisy)


def guidance(name):
    run, scenes, device = Run(name, "default", "bags", 0), datasets.load(name), choose_device()
    model, held_out = run.model(), run.held_out(scenes)
    chances = np.stack(
        [classify(model, image, device, probability=True)[1] for image in scenes.images]
    )
    maps = [chances.argmax(1)]
    maps += [guided(model, datasets.with_noise(scenes, noise), device) for noise in (0, 0.1, 0.3)]

    scored = scenes.scored(held_out)
    bag, sizes = scenes.bag[scored], np.bincount(scenes.bag[scored])
    means = np.bincount(bag, chances[:, 0][scored])[sizes > 0] / sizes[sizes > 0]
    concentration = np.abs(means - scenes.shares[np.flatnonzero(sizes), 0]).mean()
    sure, right = chances.max(1)[scored], (maps[0] == scenes.truth)[scored]
    calibration = np.abs(np.bincount((sure * 10).astype(int), sure - right)).sum() / len(sure)
    scores = [*(scenes.accuracy(each, held_out) for each in maps), concentration, calibration]
    return name, *(100 * float(score) for score in scores)
