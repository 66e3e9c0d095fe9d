"""Thin features and edges, on real sea ice and a simulated ice edge. All bags train and score."""

from floewise.plugin.core.enums import Effort
from floewise.tests.benchmarks import datasets
from floewise.tests.benchmarks.report import table
from floewise.tests.benchmarks.runs import Run
from floewise.tests.paths import REAL_DATA

SCORES = {
    "accuracy": "Accuracy",
    "thin": "Thin class",
    "edges": "Near edges",
    "concentration": "Share error",
    "chart_error": "Logged difference",
}
QUICK = Effort.QUICK.value


def row(title, run, scores=SCORES):
    return title, *(100 * run.score()[name] for name in scores)


def main():
    real = ("thermal", "ponds") if REAL_DATA.exists() else ()
    scores = SCORES | {"odd": "Odd frames", "odd thin": "Their thin class"}
    for name in real:
        rows = (row(seed, Run(name, "default", "none", seed), scores) for seed in range(3))
        table(f"{name} (%)", ("Seed", *scores.values()), rows)
    for name in (*real[:1], "edge"):
        learners = ("proportion", "scaled", "default", "true labels")
        chart = datasets.TENTHS if name == "edge" else 0.0
        rows = (row(each, Run(name, each, "none", 0, chart, QUICK)) for each in learners)
        table(f"Rivals on {name}, quick effort (%)", ("", *SCORES.values()), rows)
    faults = (datasets.TENTHS, datasets.OVERSTATED, datasets.DRIFTED)
    rows = (row(fault, Run("edge", "default", "none", 0, fault, QUICK)) for fault in faults)
    table("Faulty charts of edge, quick effort (%)", ("", *SCORES.values()), rows)
    rows = (
        row(f"{name}, noise {noise}", Run(name, "default", "bags", 0, noise))
        for name in datasets.available()
        for noise in (0.0, 0.2)
    )
    table("Held-out bags of the first fold (%)", ("", *SCORES.values()), rows)
    thorough = Run("ice", "default", "bags", 0, 0.0, Effort.THOROUGH.value)
    table("The same at thorough effort (%)", ("", *SCORES.values()), [row("ice", thorough)])
