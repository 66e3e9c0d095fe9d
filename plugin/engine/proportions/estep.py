"""The E-step: pixel labels that weigh the network's opinion against the chart's (equation 3).

Both forms move each bag's logits by one offset per class. The paper's two-class form has an exact
solution; the general one covers any number of classes, and soft labels.
"""

from __future__ import annotations

import torch
from torch import Tensor

_BISECTIONS = 10
_TRUSTED_ERROR = 0.05
_LEAST_TRUST = 0.2
_SLACK = 0.06


def trust(error: float) -> float:
    """How far a chart counts, up to 1, when the mapped shares differ from its own by `error`."""
    return max(_TRUSTED_ERROR / max(error, _TRUSTED_ERROR), _LEAST_TRUST)


def loosened(bound: Tensor, sign: int) -> Tensor:
    """A lower (`sign` -1) or upper (1) `bound` (bags, classes), with room for rounding to tenths.

    Meeting a rounded share exactly would cost a bag its thinnest ice. Pure bags stay pure.
    """
    in_tenths = ((10 * bound - (10 * bound).round()).abs() < 1e-4).all(1, keepdim=True)
    return bound + sign * _SLACK * in_tenths * (bound * (1 - bound)).clamp(min=0).sqrt()


def published_labels(logits: Tensor, bag: Tensor, lower: Tensor, upper: Tensor) -> Tensor:
    """The labels (points,) that maximise equation 3, for `logits` (points, classes).

    A bag of n points loses n times the distance from its share to the bounds (bags, classes).
    """
    if logits.shape[1] == 2:
        return _two_class_labels(logits[:, 1] - logits[:, 0], bag, lower[:, 1], upper[:, 1])
    offsets = bag_offsets(logits, bag, lower, upper, temperature=0.02, cap=0.5)
    return (logits + offsets[bag]).argmax(1)


def _two_class_labels(odds: Tensor, bag: Tensor, lower: Tensor, upper: Tensor) -> Tensor:
    # Each flip toward the bounds gains 1 and costs the point's log-odds, so only points with
    # log-odds inside (-1, 1) ever flip. That leaves the last, fractional flip to be decided.
    def count(chosen: Tensor) -> Tensor:
        return torch.zeros_like(lower).index_add_(0, bag, chosen.to(lower.dtype))

    size = count(torch.ones_like(odds))
    target = count(odds > 0).clamp(lower * size, upper * size)
    target = target.clamp(count(odds > 1), count(odds > -1))

    by_odds = odds.argsort(descending=True, stable=True)
    order = by_odds[bag[by_odds].argsort(stable=True)]
    rank = torch.empty_like(bag)
    rank[order] = torch.arange(len(bag), device=bag.device)
    rank -= (size.cumsum(0) - size).long()[bag]

    def distance(ice: Tensor) -> Tensor:
        return (lower * size - ice).clamp(min=0) + (ice - upper * size).clamp(min=0)

    whole = target.floor()
    last_pays = odds + (distance(whole) - distance(whole + 1))[bag] > 0
    return ((rank < whole[bag]) | ((rank == whole[bag]) & last_pays)).long()


def bag_offsets(
    logits: Tensor, bag: Tensor, lower: Tensor, upper: Tensor, *, cap: float, temperature: float = 1
) -> Tensor:
    """The least offsets (bags, classes) that bring each bag's shares within its bounds.

    Shares are means of softmax((logits + offsets) / temperature). No offset exceeds `cap`.
    Solved by bisection, a class at a time.
    """
    bags, classes = lower.shape
    size = torch.bincount(bag, minlength=bags).clamp(min=1)
    offsets = torch.zeros_like(lower)

    def share(odds: Tensor, offset: Tensor) -> Tensor:
        fraction = torch.sigmoid(odds + offset.index_select(0, bag) / temperature)
        return torch.zeros_like(offset).index_add_(0, bag, fraction) / size

    # Two classes have one free offset, which takes the range of both.
    sweep, reach = ([1], 2.0) if classes == 2 else (list(range(classes)) * 2, 1.0)
    for k in sweep:
        others = (logits + offsets[bag]) / temperature
        others[:, k] = -torch.inf
        odds = logits[:, k] / temperature - others.logsumexp(1)
        offset = torch.zeros_like(offsets[:, k])
        unmoved = share(odds, offset)
        target = unmoved.clamp(lower[:, k], upper[:, k])
        for halving in range(1, _BISECTIONS + 1):
            offset += (target - share(odds, offset)).sign() * cap * reach / 2**halving
        offsets[:, k] = torch.where(target == unmoved, 0, offset)
    return offsets
