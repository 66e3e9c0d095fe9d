"""What each part of the default method is worth, at quick effort. All bags train and score."""

from floewise.plugin.core.enums import Effort
from floewise.tests.benchmarks import ablations, datasets
from floewise.tests.benchmarks.report import table
from floewise.tests.benchmarks.runs import Run
from floewise.tests.paths import REAL_DATA


def main():
    sets = {"thermal": 0.0} if REAL_DATA.exists() else {}
    sets |= {"edge": datasets.TENTHS, "stages": 0.2}

    def row(learner):
        runs = (Run(n, learner, "none", 0, noise, Effort.QUICK.value) for n, noise in sets.items())
        scores = (run.score() for run in runs)
        return learner, *(f"{100 * s['accuracy']:.1f} / {100 * s['thin']:.0f}" for s in scores)

    rows = map(row, ("default", *ablations.WITHOUT))
    table("Accuracy / recall of the thin class (%)", ("Without", *sets), rows)
