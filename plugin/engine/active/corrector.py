"""Correcting a map with labels: near each, on like ice, and within what its chart allows.

A Gaussian process interpolates the map's errors at the labels. docs/methods.md has the equations.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.chips import Bounds
from ...core.meanings import Matcher
from ...core.protocol import PixelLabels
from ..models.svm import kernel
from .adviser import Adviser, Opinion
from .pool import Pool

_NEAR_PIXELS = 64
_FAR_WEIGHT = 0.5
_NOISE = 0.5
_STRENGTHS = (1, 0.5, 0.25, 0)
_CHART_ERROR = 0.15  # A bag's shares may move this much further from its chart's.
_CONTRADICTED = 0.1
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class _Pixels:
    """A pixel's notes are the map's probabilities, its bag, its row and its column."""

    features: Tensor
    notes: Tensor

    def __getitem__(self, rows: slice) -> _Pixels:
        return _Pixels(self.features[rows], self.notes[rows])

    @property
    def probabilities(self) -> Tensor:
        return self.notes[:, :-3].nan_to_num()

    @property
    def bag(self) -> Tensor:
        """It is -1 outside the chart."""
        return self.notes[:, -3].nan_to_num(-1).long()

    def kernels(self, other: _Pixels) -> tuple[Tensor, Tensor]:
        """Give the covariance with other pixels, and how near they lie, from 0 to 1."""
        near = kernel(*(each.notes[:, -2:].nan_to_num() / _NEAR_PIXELS for each in (self, other)))
        return kernel(self._look, other._look).mul_(near * (1 - _FAR_WEIGHT) + _FAR_WEIGHT), near

    @property
    def _look(self) -> Tensor:
        parts = self.features / self.features.shape[1] ** 0.5, self.probabilities
        joined = torch.cat(parts, 1)
        return joined * joined.shape[1] ** 0.5


class Corrector(Adviser):
    def __init__(self, pool: Pool, classes: list[str], bounds: Bounds) -> None:
        super().__init__(pool)
        self._classes = classes
        unbounded = np.zeros((1, len(classes)))
        self._bounds = Bounds(
            np.vstack([bounds.lower, unbounded]), np.vstack([bounds.upper, unbounded + 1])
        )
        self._learnt_from: tuple[bytes, ...] = ()

    def opinion(self, labels: PixelLabels, open_rows: np.ndarray) -> Opinion:
        self._learn(labels)
        corrected = self._corrected(self._pixels, *self._changes)
        support = np.ones(len(self._labelled.features), bool)
        urgent = self._contradictions(corrected, open_rows)
        return Opinion(
            2 * corrected - 1, self._columns(labels), self._labelled.features, support, urgent
        )

    def probabilities(self, labels: PixelLabels, features: Tensor, notes: Tensor) -> Tensor:
        self._learn(labels)
        pixels, found = _Pixels(features, notes), torch.zeros(len(features), len(labels.classes))
        corrected = self._corrected(pixels, *self._changes_at(pixels))
        return found.index_add_(1, torch.from_numpy(self._columns(labels)), corrected)

    @property
    def _pixels(self) -> _Pixels:
        return _Pixels(self.pool.features, self.pool.notes)

    def _columns(self, labels: PixelLabels) -> np.ndarray:
        known = Matcher().match(self._classes, dict(enumerate(labels.classes)))
        return np.array([known.get(name, 0) for name in self._classes])

    def _learn(self, labels: PixelLabels) -> None:
        own = Matcher().match(labels.classes, dict(enumerate(self._classes)))
        positions = np.array([own.get(name, -1) for name in labels.classes])[labels.positions]
        ids, positions = labels.ids[positions >= 0], positions[positions >= 0]
        if (ids.tobytes(), positions.tobytes()) == self._learnt_from:
            return
        self._learnt_from = ids.tobytes(), positions.tobytes()
        labelled = self._labelled = _Pixels(*self.pool.lookup(ids))
        truth = functional.one_hot(torch.from_numpy(positions).long(), len(self._classes))
        covariance = labelled.kernels(labelled)[0] + _NOISE * torch.eye(len(ids))
        self._weights = torch.linalg.solve(covariance, truth - labelled.probabilities)

        # The analyst's word holds near a label in its own polygon. Elsewhere the chart limits it.
        pixels = self._pixels
        self._changes = self._changes_at(pixels)
        self._strength, bags = torch.zeros(len(self._bounds.lower)), len(self._bounds.lower)
        allowed = self._misfit(self._corrected(pixels, *self._changes)) + _CHART_ERROR
        best = torch.zeros(bags)
        for strength in _STRENGTHS[:-1]:
            self._strength = torch.full((bags,), float(strength))
            fits = self._misfit(self._corrected(pixels, *self._changes)) <= allowed
            best = torch.maximum(best, strength * torch.from_numpy(fits))
        self._strength = best

    def _changes_at(self, pixels: _Pixels) -> tuple[Tensor, Tensor]:
        """Give what the near labels of a pixel's own bag add to it, and what all others add."""
        own, other = [], []
        for start in range(0, len(pixels.features), _ROWS_AT_ONCE):
            part = pixels[start : start + _ROWS_AT_ONCE]
            covariance, near = self._labelled.kernels(part)
            other.append(self._weights.T @ covariance)
            near *= self._labelled.bag[:, None] == part.bag
            own.append(self._weights.T @ covariance.mul_(near))
        return torch.cat(own, 1).T, torch.cat(other, 1).T - torch.cat(own, 1).T

    def _corrected(self, pixels: _Pixels, own: Tensor, other: Tensor) -> Tensor:
        """A class that a pixel's bag cannot hold gains nothing but from the bag's own labels."""
        is_possible = torch.from_numpy(self._bounds.upper > 0)[pixels.bag]
        is_whole = torch.from_numpy(self._bounds.lower >= 1).any(1)[pixels.bag, None]
        other = torch.where(is_possible, other, other.clamp(max=0)) * ~is_whole
        found = pixels.probabilities + own + self._strength[pixels.bag, None] * other
        return found.clamp_(min=1e-6).div_(found.sum(1, keepdim=True))

    def _shares(self, corrected: Tensor) -> np.ndarray:
        bags, classes = self._bounds.lower.shape
        pairs = self._pixels.bag.numpy() % bags * classes + corrected.numpy().argmax(1)
        counts = np.bincount(pairs, minlength=bags * classes).reshape(bags, classes)
        return np.where(
            counts.any(1)[:, None],
            counts / np.maximum(counts.sum(1, keepdims=True), 1),
            self._bounds.lower,
        )

    def _misfit(self, corrected: Tensor) -> np.ndarray:
        return self._bounds.misfit(self._shares(corrected))

    def _contradictions(self, corrected: Tensor, open_rows: np.ndarray) -> list[int]:
        """In each unlabelled bag that contradicts the chart, find the likeliest mistake."""
        shares, bag = self._shares(corrected), self._pixels.bag.numpy()
        misfit, probabilities, rows = self._bounds.misfit(shares), corrected.numpy(), []
        misfit[self._labelled.bag.numpy()] = 0
        lacking, mapped = (self._bounds.lower - shares).argmax(1), probabilities.argmax(1)
        for worst in np.argsort(-misfit)[: np.count_nonzero(misfit > _CONTRADICTED)][:20]:
            among = np.flatnonzero(open_rows & (bag == worst) & (mapped != lacking[worst]))
            if len(among):
                rows.append(int(among[probabilities[among, lacking[worst]].argmax()]))
        return rows
