"""One training on one split, scored on what it never saw. Scores are kept, so that runs resume."""

import json
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass

import numpy as np

from floewise.plugin.core.classes import Method
from floewise.plugin.core.text import Silent
from floewise.plugin.engine.device import choose_device
from floewise.plugin.engine.training import Settings, train
from floewise.tests.arrays import classify
from floewise.tests.benchmarks import datasets, rivals
from floewise.tests.paths import BUILD

SCORES = BUILD / "bench" / "scores"


@dataclass(frozen=True)
class Run:
    data: str
    learner: str
    split: str  # "bags": one fold of the bags is held out; "scenes": whole scenes are
    fold: int
    noise: float = 0.0

    @property
    def path(self):
        return SCORES / ("-".join(map(str, asdict(self).values())) + ".json")

    def score(self):
        if not self.path.exists():
            SCORES.mkdir(parents=True, exist_ok=True)
            self.path.write_text(json.dumps(self._measure()))
        return json.loads(self.path.read_text())

    def held_out(self, scenes):
        if self.split == "bags":
            return datasets.fold_of_bags(len(scenes.shares)) == self.fold
        left_out = np.arange(len(scenes.images)) % datasets.FOLDS == self.fold
        return np.isin(np.arange(len(scenes.shares)), scenes.bag[left_out])

    def _measure(self):
        scenes = datasets.load(self.data)
        held_out = self.held_out(scenes)
        charted = datasets.with_noise(scenes, self.noise)
        seen = charted.without(held_out)
        scores = {"pixels": int(scenes.scored(held_out).sum())}
        if self.learner == "threshold":
            return scores | {"accuracy": scenes.accuracy(rivals.threshold_maps(seen), held_out)}

        device, started = choose_device(), time.process_time()
        chips = seen.chips(scenes.truth if self.learner == "true labels" else None)
        method = Method.PUBLISHED if self.learner == "published" else Method.UNET
        with (
            rivals.training_with(self.learner) if self.learner in rivals.LEARNERS else nullcontext()
        ):
            settings = Settings(method, seed=self.fold)
            model, _ = train(chips, seen.bounds, seen.classes, settings, device, Silent())
        scores["cpu_seconds"] = time.process_time() - started
        model.save(str(self.path.with_suffix(".floewise")))
        maps = np.stack([classify(model, image, device)[0] for image in scenes.images])
        return scores | {"accuracy": scenes.accuracy(maps, held_out)}
