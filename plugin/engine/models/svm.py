"""One-against-all RBF machines that share one kernel product."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

PENALTY = 100.0
_NEVER = -100.0  # the bias of a class with no label
_KERNEL_VALUES_AT_ONCE = 2**18  # stays in the processor's cache


@dataclass(frozen=True)
class Machines:
    """For standardised features. The kernel is exp(-mean squared difference)."""

    vectors: Tensor  # (support, features)
    weights: Tensor  # (support, classes)
    bias: Tensor  # (classes,)

    @property
    def known(self) -> np.ndarray:
        """A mask of the classes that have labels."""
        return self.bias.numpy() != _NEVER

    def decide(self, features: Tensor) -> Tensor:
        """Equation 1 of the paper for each class: (n, features) to (n, classes)."""
        rows = max(_KERNEL_VALUES_AT_ONCE // len(self.vectors), 64)
        # This way round, the product with few classes is six times faster.
        parts = [self.weights.T @ kernel(self.vectors, part) for part in features.split(rows)]
        return torch.cat(parts, 1).T + self.bias


def kernel(first: Tensor, second: Tensor) -> Tensor:
    gamma = math.log2(math.e) / first.shape[1]  # PyTorch's exp2 is four times faster than its exp
    exponent = torch.addmm(second.square().sum(1), first, second.T, beta=-gamma, alpha=2 * gamma)
    # The floor keeps clear of subnormal numbers, which are a hundred times slower.
    return exponent.sub_(gamma * first.square().sum(1, keepdim=True)).clamp_(min=-70).exp2_()


def fit_machines(
    features: Tensor, labels: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> tuple[Machines, np.ndarray]:
    """Also returns which samples are support vectors. `labels` must hold two classes or more."""
    from sklearn import config_context  # slow to load, and mapping does without
    from sklearn.svm import SVC

    gram = kernel(features, features).double().numpy()
    coefficients, bias = np.zeros((len(labels), classes)), np.full(classes, _NEVER)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for k in np.unique(labels):
            machine = SVC(C=PENALTY, kernel="precomputed").fit(gram, labels == k, weights)
            coefficients[machine.support_, k] = machine.dual_coef_[0]
            bias[k] = machine.intercept_[0]
    support = np.count_nonzero(coefficients, axis=1) > 0
    arrays = (torch.from_numpy(array).float() for array in (coefficients[support], bias))
    return Machines(features[support], *arrays), support
