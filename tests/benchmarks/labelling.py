"""The active-learning paper's protocol on real scenes, through qgis_process."""

import csv

import numpy as np

from floewise.tests.benchmarks.fresh import fresh_install
from floewise.tests.benchmarks.report import table
from floewise.tests.paths import REAL_DATA

REPEATS = 10
BLOCKS = {"indian_pines": 24, "paviau_rgb": 48}
CONTENDERS = {
    "MIN as published": {"HEURISTICS": 1, "SPATIAL": "false", "DIVERSE": "false"},
    "Spatial features, random queries": {"HEURISTICS": 6},
    "Default": {"HEURISTICS": 0},
}


def main():
    if not REAL_DATA.exists():
        return
    install = fresh_install("labelling")

    def last_kappa(name, block, options):
        scene, scores = REAL_DATA / "landcover" / name, install.folder / "kappa.csv"
        inputs = {"RASTER": scene / "image.tif", "TRUTH": scene / "truth.tif", "BLOCK": block}
        install.succeed("simulatelabelling", **inputs, **options, REPEATS=REPEATS, OUTPUT=scores)
        with scores.open(encoding="utf-8-sig") as file:
            return f"{np.mean([float(row['kappa']) for row in csv.DictReader(file)][20::21]):.3f}"

    splits = [(name, block) for name, size in BLOCKS.items() for block in (0, size)]
    header = [f"{name}, {'blocks' if block else 'random'}" for name, block in splits]
    rows = (
        (title, *(last_kappa(*split, options) for split in splits))
        for title, options in CONTENDERS.items()
    )
    table(f"Kappa after 100 added labels, {REPEATS} seeds", ("", *header), rows)
