"""Alter-CNN as published: Li and Taylor (2015), sections 4 and 5.2 to 5.5."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.reporting import Reporter
from ..models.patch_network import PatchNetwork
from ..proportions.estep import published_labels
from ..proportions.samples import Samples
from .checkpoint import Checkpoint
from .fit import Fit

PATCHES_PER_SCENE = 10_000
MOST_PATCHES = 200_000
BATCH = 500
EPOCHS = 100
STOCHASTIC_EPOCHS = 20
VALIDATION_SHARE = 0.2
# The paper gives none of these four.
PATIENCE = 10
LEARNING_RATE = 0.01
MOMENTUM = 0.9
WEIGHT_DECAY = 0.02  # without it, the network learns each bag's share from its surroundings

_LABELLED_SHARE = 0.2
_FEWEST_BAGS_TO_VALIDATE = 5


class PatchLearner:
    """The M-step: mini-batch SGD on the patches around fixed points."""

    def __init__(self, network: PatchNetwork, samples: Samples) -> None:
        self._network, self._samples = network, samples
        self._optimiser = torch.optim.SGD(
            network.parameters(), LEARNING_RATE, MOMENTUM, weight_decay=WEIGHT_DECAY
        )
        self.velocities = [torch.zeros_like(weights) for weights in network.parameters()]
        for weights, velocity in zip(network.parameters(), self.velocities):
            self._optimiser.state[weights]["momentum_buffer"] = velocity
        self._batch = torch.zeros(2, BATCH, dtype=torch.long, device=samples.device.where)
        self._loss = torch.zeros((), device=samples.device.where)
        self._repeat = samples.device.repeated(self.step)

    def step(self) -> None:
        points, labels = self._batch
        self._optimiser.zero_grad()
        loss = functional.cross_entropy(self._logits(points), labels)
        loss.backward()
        self._optimiser.step()
        self._loss += loss.detach()

    def epoch(self, points: Tensor, labels: Tensor) -> float:
        """One pass in random order, the last batch topped up from the first. Returns the loss."""
        steps = -(-len(points) // BATCH)
        order = torch.randperm(steps * BATCH, device=points.device) % len(points)
        self._loss.zero_()
        for batch in torch.stack([points, labels])[:, order].split(BATCH, 1):
            self._batch.copy_(batch)
            self._repeat()
        return float(self._loss) / steps

    @torch.no_grad()
    def logits(self, points: Tensor) -> Tensor:
        at_once = BATCH if self._samples.device.is_cpu else 20 * BATCH
        return torch.cat([self._logits(part) for part in points.split(at_once)])

    def _logits(self, points: Tensor) -> Tensor:
        with self._samples.device.autocast():
            return self._network(self._samples.patches(points, self._network.halo)).float()


def fit_published(
    network: PatchNetwork,
    samples: Samples,
    rng: np.random.Generator,
    reporter: Reporter,
    checkpoint: Checkpoint,
    *,
    adapting: bool = False,
) -> Fit:
    """Train `network` in place, leaving it as it was at its least validation error."""
    total = min(PATCHES_PER_SCENE * samples.scene_count, MOST_PATCHES)
    drawn = samples.draw(total * samples.sizes / samples.sizes.sum(), rng)
    held_out = _validation_bags(samples, rng)
    in_validation = samples.tensor(held_out)[samples.bag[drawn]]
    points = drawn[~in_validation]
    bag = samples.bag[points].long()
    validation = drawn[in_validation] if held_out.any() else points
    clicks = _repeated_labelled_points(samples, len(points), rng)
    learner = PatchLearner(network, samples)

    def relabel() -> Tensor:
        return published_labels(learner.logits(points), bag, samples.lower, samples.upper)

    stochastic_epochs = 0 if adapting else STOCHASTIC_EPOCHS
    probabilities = samples.tensor(samples.bounds.central())[bag]
    labels = relabel() if adapting else torch.multinomial(probabilities, 1)[:, 0]
    weights = list(network.state_dict().values())
    best_weights = [array.clone() for array in weights]
    state = [*weights, *best_weights, *learner.velocities, labels]
    earlier = checkpoint.resume(state, reporter)
    curve = earlier.get("curve", [])
    least_error, best_epoch = earlier.get("best", (np.inf, stochastic_epochs))
    for epoch in range(len(curve) + 1, EPOCHS + 1):
        loss = learner.epoch(
            torch.cat([points, clicks]), torch.cat([labels, samples.label[clicks].long()])
        )
        shares = samples.shares(validation, learner.logits(validation))
        error = samples.proportion_error(shares)
        curve.append((epoch, loss, error))
        if epoch >= stochastic_epochs and error < least_error:
            least_error, best_epoch = error, epoch
            torch._foreach_copy_(best_weights, weights)
            labels.copy_(relabel())
        if epoch - best_epoch >= PATIENCE:
            break
        checkpoint.keep(state, curve=curve, best=(least_error, best_epoch))
        reporter.progress(epoch / min(best_epoch + 2 * PATIENCE, EPOCHS))
    torch._foreach_copy_(weights, best_weights)
    shares = samples.shares(drawn, learner.logits(drawn))
    return Fit(curve, best_epoch, shares, shares, held_out)


def _validation_bags(samples: Samples, rng: np.random.Generator) -> np.ndarray:
    """A mask of bags to hold out. Each class's richest bag stays in training."""
    present = np.flatnonzero(samples.sizes)
    held_out = np.zeros(len(samples.sizes), bool)
    if len(present) >= _FEWEST_BAGS_TO_VALIDATE:
        spare = np.setdiff1d(present, present[samples.bounds.lower[present].argmax(0)])
        held_out[rng.permutation(spare)[: round(VALIDATION_SHARE * len(present))]] = True
    return held_out


def _repeated_labelled_points(samples: Samples, others: int, rng: np.random.Generator) -> Tensor:
    if not len(samples.labelled):
        return samples.labelled
    picks = rng.integers(len(samples.labelled), size=round(_LABELLED_SHARE * others))
    return samples.labelled[samples.tensor(picks)]
