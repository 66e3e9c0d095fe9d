"""The default method: Alter-CNN's alternation with a U-Net and soft labels. See docs/methods.md."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from ....core.enums import Effort
from ....core.reporting import Reporter
from ...models.unet import UNet
from ...proportions.estep import bag_offsets, loosened, trust
from ...proportions.mixture import Mixture
from ...proportions.samples import Samples
from ..checkpoint import Checkpoint
from ..fit import Fit
from .m_step import CropLearner

_ROUNDS_AND_STEPS = {Effort.QUICK: (9, 36), Effort.STANDARD: (15, 64), Effort.THOROUGH: (24, 200)}
_PIXELS_AT_USUAL_LENGTH = 2.5e6
_SHARPENING = 1.7
_MIXTURE_WEIGHT = 0.5
_LARGEST_OFFSET = 8.0
_LEAST_AREA = 0.5  # of what the chart gives a class
_SETTLED = 0.01  # the share of pixels that still change class in a round
_CLOSING_ROUNDS = 3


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
    learner, mixture = CropLearner(network, samples, rng), Mixture(samples, points, rng)
    step = samples.device.repeated(learner.step)
    fine_tuning = 2 if pretrained else 1
    rounds, steps = schedule(effort, samples)
    rounds = -(-rounds // fine_tuning)

    # The logits start at zero even for a trained network, which may be wrong about these scenes.
    logits = learner.logits[points].float()
    usual_shares = torch.zeros_like(samples.lower)
    state = [*learner.state, learner.logits, logits, usual_shares]
    earlier = checkpoint.resume(state, reporter)
    curve, stage = earlier.get("curve", []), earlier.get("stage", 0)
    while stage < rounds:
        relabel(learner, mixture, samples, points, curve[-1][2] if curve else 0)
        learner.loss.zero_()
        for count in range(stage * steps, (stage + 1) * steps):
            learner.rate_scale.fill_(rate_scale(count, rounds * steps) / fine_tuning)
            step()
            if count % 15 == 0:
                reporter.progress(count / (rounds * steps))
        stage += 1

        before = logits.argmax(1)
        _predict(learner.average, samples, learner.logits, turn=rounds - stage)
        shares = samples.expected_shares(points, logits.copy_(learner.logits[points]))
        error = samples.proportion_error(shares)
        curve.append((len(curve) + 1, float(learner.loss) / steps, error))
        usual_shares.lerp_(samples.tensor(shares), 1 / len(curve))
        # An undecided network changes few classes too, but it misses the shares.
        if trust(error) == 1 and (logits.argmax(1) != before).float().mean() < _SETTLED:
            stage = max(stage, rounds - _CLOSING_ROUNDS)
        checkpoint.keep(state, stage=stage, curve=curve)
    network.load_state_dict(learner.average.state_dict())
    shares = samples.expected_shares(points, logits)
    return Fit(curve, len(curve), shares, usual_shares.cpu().numpy(), samples.sizes < 0)


def schedule(effort: Effort, samples: Samples) -> tuple[int, int]:
    """Rounds, and the steps in each: more for more pixels, up to four times."""
    rounds, steps = _ROUNDS_AND_STEPS[effort]
    scale = np.sqrt(samples.sizes.sum() / _PIXELS_AT_USUAL_LENGTH)
    return rounds, round(steps * float(np.clip(scale, 1, 4)))


def rate_scale(step: int, steps: int) -> float:
    """A short rise, a plateau, and a straight fall over the last three fifths."""
    return min((step + 1) / 15, 1, (1 - step / steps) / 0.6 + 0.02)


def relabel(
    learner: CropLearner, mixture: Mixture, samples: Samples, points: Tensor, error: float
) -> None:
    """The E-step, from the network's logits in `learner.logits` and its last share `error`."""
    mixture.add_to(learner.logits.mul_(_SHARPENING), trust(error) * _MIXTURE_WEIGHT)
    logits, bag = learner.logits[points].float(), samples.bag[points].long()
    # Sharpening would wipe out a class that is nowhere the likeliest, so all bags hold it up.
    least = _LEAST_AREA * samples.lower[bag].mean(0, keepdim=True)
    common = bag_offsets(logits, 0 * bag, least, torch.ones_like(least), cap=_LARGEST_OFFSET)
    lower, upper = loosened(samples.lower, -1), loosened(samples.upper, 1)
    own = bag_offsets(logits + common, bag, lower, upper, cap=trust(error) * _LARGEST_OFFSET)
    learner.offsets[:] = common + own


@torch.no_grad()
def _predict(network: UNet, samples: Samples, out: Tensor, *, turn: int) -> None:
    """Logits for every pixel, mirrored differently each turn so that no lean to one side lasts."""
    folded = network.folded(samples.device.training_dtype)
    mirror = [(), (2, 3), (2,), (3,)][turn % 4]
    at_once = 4 if samples.device.is_cpu else 256
    table = out.view(-1, samples.side, samples.side, samples.classes).permute(0, 3, 1, 2)
    for chips, logits in zip(samples.chips.split(at_once), table.split(at_once)):
        logits.copy_(folded(chips.flip(mirror)).flip(mirror))
