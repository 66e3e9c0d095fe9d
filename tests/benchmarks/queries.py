"""From the last label of a batch to the next candidates, beside scikit-activeml if it is there."""

import importlib.util
import sys

import numpy as np
from sklearn.svm import SVC

from floewise.plugin.core.classes import STAGES
from floewise.plugin.core.protocol import PixelLabels, Query
from floewise.tests.arrays import learner_for, simulated
from floewise.tests.benchmarks.report import seconds, table
from floewise.tests.paths import BUILD


def main():
    scenes = simulated([13], stages=True)
    pool = np.random.default_rng(0).permutation(512 * 512)[:200_000]
    learner, ids = learner_for(scenes.images[0], pool), pool[:500]
    labels = scenes.truth.ravel()[ids]
    ours = seconds(
        lambda: learner.suggest(PixelLabels(ids, labels, list(STAGES)), ids[:0], Query()), 5
    )
    rows = [("Floewise", f"{ours:.3f}", "")]
    sys.path.append(str(BUILD / "peers"))
    if importlib.util.find_spec("skactiveml"):
        from skactiveml.classifier import SklearnClassifier
        from skactiveml.pool import UncertaintySampling

        known = np.full(len(pool), np.nan)
        known[np.searchsorted(learner.ids, ids)] = labels
        svm = SklearnClassifier(SVC(C=100, gamma="auto", probability=True), classes=list(range(6)))
        margin = UncertaintySampling("margin_sampling", random_state=0)
        peer = seconds(lambda: margin.query(learner.pool.numpy(), known, svm, batch_size=5))
        rows.append(("scikit-activeml, margin sampling", f"{peer:.3f}", round(peer / ours)))
    table("500 labels, 6 classes, a pool of 200,000", ("", "Seconds", "Times as long"), rows)
