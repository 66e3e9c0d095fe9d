"""Learning a map from labels with SVMs, from nothing or from a chart-trained model."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...core.enums import Method
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.meanings import same_as
from ...core.protocol import PixelLabels
from ...core.scoring import confusion
from ..models.model import Model
from ..models.svm import Machines, fit_machines
from ..models.svm_classifier import SHARPNESS, LabelMachine
from .adviser import Adviser, Opinion
from .pool import Pool

_PSEUDO_LABELS_PER_CLASS, _PSEUDO_LABELS_BY_AREA = 40, 160
_PSEUDO_LABEL_WEIGHT = 0.003  # against 1 for a label, so that a label overrules the model around it
_RADAR_WEIGHT = 0.1  # Few features and overlapping classes call for a softer margin.
_FOLDS = 5
_NO_WORSE = 0.02  # The bands alone are used if they get at most this much more wrong.


class Learner(Adviser):
    def __init__(self, pool: Pool, prior: Model | None) -> None:
        super().__init__(pool)
        self._prior = prior

    def opinion(self, labels: PixelLabels, open_rows: np.ndarray) -> Opinion | None:
        features, targets, weights = self._samples(labels)
        fitted = _fit(features, targets, weights, len(labels.classes))
        if fitted is None:
            return None
        machines, support = fitted
        if self._prior and not len(labels.ids):
            outputs, columns = np.array(self._shared(labels.classes)).T
            decisions = 2 * self._prior_logits[:, outputs].softmax(1) - 1
        else:
            columns = np.flatnonzero(machines.known)
            decisions = machines.decide(self.pool.features)[:, columns]
        return Opinion(decisions, columns, features, support, [])

    def probabilities(self, labels: PixelLabels, features: Tensor, notes: Tensor) -> Tensor | None:
        fitted = _fit(*self._samples(labels), len(labels.classes))
        return fitted and (SHARPNESS * fitted[0].decide(features)).softmax(1)

    def model(
        self, labels: PixelLabels, values: list[int], groups: np.ndarray
    ) -> tuple[Model, np.ndarray]:
        """Also returns the confusion matrix of the labels, each of `groups` held out in turn."""
        model, matrix = self._model(labels, values, groups, travels=False)
        if self.pool.extractor.is_placed:
            portable = self._model(labels, values, groups[:0], travels=True)[0]
            model = replace(portable, home=model.network)
        return model, matrix

    def _model(
        self, labels: PixelLabels, values: list[int], groups: np.ndarray, *, travels: bool
    ) -> tuple[Model, np.ndarray]:
        """A model that `travels` to other scenes knows nothing of where a pixel lies."""
        features, targets, weights = self._samples(labels)
        extractor, classes = self.pool.extractor, len(labels.classes)
        extractor = extractor.unplaced() if travels else extractor
        count = features.shape[1] - 2 * travels
        scale = torch.ones(count)
        matrix = _held_out(features[:, :count], targets, weights, classes, groups)
        if extractor.bands_alone:
            # Wide features blur creeks and roads, so they are used only where the labels need them.
            # Among them, those that are mostly noise weigh less.
            narrow = (torch.arange(count) < extractor.bands_alone) * self.pool.deviation.sqrt()
            narrow /= narrow.square().mean().sqrt()
            plain = _held_out(features * narrow, targets, weights, classes, groups)
            if np.trace(plain) >= max(
                np.trace(matrix) - _NO_WORSE * len(groups), 0.95 * len(groups)
            ):
                scale, matrix = narrow.clamp(min=1e-9), plain
        fitted = _fit(features[:, :count] * scale, targets, weights, classes)
        if fitted is None:
            raise UserError(
                tr("The labels hold fewer than two classes. Label another class first.")
            )
        scaling = {"centre": self.pool.centre[:count], "spread": self.pool.spread[:count] / scale}
        machine = LabelMachine(extractor, **scaling, **vars(fitted[0]))
        learnt, summary = fitted[0].known.tolist(), {"labelled_pixels": len(labels.ids)}
        seen = {k: list(v) for k, v in self._prior.labels.items()} if self._prior else {}
        facts = labels.classes, values, learnt, self.pool.radiometry, summary, seen
        return Model(Method.LABELS, machine, *facts), matrix

    def _samples(self, labels: PixelLabels) -> tuple[Tensor, np.ndarray, np.ndarray]:
        """Give the features, classes and weights to learn from. The labels come first."""
        rows, pseudo_labels = self._pseudo_labels(labels.classes)
        features = torch.cat([self.pool.lookup(labels.ids)[0], self.pool.features[rows]])
        weight = _RADAR_WEIGHT if self.pool.extractor.is_denoised else 1
        weights = np.repeat([weight, _PSEUDO_LABEL_WEIGHT], [len(labels.ids), len(rows)])
        return features, np.concatenate([labels.positions, pseudo_labels]).astype(int), weights

    @cached_property
    def _prior_logits(self) -> Tensor:
        prior, pool = self._prior, self.pool
        end = len(pool.centre) - 2 * pool.extractor.is_placed
        own = slice(end - len(prior.classes if prior else ()), end)
        logits = pool.features[:, own] * pool.spread[own] + pool.centre[own]
        return logits.masked_fill(
            ~torch.tensor(prior.learnt if prior else [], dtype=torch.bool), -torch.inf
        )

    def _shared(self, classes: list[str]) -> list[tuple[int, int]]:
        """Each output of the chart-trained model that is in `classes`, and its position there."""
        own = zip(self._prior.classes, self._prior.learnt) if self._prior else ()
        alike = {k: same_as(name, classes) for k, (name, learnt) in enumerate(own) if learnt}
        return [(k, positions[0]) for k, positions in alike.items() if positions]

    def _pseudo_labels(self, classes: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Rows of the pool, and their classes as the chart-trained model sees them."""
        rows, labels, rng = [np.zeros(0, int)], [np.zeros(0, int)], np.random.default_rng(0)
        mapped = self._prior_logits.numpy().argmax(1) if self._prior else np.zeros(0)
        for output, position in self._shared(classes):
            own = np.flatnonzero(mapped == output)
            wanted = _PSEUDO_LABELS_PER_CLASS + round(
                _PSEUDO_LABELS_BY_AREA * len(own) / len(mapped)
            )
            rows.append(rng.choice(own, min(len(own), wanted), replace=False))
            labels.append(np.full(len(rows[-1]), position))
        return np.concatenate(rows), np.concatenate(labels)


def _fit(
    features: Tensor, labels: np.ndarray, weights: np.ndarray, classes: int
) -> tuple[Machines, np.ndarray] | None:
    return fit_machines(features, labels, classes, weights) if len(set(labels)) > 1 else None


def _held_out(
    features: Tensor, labels: np.ndarray, weights: np.ndarray, classes: int, groups: np.ndarray
) -> np.ndarray:
    """Cross-validate the first samples, which are those that have `groups`."""
    folds, matrix = np.full(len(labels), -1), np.zeros((classes, classes), int)
    folds[: len(groups)] = np.unique(groups, return_inverse=True)[1] % _FOLDS
    for fold in range(folds.max(initial=-1) + 1):
        tested = folds == fold
        fitted = _fit(features[~tested], labels[~tested], weights[~tested], classes)
        if fitted:
            mapped = fitted[0].decide(features[tested]).numpy().argmax(1)
            matrix += confusion(mapped, labels[tested], classes)
    return matrix
