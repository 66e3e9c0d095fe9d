"""Accuracy on unseen scenes, as an archive of varied simulated scenes grows."""

import time
from dataclasses import replace

import numpy as np

from floewise.plugin.core.chips import Bounds, Chips
from floewise.plugin.core.classes import STAGES
from floewise.plugin.core.enums import Effort
from floewise.plugin.core.protocol import Settings
from floewise.plugin.core.reporting import Silent
from floewise.plugin.core.shards import StoredShard
from floewise.plugin.engine.device_choice import choose_device
from floewise.plugin.engine.training.train import train
from floewise.tests.arrays import classify, info, simulated
from floewise.tests.benchmarks.report import table
from floewise.tests.paths import BUILD

FOLDER = BUILD / "bench" / "archive"
SIZES = (10, 100, 500)
UNSEEN = range(5000, 5040)  # Settings were chosen on seeds from 4000 to 4029.


def varied(seed):
    """Beside wind and incidence angle, its season, calibration and speckle are its own."""
    scene, random = simulated([seed], stages=True), np.random.default_rng([seed, 1])
    melt = random.beta(1, 3)  # Wet snow darkens the bright old ice most.
    season = -melt * np.array([0, 0, 2, 1, 3, 6]) + random.normal(0, 0.7, (2, len(STAGES)))
    looks = random.uniform(8, 80)
    speckle = 10 * np.log10(random.gamma(looks, 1 / looks, scene.images.shape))
    image = scene.images + season[:, scene.truth[0]] + random.normal(0, 0.7) + speckle
    return replace(scene, images=image.astype(np.float32))


def archive(count):
    """The shards and bounds of the first `count` scenes, which are kept for the next run."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    shards, shares, about = [], [], info(range(2))
    for number in range(count):
        path, own = FOLDER / f"{number}.npz", FOLDER / f"{number}.npy"
        if not own.exists():
            scene = varied(1000 + number)
            bag = scene.bag[0] + sum(map(len, shares))
            StoredShard.write(Chips.of_arrays(scene.images[0], bag, about, number), path)
            np.save(own, scene.shares)
        shards.append(StoredShard(str(path), about, number))
        shares.append(np.load(own))
    return shards, Bounds(np.concatenate(shares), np.concatenate(shares))


def scores(model, scenes):
    """Percent right as stages and as ice or water, and the mean recall of the classes."""
    maps = np.stack([classify(model, scene.images[0], choose_device())[0] for scene in scenes])
    truth = np.concatenate([scene.truth for scene in scenes])
    recall = np.mean([(maps[truth == k] == k).mean() for k in range(len(STAGES))])
    return 100 * (maps == truth).mean(), 100 * ((maps > 0) == (truth > 0)).mean(), 100 * recall


def row(count, effort, scenes):
    data, started = archive(count), time.process_time()
    model, _ = train(*data, list(STAGES), Settings(effort=effort), choose_device(), Silent())
    taken = round(time.process_time() - started)
    return count, effort.name.lower(), *scores(model, scenes), taken


def main():
    scenes = list(map(varied, UNSEEN))
    runs = [(count, Effort.STANDARD) for count in SIZES]
    runs += [(SIZES[0], Effort.THOROUGH), (SIZES[-1], Effort.THOROUGH)]
    header = "Scenes", "Effort", "Stages", "Ice or water", "Mean recall", "CPU seconds"
    table("Unseen scenes (%)", header, (row(*run, scenes) for run in runs))
