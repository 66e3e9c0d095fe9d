"""A second opinion for poor charts: each class as one Gaussian of local brightness and texture.

The network can meet any shares, if need be by calling a park water. This model cannot, so where it
is able to tell the classes apart, it keeps each class to pixels that look alike.
"""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from .samples import Samples
from .windows import window_mean

_REACH = 4  # pixels
_COMPONENTS = 4
_STRENGTH = 0.15
_LARGEST_SURPRISE = 15.0
_POINTS_AT_ONCE, _CHIPS_AT_ONCE = 500, 4


@dataclass(frozen=True)
class Gaussians:
    whitening: Tensor  # (classes, features, features)
    centres: Tensor  # (classes, features), whitened
    heights: Tensor  # (classes,), the log density at each centre

    @classmethod
    def fit(cls, features: Tensor, labels: Tensor) -> Gaussians:
        """To `features` (features, points), chiefly where `labels` (points, classes) are sure."""
        weights, features = labels.cpu().double().T ** 4 + 1e-6, features.cpu().double()
        means = weights @ features.T / weights.sum(1, keepdim=True)
        spreads = torch.stack([features.cov(correction=0, aweights=each) for each in weights])
        whitening = torch.linalg.cholesky(spreads + 1e-3 * torch.eye(len(features))).inverse()
        centres = (whitening @ means[..., None])[..., 0]
        heights = whitening.diagonal(dim1=1, dim2=2).log().sum(1)
        return cls(*(array.to(labels) for array in (whitening, centres, heights)))

    def log_densities(self, features: Tensor) -> Tensor:
        """(points, classes), up to a constant."""
        rows = [
            height - torch.addmm(-centre[:, None], whitening, features).square_().sum(0) / 2
            for whitening, centre, height in zip(self.whitening, self.centres, self.heights)
        ]
        return torch.stack(rows).T

    def opinion(self, features: Tensor) -> Tensor:
        """What to add to the network's logits (points, classes)."""
        densities = self.log_densities(features)
        return _STRENGTH * (densities - densities.amax(1, True)).clamp(min=-_LARGEST_SURPRISE)

    def skill(self, features: Tensor, labels: Tensor, classes: Tensor) -> float:
        """1 if it gives every point its class, and 0 if it does as well as the commonest class."""
        guessed = (self.log_densities(features) + labels.mean(0).log()).argmax(1)
        uncommon = len(classes) - classes.bincount().max()
        return float((uncommon - (guessed != classes).sum()) / uncommon.clamp(min=1))


class Appearance:
    """The features that the Gaussians describe: those `at_points`, and any pixel's on demand."""

    def __init__(self, samples: Samples, points: Tensor) -> None:
        self._samples = samples
        pixels = samples.pixels[points].float()
        covariance = torch.atleast_2d(pixels.T.cov(correction=0)).cpu()
        self._components = torch.linalg.eigh(covariance)[1][:, -_COMPONENTS:].to(pixels)
        parts = points.split(_POINTS_AT_ONCE)
        self.at_points = torch.cat([self._features(samples.patches(p, _REACH)) for p in parts], 1)

    def add_opinion(self, gaussians: Gaussians, logits: Tensor) -> None:
        """To the `logits` (pixels, classes) of every chip, but for the rim of its margin."""
        side, inner = self._samples.side, slice(_REACH, -_REACH)
        table = logits.view(-1, side, side, logits.shape[1])[:, inner, inner]
        for chips, own in zip(*(a.split(_CHIPS_AT_ONCE) for a in (self._samples.chips, table))):
            own += gaussians.opinion(self._features(chips)).view(own.shape)

    def _features(self, images: Tensor) -> Tensor:
        """(features, pixels), for the pixels of `images` (n, bands, h, w) with context enough."""
        x = torch.einsum("nbhw,bc->cnhw", images.float(), self._components)
        near, far = window_mean(x, 3), window_mean(x, 2 * _REACH + 1)
        roughness = window_mean((x[..., 1:-1, 1:-1] - near).square().mean(0, keepdim=True), 5)
        maps = near[..., 3:-3, 3:-3], far, (roughness[..., 1:-1, 1:-1] + 1e-3).log()
        return torch.cat(maps).flatten(1)
