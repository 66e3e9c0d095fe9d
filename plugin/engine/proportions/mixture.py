"""Class-conditional Gaussians for each scene, on what a pixel and its nearest neighbours show.

Trained on its own labels, a network smooths thin features away. These Gaussians see too little
to do that, so they give the first labels and keep later ones to the image's edges. Each scene has
its own, for wind, season and even the sign of the contrast differ between scenes.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.classes import NO_DATA
from .samples import Samples

_COMPONENTS = 3
_RESTARTS = 2  # each is tried with both signs
_ITERATIONS = 30
_POINTS_PER_SCENE = 5000
_LARGEST_LOG_RATIO = 8.0
_CHIPS_AT_ONCE = 8


class Mixture:
    """The Gaussians, fitted at `points` under their bags' shares, and at labelled pixels."""

    def __init__(self, samples: Samples, points: Tensor, rng: np.random.Generator) -> None:
        covariance = torch.atleast_2d(samples.pixels[points].float().T.cov(correction=0)).cpu()
        axes = torch.linalg.eigh(covariance)[1][:, -_COMPONENTS:].to(points.device)
        parts = samples.chips.split(_CHIPS_AT_ONCE)
        self._features = torch.cat([local_features(part, axes).half() for part in parts])

        area, points = samples.side**2, torch.cat([points, samples.labelled])
        label, scene = samples.label[points].long(), samples.scene[points // area]
        # The labelled pixels of a class act as one more bag, which is pure.
        bag = torch.where(label == NO_DATA, samples.bag[points], len(samples.lower) + label).cpu()
        pure = torch.eye(samples.classes)
        lower, upper = (torch.cat([side.cpu(), pure]) for side in (samples.lower, samples.upper))
        weights = torch.zeros(samples.scene_count, samples.classes, self._features.shape[1])
        for index in scene.unique().tolist():  # These fits are small, and run on the CPU.
            own = torch.nonzero(scene == index)[:, 0]
            own = own[:: len(own) // _POINTS_PER_SCENE + 1]
            features = self._features[points[own] // area, :, points[own] % area].float().cpu()
            weights[index] = likeliest_mixture(features.T, bag[own.cpu()], lower, upper, rng)
        self._weights = weights.to(points.device)[samples.scene]  # for each chip
        self._bag = samples.bag.view(len(self._weights), -1)
        # Where the chart allows any split between classes, the Gaussians' own is a guess.
        self._certainty = samples.tensor(1 - samples.bounds.width())

    def add_to(self, logits: Tensor, strength: float) -> None:
        """Add the log-likelihoods, times `strength`, to the `logits` (pixels, classes)."""
        arrays = logits.view(*self._bag.shape, -1), self._bag, self._weights, self._features
        for own, bag, weights, features in zip(*(a.split(_CHIPS_AT_ONCE) for a in arrays)):
            scores = weights @ features.float()
            scores = scores.sub_(scores.amax(1, keepdim=True)).clamp_(min=-_LARGEST_LOG_RATIO)
            own.add_(scores.mul_(self._certainty[bag][:, None]).mT.to(own.dtype), alpha=strength)


def local_features(images: Tensor, axes: Tensor) -> Tensor:
    """(n, features, h * w): 1, each component smoothed, and the log of the local roughness."""
    components = torch.einsum("nbhw,bc->nchw", images.float(), axes)
    smooth = _blurred(components, 1)
    roughness = _blurred((components - smooth).square().mean(1, keepdim=True), 2)
    return torch.cat([torch.ones_like(roughness), smooth, (roughness + 1e-3).log()], 1).flatten(2)


def _blurred(images: Tensor, deviation: int) -> Tensor:
    steps = torch.arange(images.shape[-1], device=images.device)
    weights = functional.softmax(-(((steps[:, None] - steps) / deviation) ** 2) / 2, 1)
    weights = weights.masked_fill(weights < 1e-4, 0)  # Denormal numbers are slow to multiply.
    return weights @ images @ weights.T


def discriminants(features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Linear discriminant analysis of `features` (f, points) by `labels` (..., classes, points).

    Returns the weights (..., classes, f) of log N(x; class mean, covariance), and the mean over
    the points of the terms that they leave out, which are the same for every class.
    """
    x, labels = features[1:], labels + 1e-4
    counts = labels.sum(-1, keepdim=True)
    means = labels @ x.T / counts.clamp(min=1e-9)
    total = counts.sum(-2, keepdim=True).clamp(min=1)
    moments = (x * labels.sum(-2, keepdim=True)) @ x.T / total
    covariance = moments - (counts * means).mT @ means / total + 1e-3 * torch.eye(len(x))
    precision = torch.linalg.inv(covariance)
    slopes = means @ precision
    weights = torch.cat([-(slopes * means).sum(-1, keepdim=True) / 2, slopes], -1)
    return weights, -(covariance.logdet() + (precision * moments).sum((-2, -1))) / 2


def likeliest_mixture(
    features: Tensor, bag: Tensor, lower: Tensor, upper: Tensor, rng: np.random.Generator
) -> Tensor:
    """Expectation-maximisation, with each bag's priors kept within its bounds (bags, classes).

    One start is the shares alone. Where those hardly vary between bags, it may settle with the
    classes swapped, so the other starts tilt them along random directions.
    """
    present, bag, sizes = bag.unique(return_inverse=True, return_counts=True)
    lower, upper = lower[present].T, upper[present].T

    def log_priors(shares: Tensor) -> Tensor:
        return (shares.clamp(lower, upper) + 1e-3).log().log_softmax(-2).index_select(-1, bag)

    x = features[1:] - features[1:].mean(1, keepdim=True)
    x = x / (x.square().mean(1, keepdim=True).sqrt() + 1e-6)
    tilts = torch.from_numpy(rng.standard_normal((_RESTARTS, len(lower), len(x)), np.float32))
    tilts = torch.cat([torch.zeros(1, *tilts.shape[1:]), tilts, -tilts])
    joint = log_priors((lower + upper) / 2) + tilts @ x
    for _ in range(_ITERATIONS):
        labels = joint.softmax(1)
        weights, common = discriminants(features, labels)
        shares = torch.zeros(len(tilts), *lower.shape).index_add_(2, bag, labels) / sizes
        joint = log_priors(shares) + weights @ features
    return weights[(joint.logsumexp(1).mean(1) + common).argmax()]
