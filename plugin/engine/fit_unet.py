"""The default method: Alter-CNN's alternation with a U-Net, soft labels and estimated trust."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from ..core.enums import Effort
from ..core.reporting import Reporter
from .appearance import Appearance, Gaussians
from .checkpoint import Checkpoint
from .crop_learner import CropLearner
from .fit import Fit
from .samples import Samples
from .trust import TEMPERATURE, weigh_chart
from .unet import UNet

_ROUNDS_AND_STEPS = {Effort.QUICK: (9, 80), Effort.STANDARD: (20, 150), Effort.THOROUGH: (40, 300)}
_ROUNDS_ON_SHARES = 2
_PIXELS_AT_USUAL_LENGTH = 2.5e6
MIX_ABOVE_LATER = 1.2
_LEAST_SKILL = 0.65
_POOR_CHART_VARIANCE = 0.032
_SETTLED_AFTER = 0.3  # of the rounds, by when each class has its look


def fit_unet(
    network: UNet,
    samples: Samples,
    rng: np.random.Generator,
    reporter: Reporter,
    checkpoint: Checkpoint,
    effort: Effort,
    *,
    pretrained: bool = False,
) -> Fit:
    """Train `network` in place. The E-step consults, and the result is, its running average."""
    points = samples.draw_evenly(rng)
    learner = CropLearner(network, samples, rng)
    step = samples.device.repeated(learner.step)
    # A trained network starts on the shares too: were it confidently wrong about today's scene,
    # it would blame the chart and never change its mind.
    haste = 2 if pretrained else 1
    rounds, steps = schedule(effort, samples)
    rounds, first_relabelling = -(-rounds // haste), _ROUNDS_ON_SHARES // haste

    # At first, each pixel's soft label is its bag's shares.
    in_bags = samples.sizes > 0
    learner.offsets[:] = samples.tensor(TEMPERATURE * np.log(samples.bounds.central() + 1e-6))
    learner.weights[:] = samples.tensor(in_bags * np.maximum(1 - samples.bounds.width(), 0.05) ** 2)
    # Of two classes, one is everything else, which has no look of its own.
    many_classes = samples.bounds.upper[in_bags].any(0).sum() > 2
    appearance = Appearance(samples, points) if many_classes else None
    usual_shares = torch.zeros_like(samples.lower)
    state = [*learner.state, usual_shares]
    earlier = checkpoint.resume(state, reporter)
    curve = earlier.get("curve", [])
    for done in range(earlier.get("done", 0), rounds + 1):
        if done >= first_relabelling:
            _predict(learner.average, samples, learner.logits, turn=done)
            logits = learner.logits[points].float()
            learner.offsets[:] = weigh_chart(logits, points, samples).offsets
            if appearance:
                _consult(appearance, learner, samples, points, done > _SETTLED_AFTER * rounds)
            learner.weights[:] = samples.tensor(in_bags)
            learner.mix_above.fill_(MIX_ABOVE_LATER)
            shares = samples.shares(points, logits)
            curve.append((done, float(learner.loss) / steps, samples.proportion_error(shares)))
            usual_shares.lerp_(samples.tensor(shares), 1 / len(curve))
        if done == rounds:
            break
        learner.loss.zero_()
        for count in range(done * steps, (done + 1) * steps):
            learner.pace.fill_(pace(count, rounds * steps) / haste)
            step()
            if count % 30 == 0:
                reporter.progress(count / (rounds * steps))
        checkpoint.keep(state, done=done + 1, curve=curve)
    network.load_state_dict(learner.average.state_dict())
    return Fit(curve, rounds, points, logits, usual_shares.cpu().numpy(), np.zeros_like(in_bags))


def schedule(effort: Effort, samples: Samples) -> tuple[int, int]:
    """Rounds, and the steps in each: more for more pixels, up to four times."""
    rounds, steps = _ROUNDS_AND_STEPS[effort]
    scale = np.sqrt(samples.sizes.sum() / _PIXELS_AT_USUAL_LENGTH)
    return rounds, round(steps * float(np.clip(scale, 1, 4)))


def pace(step: int, steps: int) -> float:
    """A short rise, a plateau, and a straight fall over the last three fifths."""
    return min((step + 1) / 15, 1, (1 - step / steps) / 0.6 + 0.02)


def _consult(
    appearance: Appearance, learner: CropLearner, samples: Samples, points: Tensor, settled: bool
) -> None:
    """Let looks into the labels, if they tell the classes apart and the chart is poor."""
    logits, features = learner.logits[points].float(), appearance.at_points
    labels = ((logits + learner.offsets[samples.bag[points]]) / TEMPERATURE).softmax(1)
    gaussians = Gaussians.fit(features, labels)
    if gaussians.skill(features, labels, logits.argmax(1)) < _LEAST_SKILL:
        return
    # A poor chart leaves the network unsure, which excuses the chart. So judge it by both opinions.
    logits = logits + gaussians.opinion(features)
    if weigh_chart(logits, points, samples).total_variance > _POOR_CHART_VARIANCE:
        appearance.add_opinion(gaussians, learner.logits)
        # Settled looks stop the network drifting, so the chart's totals need not be met.
        learner.offsets[:] = weigh_chart(logits, points, samples, trained=settled).offsets


@torch.no_grad()
def _predict(network: UNet, samples: Samples, out: Tensor, *, turn: int) -> None:
    """Logits for every pixel, mirrored differently each turn so that no lean to one side lasts."""
    folded = network.folded(samples.device.training_dtype)
    mirror = [(), (2, 3), (2,), (3,)][turn % 4]
    at_once = 8 if samples.device.is_cpu else 256
    table = out.view(-1, samples.side, samples.side, samples.classes).permute(0, 3, 1, 2)
    for chips, logits in zip(samples.chips.split(at_once), table.split(at_once)):
        logits.copy_(folded(chips.flip(mirror)).flip(mirror))
