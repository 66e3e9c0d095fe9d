"""The default method: Alter-CNN's alternation with a U-Net and soft labels. See docs/methods.md."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from ....core.enums import Effort
from ....core.protocol import Settings
from ....core.reporting import Reporter
from ...models.unet import UNet
from ...proportions.estep import trust
from ...proportions.samples import shares_of
from ..checkpoint import Checkpoint
from ..dataset import Dataset
from ..fit import Fit
from .crops import Crops
from .e_step import SoftLabels
from .m_step import CropLearner

_ROUNDS_AND_STEPS = {Effort.QUICK: (9, 36), Effort.STANDARD: (15, 64), Effort.THOROUGH: (24, 200)}
_PIXELS_AT_USUAL_LENGTH = 2.5e6
_SETTLED = 0.01  # the share of pixels that still change class in a round
_CLOSING_ROUNDS = 3


def fit_unet(
    network: UNet,
    dataset: Dataset,
    settings: Settings,
    reporter: Reporter,
    checkpoint: Checkpoint,
    *,
    adapting: bool = False,
) -> Fit:
    """Train `network` in place. The E-step consults, and the result is, its running average."""
    device, processes = dataset.device, dataset.device.processes
    learner = CropLearner(network, device)
    fine_tuning = 2 if adapting else 1
    rounds, steps = schedule(settings.effort, dataset)
    rounds = -(-rounds // fine_tuning)
    # Each process adds a batch to a step. Two need half the steps, but more cannot do with fewer.
    speedup = min(processes.count, 2)
    steps, rate = -(-steps // speedup), speedup**0.5 / fine_tuning

    def working_set(turn: int) -> tuple[SoftLabels, Callable[[], None]]:
        rng = np.random.default_rng([settings.seed, turn])
        labels = SoftLabels(dataset.working_set(turn, settings.seed), rng)
        return labels, device.repeated(partial(learner.step, Crops(labels, rng)))

    usual_shares = torch.zeros(dataset.bounds.lower.shape, device=device.where)
    state = [*learner.state, usual_shares]
    earlier = processes.follow_first(state, checkpoint.resume(state, reporter))
    curve, stage = earlier.get("curve", []), earlier.get("stage", 0)
    labels, step = working_set(stage if dataset.is_streamed else 0)
    if earlier:
        labels.predict(learner.average, earlier["turn"])
    while stage < rounds:
        labels.relabel(curve[-1][2] if curve else 0)
        if processes.count > 1:  # They hold the same working set, and must draw different crops.
            torch.manual_seed(hash((settings.seed, stage, processes.rank)))
        learner.loss.zero_()
        for count in range(stage * steps, (stage + 1) * steps):
            learner.rate_scale.fill_(rate * rate_scale(count, rounds * steps))
            step()
            if count % 15 == 0:
                reporter.progress(count / (rounds * steps))
        stage += 1
        processes.follow_first(state, {})

        if dataset.is_streamed and stage < rounds:
            del labels, step  # Memory holds only one working set.
            labels, step = working_set(stage)
        turn = rounds - stage
        changed, shares = labels.predict(learner.average, turn), labels.shares()
        error = labels.samples.proportion_error(shares)
        curve.append((len(curve) + 1, float(learner.loss) / steps, error))
        usual_shares.lerp_(labels.samples.tensor(shares), 1 / len(curve))
        # An undecided network changes few classes too, but it misses the shares.
        if trust(error) == 1 and changed < _SETTLED and not dataset.is_streamed:
            stage = max(stage, rounds - _CLOSING_ROUNDS)
        # GPUs round differently, and must not part ways over that.
        stage = processes.follow_first([learner.loss], {"stage": stage})["stage"]
        checkpoint.keep(state, stage=stage, turn=turn, curve=curve)
    network.load_state_dict(learner.average.state_dict())
    none_held_out = dataset.sizes < 0
    if not dataset.is_streamed:
        return Fit(curve, len(curve), labels.shares(), usual_shares.cpu().numpy(), none_held_out)
    del labels, step
    # A streamed bag is seen too seldom to be learnt by heart, so its last shares are its usual.
    shares = _mapped_shares(network, dataset, settings.seed)
    return Fit(curve, len(curve), shares, shares, none_held_out)


def schedule(effort: Effort, dataset: Dataset) -> tuple[int, int]:
    """Rounds, and the steps in each: more as the root of the pixels."""
    rounds, steps = _ROUNDS_AND_STEPS[effort]
    scale = np.sqrt(dataset.sizes.sum() / _PIXELS_AT_USUAL_LENGTH)
    return rounds, round(steps * max(float(scale), 1))


def rate_scale(step: int, steps: int) -> float:
    """A short rise, a plateau, and a straight fall over the last three fifths."""
    return min((step + 1) / 15, 1, (1 - step / steps) / 0.6 + 0.02)


def _mapped_shares(network: UNet, dataset: Dataset, seed: int) -> np.ndarray:
    """Give each bag's shares over all the shards, or NaN."""
    amounts = np.zeros_like(dataset.bounds.lower)
    for samples in dataset.in_parts():
        labels = SoftLabels(samples, np.random.default_rng(seed))
        labels.predict(network, 0)
        amounts += np.nan_to_num(labels.shares()) * samples.sizes[:, None]
        del labels, samples
    return shares_of(amounts)
