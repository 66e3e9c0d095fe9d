"""How far to believe a chart.

A bag's charted and predicted shares differ for two reasons. The network errs, by about as much as
it is unsure in that bag. The chart errs, by an amount that is unknown but alike for all bags, and
is estimated as whatever disagreement the network's doubt cannot explain.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .estep import bag_offsets
from .samples import Samples

TEMPERATURE = 0.6
_LARGEST_OFFSET = 1.0
_TRAINED_ERROR_PER_DOUBT = 0.5
_LEAST_VARIANCE = 1e-4
_REFINEMENTS = 3
_ERROR_BEFORE_CLIPPING = 2.2  # times that which is seen in the shares


@dataclass(frozen=True)
class Verdict:
    offsets: Tensor  # (bags, classes), to add to each bag's logits
    chart_error: float  # the standard deviation of the chart's shares
    total_variance: float  # its square, summed over the classes that the chart holds


def weigh_chart(
    logits: Tensor, points: Tensor, samples: Samples, *, trained: bool = False
) -> Verdict:
    """From a network's `logits` (points, classes) at some pixels of each bag.

    A `trained` network has stopped drifting, and errs less for the same doubt.
    """
    bag, lower, upper = samples.bag[points].long(), samples.lower, samples.upper
    count = torch.bincount(bag, minlength=len(lower))[:, None]

    def bag_means(values: Tensor) -> Tensor:
        return torch.zeros_like(lower).index_add_(0, bag, values) / count.clamp(min=1)

    chances = logits.softmax(1)
    doubt = bag_means(chances * (1 - chances))
    predicted = bag_means((logits / TEMPERATURE).softmax(1))
    weight = samples.tensor(samples.sizes)[:, None] * (count > 0) * (1.01 - (upper - lower))
    weight = weight / weight.sum(0).clamp(min=1e-9)

    own_variance = (doubt * (_TRAINED_ERROR_PER_DOUBT if trained else 1)) ** 2 + _LEAST_VARIANCE
    present = (weight * upper).sum(0) > 0

    # A chart's errors give each absent class a little. With two classes that is too slight to undo.
    inward = torch.zeros_like(lower)
    purity = predicted.amax(1, keepdim=True) ** 4  # in mixed bags, small shares may be real
    for refinements_left in reversed(range(_REFINEMENTS if present.sum() > 2 else 1)):
        lower, upper = samples.lower - inward, samples.upper - inward
        expected = predicted
        if not trained:
            expected = _corrected(predicted, predicted.clamp(lower, upper), doubt, weight)
        charted = expected.clamp(lower, upper)
        unexplained = (weight * ((charted - expected) ** 2 - own_variance)).sum(0)
        chart_variance = unexplained[present].mean().clamp(min=_LEAST_VARIANCE)
        if refinements_left:
            error = _ERROR_BEFORE_CLIPPING * chart_variance.sqrt()
            inward = purity * (_as_charted(predicted, error, present) - predicted)

    trust = own_variance / (own_variance + chart_variance)
    believed = (expected + trust * (charted - expected)).clamp(0, 1)
    believed = (
        believed * charted.sum(1, keepdim=True) / believed.sum(1, keepdim=True).clamp(min=1e-9)
    )

    shift = believed - charted
    offsets = bag_offsets(
        logits, bag, lower + shift, upper + shift, temperature=TEMPERATURE, cap=_LARGEST_OFFSET
    )
    return Verdict(offsets, float(chart_variance.sqrt()), float(chart_variance * present.sum()))


def _corrected(predicted: Tensor, charted: Tensor, doubt: Tensor, weight: Tensor) -> Tensor:
    """Shares less the faults that all the bags show together: a bias, and being too near 0 or 1.

    Without this, training on the network's own labels drifts away from the chart.
    """
    middle = (weight * doubt**2 * predicted).sum(0) / (weight * doubt**2).sum(0).clamp(min=1e-12)
    for trend in (doubt, doubt * (predicted - middle)):
        slope = (weight * trend * (charted - predicted)).sum(0)
        predicted = predicted + trend * slope / (weight * trend**2).sum(0).clamp(min=1e-9)
    return predicted.clamp(0, 1)


def _as_charted(shares: Tensor, error: Tensor, present: Tensor) -> Tensor:
    """What a chart with that error says on average. Near 0 and 1 it can only err inward."""

    def above_zero(mean: Tensor) -> Tensor:
        z = mean / error
        return mean * (1 + torch.erf(z / math.sqrt(2))) / 2 + error * torch.exp(
            -z * z / 2
        ) / math.sqrt(2 * math.pi)

    clipped = (above_zero(shares) - above_zero(shares - 1)) * present
    return clipped / clipped.sum(1, keepdim=True).clamp(min=1e-9)
