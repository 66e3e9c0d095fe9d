"""alter-∝SVM (Yu et al. 2013) and InvCal (Rüping 2010). More classes go one against the rest."""

from __future__ import annotations

import warnings

import numpy as np
import torch
from torch.nn import functional

from ...core.enums import Method
from ...core.reporting import Reporter
from ..models.texture import TextureMachine
from ..proportions.estep import published_labels
from ..proportions.samples import Samples
from .fit import Fit

PIXELS_PER_SCENE = 3000
_MOST_PIXELS = 60_000
_PENALTY, _SHARE_PENALTY = 1.0, 10.0
_FIRST_PENALTY, _ANNEALING = 1e-4, 1.5
_MOST_ALTERNATIONS, _SETTLED = 100, 0.01


def fit_linear(
    machine: TextureMachine,
    method: Method,
    samples: Samples,
    rng: np.random.Generator,
    reporter: Reporter,
) -> Fit:
    total = min(PIXELS_PER_SCENE * samples.scene_count, _MOST_PIXELS)
    points = samples.draw(total * samples.sizes / samples.sizes.sum(), rng)
    parts = [machine.texture_of(samples.patches(part, machine.halo)) for part in points.split(500)]
    described = torch.cat(parts)[:, 0, 0]
    centre, spread = described.mean(0), described.std(0).clamp(min=1e-6)
    features, bag = (
        ((described - centre) / spread).double().numpy(),
        samples.bag[points].long().numpy(),
    )

    bounds, central = samples.bounds, samples.bounds.central()
    planes = np.zeros((samples.classes, features.shape[1] + 1))
    for k in range(1 if samples.classes == 2 else 0, samples.classes):
        if method == Method.INVCAL:
            planes[k] = inverse_calibration(features, bag, central[:, k])
        else:
            first = rng.random(len(bag)) < central[bag, k]
            planes[k] = proportion_svm(features, bag, bounds.lower[:, k], bounds.upper[:, k], first)
        reporter.progress((k + 1) / samples.classes)
    weights = torch.from_numpy(planes[:, :-1]) / spread
    machine.linear.weight[:] = weights
    machine.linear.bias[:] = torch.from_numpy(planes[:, -1]) - weights @ centre.double()
    shares = samples.shares(points, machine.linear(described))
    return Fit([], 0, shares, shares, np.zeros(len(samples.sizes), bool))


def inverse_calibration(features: np.ndarray, bag: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Weights and bias of a regression from each bag's mean features to the logit of its share.

    The tube has no width: any other would let pure bags stop constraining the fit.
    """
    from sklearn.svm import SVR

    present, member, sizes = np.unique(bag, return_inverse=True, return_counts=True)
    means = np.stack([np.bincount(member, column) for column in features.T], 1) / sizes[:, None]
    share = np.clip(shares[present], 1 / len(bag), 1 - 1 / len(bag))
    fitted = SVR(kernel="linear", C=_PENALTY, epsilon=0).fit(means, np.log(share / (1 - share)))
    return np.append(fitted.coef_[0], fitted.intercept_)


def proportion_svm(
    features: np.ndarray, bag: np.ndarray, lower: np.ndarray, upper: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Weights and bias, from alternating an SVM with its best labels as its penalty rises."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    sides = [
        torch.from_numpy(np.stack(pair, 1)) for pair in ((1 - upper, lower), (1 - lower, upper))
    ]
    sizes = np.bincount(bag, minlength=len(lower))
    plane, penalty = np.zeros(features.shape[1] + 1), _FIRST_PENALTY * _PENALTY
    while penalty < _PENALTY:
        penalty, last = min(_ANNEALING * penalty, _PENALTY), np.inf
        for _ in range(_MOST_ALTERNATIONS):
            if labels.all() or not labels.any():
                return np.append(0 * plane[:-1], 2.0 * labels[0] - 1)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                svm = LinearSVC(C=penalty, loss="hinge", dual=True, tol=0.1, random_state=0)
                plane = np.append(svm.fit(features, labels).coef_[0], svm.intercept_)
            value = features @ plane[:-1] + plane[-1]
            as_ice, as_water = np.maximum(0, 1 - value), np.maximum(0, 1 + value)
            # In units of what one flip toward the share gains, this is Alter-CNN's E-step.
            gains = torch.from_numpy((as_water - as_ice) * penalty / _SHARE_PENALTY)
            labels = published_labels(
                functional.pad(gains[:, None], (1, 0)), torch.from_numpy(bag), *sides
            ).numpy()
            ice = np.bincount(bag, labels, len(sizes))
            misfit = np.abs(ice - np.clip(ice, lower * sizes, upper * sizes)).sum()
            hinge = np.where(labels, as_ice, as_water).sum()
            objective = plane[:-1] @ plane[:-1] / 2 + penalty * hinge + _SHARE_PENALTY * misfit
            if last - objective < _SETTLED * max(penalty * hinge, 1):
                break
            last = objective
    return plane
