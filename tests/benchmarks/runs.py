"""One training on one split, scored on what it never saw. Scores are kept, so that runs resume."""

import json
import time
from dataclasses import asdict, dataclass, replace

import numpy as np

from floewise.plugin.core.enums import Effort, FeatureSet, Method
from floewise.plugin.core.protocol import Folds, Settings
from floewise.plugin.core.reporting import Silent
from floewise.plugin.core.simulation import simulate
from floewise.plugin.engine.device_choice import choose_device
from floewise.plugin.engine.models.model import load_model
from floewise.plugin.engine.training.cross_validation import score_fold
from floewise.plugin.engine.training.train import train
from floewise.tests.arrays import bag_means, classify, near_edges, thin
from floewise.tests.benchmarks import ablations, datasets, rivals
from floewise.tests.paths import BUILD

SCORES = BUILD / "bench" / "scores"
THIN_CLASS = {"flood": 1, "edge": 1, "ponds": 2}  # elsewhere 0, and for "ice" the leads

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
    split: str  # "bags": one fold of the bags is held out; "scenes": whole scenes are; or "none"
    fold: int  # and the seed
    noise: object = 0.0  # see datasets.with_noise
    effort: int = Effort.STANDARD.value

    @property
    def path(self):
        return SCORES / ("-".join(map(str, asdict(self).values())) + ".json")

    def score(self):
        if not self.path.exists():
            SCORES.mkdir(parents=True, exist_ok=True)
            self.path.write_text(json.dumps(self._measure()))
        return json.loads(self.path.read_text())

    def held_out(self, scenes):
        if self.split == "none":
            return np.zeros(len(scenes.shares), bool)
        if self.split == "bags":
            return datasets.fold_of_bags(len(scenes.shares)) == self.fold
        left_out = np.arange(len(scenes.images)) % datasets.FOLDS == self.fold
        return np.isin(np.arange(len(scenes.shares)), scenes.bag[left_out])

    def _measure(self):
        scenes = datasets.load(self.data)
        held_out = self.held_out(scenes)
        charted = datasets.with_noise(scenes, self.noise)
        seen = charted.without(held_out)
        tested = held_out if held_out.any() else ~held_out
        scores = {"pixels": int(scenes.scored(tested).sum())}
        if self.learner == "threshold":
            return scores | {"accuracy": scenes.accuracy(rivals.threshold_maps(seen), tested)}
        if self.learner in BASELINES:
            return scores | {"accuracy": self._sampled_accuracy(scenes, charted, held_out)}

        if self.learner == "scaled":
            model = replace(self, learner="proportion").model()
        else:
            started = time.process_time()
            model = self._train(seen, scenes.truth if self.learner == "true labels" else None)
            scores["cpu_seconds"] = time.process_time() - started
        device = choose_device()
        maps = [classify(model, image, device, probability=True)[1] for image in scenes.images]
        maps = list(map(rivals.with_scaled_logits, maps)) if self.learner == "scaled" else maps
        scores["chart_error"] = model.summary["chart_error"]
        return scores | self._detail(scenes, np.nan_to_num(maps), tested)

    def _train(self, seen, labels):
        method = Method.PUBLISHED if self.learner == "published" else Method.UNET
        how = Settings(method, Effort(self.effort), self.fold), choose_device(), Silent()
        changed = rivals.training_with if self.learner in rivals.LEARNERS else ablations.training
        with changed(self.learner):
            model, _ = train(seen.chips(labels), seen.bounds, seen.classes, *how)
        model.save(str(self.path.with_suffix(".floewise")))
        return model

    def _detail(self, scenes, probabilities, tested):
        right, scored = probabilities.argmax(1) == scenes.truth, scenes.scored(tested)
        narrow = thin(scenes.truth, THIN_CLASS.get(self.data, 0))
        if self.data == "ice":
            narrow = np.stack([simulate(seed).leads for seed in datasets.REPORTED_SEEDS])
        mapped = bag_means(scenes.bag, np.moveaxis(probabilities, 1, -1), len(scenes.shares))
        # Settings were chosen on the even thermal frames, so the odd ones are scored apart too.
        odd = scored & (np.arange(len(scored)) % 2 == 1)[:, None, None]
        areas = {"accuracy": scored, "thin": scored & narrow, "odd": odd, "odd thin": odd & narrow}
        areas["edges"] = scored & near_edges(scenes.truth)
        return {name: float(right[own].mean()) for name, own in areas.items() if own.any()} | {
            "concentration": float(scenes.bounds.misfit(mapped)[tested].mean())
        }

    def _sampled_accuracy(self, scenes, charted, held_out):
        """As `crossvalidate` scores it: texture for every pixel would take longer than training."""
        method, features = BASELINES[self.learner]
        data = Folds(scenes.chips(scenes.truth), scenes.bounds, charted.bounds, scenes.classes)
        how = Settings(method, seed=self.fold, features=features), choose_device(), Silent()
        return score_fold(data, held_out, *how)[1].accuracy

    def model(self):
        self.score()
        return load_model(str(self.path.with_suffix(".floewise")))


def pooled(data, learner, split="bags", noise=0.0, folds=datasets.FOLDS):
    """Percent of held-out pixels that are right, over the first `folds` folds."""
    scores = [Run(data, learner, split, fold, noise).score() for fold in range(folds)]
    return 100 * np.average([s["accuracy"] for s in scores], weights=[s["pixels"] for s in scores])
