"""Whole scenes in memory, for tests and benchmarks that run the engine without QGIS or GDAL."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from floewise.plugin.core.chips import CORE, MARGIN, NO_BAG, Bounds, Chips, Patch, SceneInfo
from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.core.reporting import Silent
from floewise.plugin.core.simulation import simulate
from floewise.plugin.engine.active.learner import Learner
from floewise.plugin.engine.blocks import sample_blocks
from floewise.plugin.engine.classifier import Classifier
from floewise.plugin.engine.guidance import guide


@dataclass(frozen=True)
class Scenes:
    images: np.ndarray  # (scenes, bands, h, w)
    truth: np.ndarray  # (scenes, h, w), NO_DATA where unknown
    bag: np.ndarray  # (scenes, h, w), numbered across scenes
    shares: np.ndarray  # (bags, classes)

    @property
    def classes(self):
        return [f"class {k}" for k in range(self.shares.shape[1])]

    @property
    def bounds(self):
        return Bounds(np.nan_to_num(self.shares, nan=0), np.nan_to_num(self.shares, nan=1))

    def without(self, bags):
        """The same scenes with nothing left of the bags in the mask."""
        bag = np.where(bags[self.bag], NO_BAG, self.bag)
        return replace(self, bag=bag, shares=np.where(bags[:, None], np.nan, self.shares))

    def chips(self, labels=None):
        bag = cut(self.bag, NO_BAG, context=False)
        label = np.full_like(self.truth, NO_DATA) if labels is None else labels
        scene = np.repeat(np.arange(len(self.images)), len(bag) // len(self.images))
        pixels, label = cut(self.images, np.nan, context=True), cut(label, NO_DATA, context=False)
        chips = Chips(pixels, bag.astype(np.int32), label, scene, list(map(info, self.images)))
        return chips.with_only(np.ones(len(self.shares), bool))

    def scored(self, bags=None):
        """The pixels with truth, in the bags of the mask or in all."""
        known = (self.truth != NO_DATA) & (self.bag != NO_BAG)
        return known if bags is None else known & bags[self.bag]

    def accuracy(self, maps, bags=None):
        return float((maps == self.truth)[self.scored(bags)].mean())


def info(image):
    return SceneInfo("scene", [""] * len(image), None)


def padded(array, before, value, after=(0, 0)):
    sides = [(before, before + extra) for extra in after]
    return np.pad(array, [(0, 0)] * (array.ndim - 2) + sides, constant_values=value)


def cut(scenes, outside, *, context):
    """(scenes, ..., h, w) to (chips, ..., side, side); margins hold `outside` unless `context`."""
    height, width = scenes.shape[-2:]
    margin = MARGIN if context else 0
    scenes = padded(scenes, margin, outside, (-height % CORE, -width % CORE))
    side = CORE + 2 * margin
    chips = [
        scene[..., top : top + side, left : left + side]
        for scene in scenes
        for top in range(0, height, CORE)
        for left in range(0, width, CORE)
    ]
    return padded(np.stack(chips), MARGIN - margin, outside)


def simulated(seeds, *, stages=False, size=512):
    scenes = [simulate(seed, size) for seed in seeds]
    truth = np.stack([scene.stages if stages else np.minimum(scene.stages, 1) for scene in scenes])
    firsts = np.cumsum([0] + [scene.regions.max() + 1 for scene in scenes])
    bag = np.stack([scene.regions + first for scene, first in zip(scenes, firsts)])
    counts = np.zeros((firsts[-1], 6 if stages else 2))
    np.add.at(counts, (bag, truth), 1)
    shares = counts / counts.sum(1, keepdims=True)
    return Scenes(np.stack([scene.image for scene in scenes]), truth, bag, shares)


def classifier_for(model, image, device, reporter=None):
    blocks = sample_blocks(torch.from_numpy(image[None]), info(image))
    reading = model.radiometry.reading(info(image), blocks, reporter or Silent())
    return Classifier(model, reading, device)


def classify(model, image, device, **options):
    classifier = classifier_for(model, image, device)
    return classifier.classify(padded(image, classifier.halo, np.nan), **options)


def guidance_for(model, scenes, device, index=0):
    """From the chart of one of the scenes."""
    own = slice(index, index + 1)
    one = replace(scenes, images=scenes.images[own], truth=scenes.truth[own], bag=scenes.bag[own])
    classifier = classifier_for(model, one.images[0], device)
    return guide(classifier, one.chips(), one.bounds, one.bag[0, 2::4, 2::4], 4, Silent())


def guided(model, scenes, device):
    maps = []
    for index, image in enumerate(scenes.images):
        offsets = guidance_for(model, scenes, device, index).over(0, 0, *image.shape[1:])
        maps.append(classify(model, image, device, offsets=offsets)[0])
    return np.stack(maps)


def learner_for(image, pool, model=None):
    """An active learner whose pool is these pixel ids."""
    learner = Learner(info(image), image[None], model, Silent(), spatial=True)
    rows, columns = np.divmod(pool, image.shape[2])
    learner.add_pixels([Patch(padded(image, learner.halo, np.nan), rows, columns, pool)])
    learner.close_pool()
    return learner
