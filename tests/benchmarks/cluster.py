"""An exported job in one process, and under torchrun in two. Each process has one thread."""

import os
import re
import shutil
import subprocess
import sys
import time

import numpy as np

from floewise.plugin.core import job_folder
from floewise.plugin.core.protocol import ExportedJob, Settings, TrainingData
from floewise.plugin.core.shards import StoredShard
from floewise.plugin.engine.device_choice import choose_device
from floewise.plugin.engine.models.model import load_model
from floewise.tests.arrays import classify
from floewise.tests.benchmarks import datasets
from floewise.tests.benchmarks.report import table
from floewise.tests.paths import BUILD

FOLDER = BUILD / "bench" / "job"
TORCHRUN = "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"


def export(scenes, seed):
    shutil.rmtree(FOLDER, ignore_errors=True)
    folder = FOLDER / job_folder.SHARDS
    folder.mkdir(parents=True)
    shards = [StoredShard.write(c, folder / f"{n}.npz") for n, c in enumerate(scenes.chips())]
    data = TrainingData(shards, scenes.bounds, scenes.classes, {}, at_sea=True)
    job_folder.write_job(ExportedJob(data, Settings(seed=seed), has_start=False), FOLDER)


def rows():
    scenes = datasets.load("ice")
    for seed in range(3):
        held_out = datasets.fold_of_bags(len(scenes.shares)) == seed
        export(scenes.without(held_out), seed)
        for count, launcher in ((1, ()), (2, (*TORCHRUN, "--nproc-per-node=2"))):
            command = [sys.executable, *launcher, FOLDER / job_folder.SCRIPT, "--cpu"]
            started, one_thread = time.perf_counter(), os.environ | {"OMP_NUM_THREADS": "1"}
            printed = subprocess.check_output(command, env=one_thread, text=True)
            taken = time.perf_counter() - started
            model = load_model(str(FOLDER / job_folder.MODEL))
            maps = np.stack([classify(model, image, choose_device())[0] for image in scenes.images])
            training = re.search(r"took ([\d.]+) s", printed)[1]
            yield seed, count, training, taken, f"{100 * scenes.accuracy(maps, held_out):.2f}"


def main():
    header = "Fold", "Processes", "Training (s)", "Command (s)", "Held-out accuracy (%)"
    table("Standard effort on simulated ice", header, rows())
