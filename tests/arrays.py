"""Whole scenes in memory, for tests and benchmarks that run the engine without QGIS or GDAL."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import ndimage

from floewise.plugin.core.chips import (
    NO_BAG,
    Bounds,
    Chips,
    Patch,
    SceneInfo,
    map_probabilities,
    padded,
)
from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.core.reporting import Silent
from floewise.plugin.core.simulation import simulate, simulate_ice_edge
from floewise.plugin.engine.active.corrector import Corrector
from floewise.plugin.engine.active.learner import Learner
from floewise.plugin.engine.active.pool import Pool
from floewise.plugin.engine.imagery.blocks import sample_blocks
from floewise.plugin.engine.imagery.radiometry import learn_radiometry
from floewise.plugin.engine.inference.classifier import Classifier
from floewise.plugin.engine.inference.guidance import guide
from floewise.plugin.engine.training.dataset import Dataset, Survey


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
        """One shard for each scene."""
        return [
            Chips.of_arrays(image, bag, info(image), n, None if labels is None else labels[n])
            for n, (image, bag) in enumerate(zip(self.images, self.bag))
        ]

    def scored(self, bags=None):
        """The pixels with truth, in the bags of the mask or in all."""
        known = (self.truth != NO_DATA) & (self.bag != NO_BAG)
        return known if bags is None else known & bags[self.bag]

    def accuracy(self, maps, bags=None):
        return float((maps == self.truth)[self.scored(bags)].mean())


def info(image):
    return SceneInfo("scene", [""] * len(image), None)


def simulated(seeds, *, stages=False, size=512):
    scenes = [simulate(seed, size) for seed in seeds]
    truth = np.stack([scene.stages if stages else np.minimum(scene.stages, 1) for scene in scenes])
    return _charted(scenes, truth, np.eye(6 if stages else 2)[truth])


def simulated_ice_edges(seeds, size=512):
    """A pixel's truth is the class that covers most of it, but shares count its parts."""
    scenes = [simulate_ice_edge(seed, size) for seed in seeds]
    ice = np.stack([scene.ice for scene in scenes])
    return _charted(scenes, (ice >= 0.5).astype(np.uint8), np.stack([1 - ice, ice], -1))


def simulated_fields(bands=2, contrast=4.0):
    """Square fields of three classes that differ in brightness, in 16 bags."""
    random = np.random.default_rng(0)
    truth = random.integers(0, 3, (8, 8)).repeat(32, 0).repeat(32, 1)[None].astype(np.uint8)
    bag = np.arange(16).reshape(1, 4, 4).repeat(64, 1).repeat(64, 2)
    images = contrast * truth[:, None] + random.normal(-20, 2, (1, bands, 256, 256))
    return Scenes(images.astype(np.float32), truth, bag, bag_means(bag, np.eye(3)[truth], 16))


def _charted(scenes, truth, fractions):
    firsts = np.cumsum([0] + [scene.regions.max() + 1 for scene in scenes])
    bag = np.stack([scene.regions + first for scene, first in zip(scenes, firsts)])
    shares = bag_means(bag, fractions, firsts[-1])
    return Scenes(np.stack([scene.image for scene in scenes]), truth, bag, shares)


def bag_means(bag, fractions, bags):
    """(bags, classes), from `fractions` shaped like `bag` with a last axis of classes."""
    own = bag != NO_BAG
    sums = np.stack([np.bincount(bag[own], each, bags) for each in fractions[own].T], 1)
    return sums / np.maximum(sums.sum(1, keepdims=True), 1e-9)


def thin(truth, value):
    """The pixels of a class that a 5 x 5 opening of that class removes."""
    own, square = truth == value, np.ones((1,) * (truth.ndim - 2) + (5, 5))
    return own & ~ndimage.binary_opening(own, square)


def near_edges(truth):
    """The pixels with another class within three rows and columns."""
    size = (1,) * (truth.ndim - 2) + (7, 7)
    highest = ndimage.maximum_filter(np.where(truth == NO_DATA, 0, truth), size)
    return highest > ndimage.minimum_filter(truth, size)


def dataset_of(scenes, device, labels=None):
    survey = Survey(scenes.chips(labels), len(scenes.classes))
    imagery = learn_radiometry(list(survey.scenes.values()), survey.blocks, Silent())
    return Dataset(survey, scenes.bounds, *imagery, device)


def samples_of(scenes, device, labels=None):
    return dataset_of(scenes, device, labels).working_set(0, 0)


def classifier_for(model, image, device, reporter=None):
    blocks = sample_blocks(torch.from_numpy(image[None]), info(image))
    conversion = model.radiometry.conversion(info(image), blocks, reporter or Silent())
    return Classifier(model, conversion, device)


def classify(model, image, device, **options):
    classifier = classifier_for(model, image, device)
    return classifier.classify(padded(image, classifier.halo, np.nan), **options)


def guidance_for(model, scenes, device, index=0):
    """From the chart of one of the scenes."""
    own = slice(index, index + 1)
    one = replace(scenes, images=scenes.images[own], truth=scenes.truth[own], bag=scenes.bag[own])
    classifier = classifier_for(model, one.images[0], device)
    return guide(classifier, one.chips()[0], one.bounds, one.bag[0, 2::4, 2::4], 4, Silent())


def guided(model, scenes, device):
    maps = []
    for index, image in enumerate(scenes.images):
        offsets = guidance_for(model, scenes, device, index).over(0, 0, *image.shape[1:])
        maps.append(classify(model, image, device, offsets=offsets)[0])
    return np.stack(maps)


def filled(pool, image, ids):
    rows, columns = np.divmod(ids, image.shape[2])
    pool.add([Patch(padded(image, pool.halo, np.nan), rows, columns, ids)])
    pool.close()
    return pool


def learner_for(image, ids, model=None):
    """An active learner whose pool is these pixels."""
    pool = Pool(info(image), image[None], model, Silent(), spatial=True)
    return Learner(filled(pool, image, ids), model)


def with_notes(image, probabilities, bag):
    """A scene with the bands that a corrector needs, from a map whose fractions are 4 across."""
    classes, height, width = probabilities.shape
    cells = probabilities.reshape(classes, height // 4, 4, width // 4, 4).mean((2, 4))
    known = map_probabilities(probabilities.argmax(0), cells.repeat(4, 1).repeat(4, 2))
    return np.concatenate([image, known, bag[None], np.indices(bag.shape)], dtype=np.float32)


def corrector_for(image, noted, ids, scenes):
    pool = Pool(info(image), image[None], None, Silent(), spatial=True)
    return Corrector(filled(pool, noted, ids), scenes.classes, scenes.bounds)
