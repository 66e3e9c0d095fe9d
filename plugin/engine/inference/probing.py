"""A trained model's logits at chosen pixels of some chips."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from ...core.chips import MARGIN
from ...core.reporting import Reporter
from ..models.texture import TextureMachine
from ..proportions.samples import Samples
from .classifier import Classifier

_CHIPS_AT_ONCE, _PATCHES_AT_ONCE = 8, 500


def logits_at(
    classifier: Classifier, samples: Samples, points: Tensor, reporter: Reporter
) -> Tensor:
    """(points, classes), for points in ascending order."""
    network, side, logits = classifier.model.network, samples.side, []
    if isinstance(network, TextureMachine):  # far quicker for a few pixels than for all
        parts = points.split(_PATCHES_AT_ONCE)
        return torch.cat(
            [classifier.logits(samples.patches(p, network.halo))[..., 0, 0] for p in parts]
        )
    batches, counts = (points // (side**2 * _CHIPS_AT_ONCE)).unique_consecutive(return_counts=True)
    for batch, group in zip(batches.tolist(), points.split(counts.tolist())):
        start = batch * _CHIPS_AT_ONCE
        chips = samples.chips[start : start + _CHIPS_AT_ONCE]
        cores = classifier.logits(functional.pad(chips, [network.halo - MARGIN] * 4))
        chip, row, column = group // side**2 - start, group // side % side, group % side
        logits.append(cores[chip, :, row - MARGIN, column - MARGIN])
        reporter.progress(start / len(samples.chips))
    return torch.cat(logits)
