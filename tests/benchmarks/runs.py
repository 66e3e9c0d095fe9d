"""One training on one split, scored on what it never saw. Scores are kept, so that runs resume."""

import json
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass

import numpy as np

from floewise.plugin.core.enums import FeatureSet, Method
from floewise.plugin.core.reporting import Silent
from floewise.plugin.engine.device import choose_device
from floewise.plugin.engine.model import load_model
from floewise.plugin.engine.training import Settings, train
from floewise.plugin.engine.validation import score_fold
from floewise.tests.arrays import classify
from floewise.tests.benchmarks import datasets, rivals
from floewise.tests.paths import BUILD

SCORES = BUILD / "bench" / "scores"


BASELINES = {
    "InvCal (8)": (Method.INVCAL, FeatureSet.ONE_WINDOW),
    "InvCal (28)": (Method.INVCAL, FeatureSet.MANY_WINDOWS),
    "alter-SVM (8)": (Method.PROPORTION_SVM, FeatureSet.ONE_WINDOW),
    "alter-SVM (28)": (Method.PROPORTION_SVM, FeatureSet.MANY_WINDOWS),
}


@dataclass(frozen=True)
class Run:
    data: str
    learner: str
    split: str  # "bags": one fold of the bags is held out; "scenes": whole scenes are
    fold: int
    noise: object = 0.0  # a deviation, or datasets.TENTHS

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

        if self.learner in BASELINES:
            return scores | {"accuracy": self._sampled_accuracy(scenes, charted, held_out)}

        device, started = choose_device(), time.process_time()
        chips = seen.chips(scenes.truth if self.learner == "true labels" else None)
        with (
            rivals.training_with(self.learner) if self.learner in rivals.LEARNERS else nullcontext()
        ):
            settings = Settings(
                Method.PUBLISHED if self.learner == "published" else Method.UNET, seed=self.fold
            )
            model, _ = train(chips, seen.bounds, seen.classes, settings, device, Silent())
        scores["cpu_seconds"] = time.process_time() - started
        model.save(str(self.path.with_suffix(".floewise")))
        maps = np.stack([classify(model, image, device)[0] for image in scenes.images])
        return scores | {"accuracy": scenes.accuracy(maps, held_out)}

    def _sampled_accuracy(self, scenes, charted, held_out):
        """As `crossvalidate` scores it: texture for every pixel would take longer than training."""
        method, features = BASELINES[self.learner]
        data = scenes.chips(), scenes.chips(scenes.truth).label, scenes.bounds, charted.bounds
        how = Settings(method, seed=self.fold, features=features), choose_device(), Silent()
        return score_fold(*data, held_out, scenes.classes, *how)["accuracy"]

    def model(self):
        self.score()
        return load_model(str(self.path.with_suffix(".floewise")))


def pooled(data, learner, split="bags", noise=0.0, folds=datasets.FOLDS):
    """Percent of held-out pixels that are right, over the first `folds` folds."""
    scores = [Run(data, learner, split, fold, noise).score() for fold in range(folds)]
    return 100 * np.average([s["accuracy"] for s in scores], weights=[s["pixels"] for s in scores])
