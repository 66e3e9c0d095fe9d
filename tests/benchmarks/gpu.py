"""Every engine test and network benchmark, on a machine that has neither QGIS nor GDAL.

python plugin/bridge/launch.py tests.benchmarks.gpu
"""

import subprocess
import sys
import time

import numpy as np
import torch

from floewise.plugin.core.enums import DeviceChoice
from floewise.plugin.core.protocol import Settings
from floewise.plugin.core.reporting import Silent
from floewise.plugin.engine.device_choice import choose_device
from floewise.plugin.engine.training.train import train
from floewise.tests.arrays import classify
from floewise.tests.benchmarks import datasets, networks
from floewise.tests.benchmarks.report import table
from floewise.tests.paths import ROOT


def main():
    started = time.perf_counter()
    pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:pytest_qgis", "tests/engine"]
    failure = subprocess.run(pytest, cwd=ROOT).returncode
    print(f"PyTorch {torch.__version__}")
    networks.main(whole=False)
    header = "Device", "Seconds", "Accuracy in held-out bags (%)"
    table("Standard training on simulated ice", header, trainings())
    verdict = "Some tests FAILED" if failure else "Every test passed"
    print(f"\n{verdict}. All this took {time.perf_counter() - started:.0f} s.")
    sys.exit(failure)


def trainings():
    scenes = datasets.load("ice")
    held_out = datasets.fold_of_bags(len(scenes.shares)) == 0
    seen = scenes.without(held_out)
    data = seen.chips(), seen.bounds, seen.classes
    devices = {device.where: device for device in map(choose_device, list(DeviceChoice)[:2])}
    for device in devices.values():
        started = time.perf_counter()
        model, _ = train(*data, Settings(), device, Silent())
        taken = time.perf_counter() - started
        maps = np.stack([classify(model, image, device)[0] for image in scenes.images])
        yield device.explanation, taken, 100 * scenes.accuracy(maps, held_out)
