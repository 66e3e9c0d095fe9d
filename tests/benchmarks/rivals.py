"""Other ways to train the default network, with its optimiser, crops and number of steps."""

from unittest import mock

import numpy as np
import torch
from scipy import ndimage, special
from torch.nn import functional

from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.engine.proportions.samples import gather
from floewise.plugin.engine.training import train as training
from floewise.plugin.engine.training.fit import Fit
from floewise.plugin.engine.training.unet import loop as fit_unet
from floewise.plugin.engine.training.unet.crops import Crops
from floewise.plugin.engine.training.unet.e_step import SoftLabels
from floewise.plugin.engine.training.unet.m_step import CropLearner
from floewise.tests.arrays import Scenes

_SURE = 20.0


def _true_labels(labels):
    """The ceiling. The truth arrives as the chips' labels."""
    samples = labels.samples
    samples.labelled = samples.labelled[:0]
    samples.bag[samples.label == NO_DATA] = samples.bags
    truth = samples.label.long().clamp(max=samples.classes - 1)
    labels.logits[:] = _SURE * functional.one_hot(truth, samples.classes)


def _dominant_class(labels):
    samples = labels.samples
    labels.offsets[:] = _SURE * functional.one_hot(samples.lower.argmax(1), samples.classes)


class _OnProportions(CropLearner):
    """Cross-entropy between each bag's shares and the mean prediction over its part of a batch."""

    def _loss(self, crops):
        samples, index = crops._samples, crops.indices()
        pixels = crops.jittered(gather(samples.pixels, index))
        probabilities = self._log_probabilities(pixels).exp().permute(0, 2, 3, 1)
        bag = samples.bag[index].flatten()
        sums = torch.zeros_like(samples.lower).index_add(0, bag, probabilities.flatten(0, 2))
        counts = sums.detach().sum(1, keepdim=True)
        weights = counts * (samples.upper - samples.lower < 1).any(1, keepdim=True)
        mean = sums / counts.clamp(min=1)
        return -(weights * samples.lower * (mean + 1e-6).log()).sum() / weights.sum()


LEARNERS = {
    "true labels": (CropLearner, _true_labels),
    "dominant": (CropLearner, _dominant_class),
    "proportion": (_OnProportions, lambda _: None),
}


def training_with(name):
    """A context in which the engine trains its U-Net the rival's way."""

    def fit(network, dataset, settings, reporter, checkpoint, adapting):
        (kind, fill), random = LEARNERS[name], np.random.default_rng(settings.seed)
        labels = SoftLabels(dataset.working_set(0, settings.seed), random)
        learner, crops = kind(network, dataset.device), Crops(labels, random)
        fill(labels)
        steps = np.prod(fit_unet.schedule(settings.effort, dataset))
        for step in range(steps):
            learner.rate_scale.fill_(fit_unet.rate_scale(step, steps))
            learner.step(crops)
        network.load_state_dict(learner.average.state_dict())
        return Fit([], 0, dataset.bounds.lower, dataset.bounds.lower, dataset.sizes < 0)

    return mock.patch.object(training, "fit_unet", fit)


def with_scaled_logits(probabilities):
    """For one scene (classes, h, w): each class's logits run from -5 to 5 between their 2nd and
    98th percentiles. This follows a summary of arXiv 2603.13573, not its code.
    """
    logits = special.logit(probabilities.astype(float).clip(1e-7, 1 - 1e-7))
    low, high = np.nanpercentile(logits, [2, 98], axis=(1, 2), keepdims=True)
    scaled = special.expit(10 * ((logits - low) / (high - low + 1e-9)).clip(0, 1) - 5)
    return scaled / scaled.sum(0)


def threshold_maps(scenes: Scenes):
    """The band and the threshold on its 7 x 7 mean that best match the bags' shares."""
    in_bags = scenes.bag >= 0
    bag, sizes = scenes.bag[in_bags], np.bincount(scenes.bag[in_bags], minlength=len(scenes.shares))
    best_error, best_maps = np.inf, None
    for band in np.moveaxis(scenes.images, 1, 0):
        means = ndimage.uniform_filter(np.nan_to_num(band, nan=np.nanmean(band)), (1, 7, 7))
        for threshold in np.quantile(means[in_bags], np.linspace(0.02, 0.98, 49)):
            for maps in (means > threshold, means < threshold):
                shares = np.bincount(bag, maps[in_bags], len(sizes)) / np.maximum(sizes, 1)
                error = np.nansum(sizes * (shares - scenes.shares[:, 1]) ** 2)
                if error < best_error:
                    best_error, best_maps = error, maps
    return best_maps
