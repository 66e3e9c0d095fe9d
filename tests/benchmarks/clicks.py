"""What the dock makes of clicks: alone, and as corrections to a map from a noisy chart."""

import copy
import os
from dataclasses import replace

import numpy as np

from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.core.enums import Effort
from floewise.plugin.core.protocol import Settings
from floewise.plugin.core.reporting import Silent
from floewise.plugin.engine.device_choice import choose_device
from floewise.plugin.engine.training.train import train
from floewise.tests.analyst import Analyst
from floewise.tests.arrays import (
    classify,
    corrector_for,
    guidance_for,
    learner_for,
    simulated,
    with_notes,
)
from floewise.tests.benchmarks import datasets
from floewise.tests.benchmarks.report import table
from floewise.tests.paths import REAL_DATA

SEEDS = range(*map(int, os.environ.get("SEEDS", "10").split(",")))
ANALYSTS = {"perfect": 0.0, "errs near edges": 0.1}
POOL, CORRECTIONS, NOISE = 60_000, 30, 0.2


def main():
    table("Accuracy from clicks alone (%)", ("Set", "Analyst", "Label", "40", "120"), alone())
    errors = 100 * np.array([corrected(seed) for seed in SEEDS])
    titles = ["The map", *(f"{step}, {who}" for who in ANALYSTS for step in ("Preview", "Trained"))]
    rows = zip(titles, errors.mean(0).tolist(), (errors > errors[:, :1]).sum(0))
    table(
        f"{CORRECTIONS} clicks on a map from a noisy chart", ("", "Error (%)", "Seeds worse"), rows
    )


def pool_of(truth, seed):
    return np.random.default_rng(seed).permutation(truth.size)[:POOL]


def alone():
    sets = {"stages": [simulated([seed], stages=True) for seed in SEEDS]}
    if REAL_DATA.exists():
        frames = datasets.load("ponds")
        sets["ponds"] = [
            replace(frames, images=frames.images[[n]], truth=frames.truth[[n]]) for n in SEEDS
        ]
    for name, scenes in sets.items():
        for who, error in ANALYSTS.items():
            for regions in (True, False):
                scores = [
                    learning_curve(each, seed, error, regions) for seed, each in enumerate(scenes)
                ]
                yield name, who, "region" if regions else "pixel", *np.mean(scores, 0).tolist()


def learning_curve(scenes, seed, error, regions):
    image, truth, scores = scenes.images[0], scenes.truth[0], []
    learner = learner_for(image, pool_of(truth, seed))
    analyst = Analyst(
        learner, image, truth, scenes.classes, error=error, regions=regions, seed=seed
    )
    for clicks in (40, 120):
        analyst.answer_until(clicks)
        scores.append(100 * (analyst.preview() == truth).mean())
    return scores


def corrected(seed):
    scenes, device = datasets.with_noise(simulated([seed]), NOISE), choose_device()
    image, truth = scenes.images[0], scenes.truth[0]

    def mapped(labels=None, start=None):
        how = Settings(effort=Effort.QUICK, seed=seed), device, Silent(), copy.deepcopy(start)
        model = train(scenes.chips(labels), scenes.bounds, scenes.classes, *how)[0]
        offsets = guidance_for(model, scenes, device).over(0, 0, *truth.shape)
        return model, classify(model, image, device, probability=True, offsets=offsets)[1]

    model, probabilities = mapped()
    maps, noted = [probabilities.argmax(0)], with_notes(image, probabilities, scenes.bag[0])
    for error in ANALYSTS.values():
        corrector = corrector_for(image, noted, pool_of(truth, seed), scenes)
        analyst = Analyst(corrector, noted, truth, scenes.classes, error=error, seed=seed)
        analyst.answer_until(CORRECTIONS)
        # As in `correctmap`, the preview labels the bags whose chart the analyst has overruled.
        preview, bag, known = analyst.preview(), scenes.bag[0], analyst.painted != NO_DATA
        overruled = bag[known][scenes.bounds.ruled_out()[bag[known], analyst.painted[known]]]
        labels = np.where(np.isin(bag, overruled) & ~known, preview, analyst.painted)
        maps += [preview, mapped(labels[None].astype(np.uint8), model)[1].argmax(0)]
    return [(each != truth).mean() for each in maps]
