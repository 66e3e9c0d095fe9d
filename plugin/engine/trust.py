"""How far to believe a chart.

A bag's charted and predicted shares differ for two reasons. The network errs, by about as much as
it is unsure in that bag. The chart errs, by an amount that is unknown but alike for all bags, and
is estimated as whatever disagreement the network's doubt cannot explain.
"""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from .estep import bag_offsets
from .samples import Samples

TEMPERATURE = 0.6
_LARGEST_OFFSET = 1.0
_TRAINED_ERROR_PER_DOUBT = 0.5
_LEAST_VARIANCE = 1e-4


@dataclass(frozen=True)
class Verdict:
    offsets: Tensor  # (bags, classes), to add to each bag's logits
    chart_error: float  # the standard deviation of the chart's shares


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

    # What all the bags say together is believed in full: a bias, and shares too near 0 or 1.
    # Without it, training on the network's own labels drifts away from the chart.
    expected = predicted
    charted = predicted.clamp(lower, upper)
    middle = (weight * doubt**2 * predicted).sum(0) / (weight * doubt**2).sum(0).clamp(min=1e-12)
    for trend in () if trained else (doubt, doubt * (predicted - middle)):
        slope = (weight * trend * (charted - expected)).sum(0)
        expected = expected + trend * slope / (weight * trend**2).sum(0).clamp(min=1e-9)
    expected = expected.clamp(0, 1)

    charted = expected.clamp(lower, upper)
    own_variance = (doubt * (_TRAINED_ERROR_PER_DOUBT if trained else 1)) ** 2 + _LEAST_VARIANCE
    unexplained = (weight * ((charted - expected) ** 2 - own_variance)).sum(0)
    chart_variance = unexplained[(weight * upper).sum(0) > 0].mean().clamp(min=_LEAST_VARIANCE)
    trust = own_variance / (own_variance + chart_variance)
    believed = expected + trust * (charted - expected)
    believed = (
        believed * charted.sum(1, keepdim=True) / believed.sum(1, keepdim=True).clamp(min=1e-9)
    )

    shift = believed - charted
    offsets = bag_offsets(
        logits, bag, lower + shift, upper + shift, temperature=TEMPERATURE, cap=_LARGEST_OFFSET
    )
    return Verdict(offsets, float(chart_variance.sqrt()))
