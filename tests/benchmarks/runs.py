"""One training on one split, scored on what it never saw. Scores are kept, so that runs resume."""

import json
import time
from dataclasses import asdict, dataclass

import numpy as np

from floewise.plugin.core.classes import Method
from floewise.plugin.core.text import Silent
from floewise.plugin.engine.device import choose_device
from floewise.plugin.engine.training import Settings, train

from ..arrays import classify
from ..paths import BUILD
from . import datasets

SCORES = BUILD / "bench" / "scores"
METHODS = {"default": Method.UNET, "published": Method.PUBLISHED}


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
            scores = self._measure()
            SCORES.mkdir(parents=True, exist_ok=True)
            self.path.write_text(json.dumps(scores))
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
        seen, device = charted.without(held_out), choose_device()
        started = time.process_time()
        settings = Settings(METHODS[self.learner], seed=self.fold)
        model, _ = train(seen.chips(), seen.bounds, seen.classes, settings, device, Silent())
        seconds = time.process_time() - started
        maps = np.stack([classify(model, image, device)[0] for image in scenes.images])
        return {
            "pixels": int(scenes.scored(held_out).sum()),
            "accuracy": scenes.accuracy(maps, held_out),
            "cpu_seconds": seconds,
        }
