"""The paper's Table 1, on other data, with the default method added."""

from floewise.tests.benchmarks import datasets
from floewise.tests.benchmarks.accuracy import BOTH, FOLDS
from floewise.tests.benchmarks.report import table
from floewise.tests.benchmarks.runs import BASELINES, pooled

SHARES = {
    "Exact": 0.0,
    "Noise 0.1": 0.1,
    "Noise 0.2": 0.2,
    "Noise 0.3": 0.3,
    "Tenths": datasets.TENTHS,
}


def main():
    learners = (*BASELINES, *BOTH)
    for name in {"flood", "ice"} & set(datasets.available()):
        rows = (
            (title, *(pooled(name, learner, noise=noise, folds=FOLDS) for learner in learners))
            for title, noise in SHARES.items()
        )
        table(f"Table 1 on {name}, {FOLDS} fold(s) (%)", ("Shares", *learners), rows)
