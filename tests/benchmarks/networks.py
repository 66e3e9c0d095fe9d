"""The networks' speed beside a plain PyTorch version of the paper."""

import numpy as np
import torch
from skimage.feature import graycomatrix, graycoprops

from floewise.plugin.core.enums import Effort, Method
from floewise.plugin.core.protocol import Settings
from floewise.plugin.core.reporting import Silent
from floewise.plugin.engine.device_choice import choose_device
from floewise.plugin.engine.models import glcm
from floewise.plugin.engine.models.model import new_network
from floewise.plugin.engine.training.published import PatchLearner
from floewise.plugin.engine.training.train import train
from floewise.tests.arrays import classifier_for, padded, samples_of, simulated
from floewise.tests.benchmarks import datasets, plain
from floewise.tests.benchmarks.report import seconds, table


def main(whole=True):
    devices = {"32-bit": choose_device(reduced=False), "16-bit": choose_device()}
    if devices["16-bit"].mapping_dtype == torch.float32:
        del devices["16-bit"]
    print(choose_device().explanation)
    header = "Work", "Speed", "Times plain PyTorch", "Pixels changed"
    table("Classification, memory to memory", header, classification(devices))
    table("Training the published network", header[:3], training(devices))
    table("GLCM statistics, 21 x 21", ("Work", "Speed", "Times scikit-image"), texture())
    if whole and "flood" in datasets.available():
        table("A whole training on the flood set", ("Work", "Seconds"), whole_training())


def classification(devices):
    scenes, where = simulated([11]), choose_device().where
    side = 2048 if where.type == "cpu" else 10_000
    image = np.pad(
        simulated([12]).images[0], [(0, 0), (0, side - 512), (0, side - 512)], "symmetric"
    )
    network, part = plain.paper_network(2).to(where), torch.from_numpy(image[:, : side // 32, :500])
    peer = part[0].numel() / seconds(lambda: plain.classify(network, part, where), 3)
    yield "Plain PyTorch, patch by patch", f"{peer / 1e6:.3f} Mpx/s", "", ""
    for name, method in (("Published", Method.PUBLISHED), ("U-Net", Method.UNET)):
        how = Settings(method, Effort.QUICK), choose_device(), Silent()
        model, maps = train(scenes.chips(), scenes.bounds, scenes.classes, *how)[0], []
        for precision in devices:
            classifier = classifier_for(
                model, scenes.images[0], choose_device(reduced=precision == "16-bit")
            )
            block = padded(image, classifier.halo, np.nan)
            maps.append(classifier.classify(block)[0])
            speed = side**2 / seconds(lambda: classifier.classify(block), 3)  # noqa: B023
            changed = f"{(maps[-1] != maps[0]).mean():.3%}" if len(maps) > 1 else ""
            yield f"{name}, {precision}", f"{speed / 1e6:.1f} Mpx/s", round(speed / peer), changed


def training(devices):
    scenes, where = simulated([11, 12]), choose_device().where
    count = 20_000 if where.type == "cpu" else 200_000
    network = plain.paper_network(2).to(where)
    data = plain.optimiser_for(network), torch.randn(count, 2, 21, 21), torch.rand(count) < 0.5
    peer = count / seconds(lambda: plain.epoch(network, *data, where), 3)
    yield "Plain PyTorch, DataLoader", f"{peer:,.0f} patches/s", ""
    for precision, device in devices.items():
        samples = samples_of(scenes, device)
        points = samples.draw(count * samples.sizes / samples.sizes.sum(), np.random.default_rng(0))
        learner = PatchLearner(new_network(Method.PUBLISHED, 2, 2).to(where), samples)
        speed = len(points) / seconds(lambda: learner.epoch(points, points % 2), 3)  # noqa: B023
        yield f"Floewise, {precision}", f"{speed:,.0f} patches/s", f"{speed / peer:.1f}"


def texture():
    levels = glcm.grey_levels(torch.randn(1, 148, 148))
    windows = levels[0].byte().unfold(0, 21, 1).unfold(1, 21, 1)[:8].flatten(0, 1).numpy()

    def per_window():
        for window in windows:
            matrix = graycomatrix(window, [1], [0, np.pi / 2], glcm.LEVELS, symmetric=True)
            for name in ("entropy", "contrast", "correlation"):
                graycoprops(matrix.sum(3, keepdims=True), name)

    peer = len(windows) / seconds(per_window, 3)
    speed = 128**2 / seconds(lambda: glcm.glcm_statistics(levels, 21, 1), 5)
    yield "scikit-image, window by window", f"{peer:,.0f} px/s", ""
    yield "Floewise", f"{speed:,.0f} px/s", round(speed / peer)


def whole_training():
    scenes, device, epochs = datasets.load("flood"), choose_device(), []
    taken = seconds(lambda: epochs.append(plain.train(scenes, device.where)))
    yield f"Plain PyTorch version of the paper ({epochs[0]} epochs)", taken
    data = scenes.chips(), scenes.bounds, scenes.classes
    yield (
        "Default method, standard effort",
        seconds(lambda: train(*data, Settings(), device, Silent())),
    )
