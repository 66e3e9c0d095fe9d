"""Letting the day's chart guide a map, as far as it is trusted, without showing its outlines."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..core.chips import MARGIN, Bounds, Chips
from ..core.text import Reporter
from .classifier import Classifier
from .samples import Samples
from .training import restricted
from .trust import weigh_chart

_STRENGTH = 0.5
_BLUR_PER_BAG_WIDTH = 0.2


@dataclass(frozen=True)
class Guidance:
    """Logit offsets (classes, rows, columns) on a grid whose cells are `step` pixels across."""

    field: Tensor
    step: int
    chart_error: float

    def over(self, top: int, left: int, height: int, width: int) -> Tensor:
        """The offsets at each pixel of a window, interpolated between cell centres."""
        field = self.field
        for axis, start, length in ((1, top, height), (2, left, width)):
            last = field.shape[axis] - 1
            at = ((torch.arange(start, start + length) + 0.5) / self.step - 0.5).clamp(0, last)
            before = at.long()
            ends = field.index_select(axis, before), field.index_select(axis, (before + 1).clamp(max=last))
            field = torch.lerp(*ends, (at - before)[:, None] if axis == 1 else at - before)
        return field


def guide(
    classifier: Classifier,
    chips: Chips,
    bounds: Bounds,
    cells: np.ndarray,
    step: int,
    reporter: Reporter,
) -> Guidance:
    """`cells` holds the bag at the centre of each cell of `step` pixels, or -1."""
    model = classifier.model
    bounds = restricted(bounds, np.array(model.learnt))
    samples = Samples(chips, bounds, model.radiometry, [classifier.reading], classifier.device)
    if not samples.sizes.any():
        return Guidance(torch.zeros(samples.classes, 1, 1), step, 0.0)
    points = samples.draw_evenly(np.random.default_rng(0))
    side, edge = samples.side, model.network.halo - MARGIN
    starts = range(0, len(samples.chips), 8)
    groups = points.tensor_split(torch.searchsorted(points, points.new_tensor(starts[1:]) * side**2).cpu())
    logits = []
    for start, group in zip(starts, groups):
        cores = classifier.logits(functional.pad(samples.chips[start : start + 8], [edge] * 4))
        chip, row, column = group // side**2 - start, group // side % side, group % side
        logits.append(cores[chip, :, row - MARGIN, column - MARGIN])
        reporter.progress(start / len(samples.chips))
    verdict = weigh_chart(torch.cat(logits), points, samples, trained=True)

    owner = torch.from_numpy(cells).long()
    field = _STRENGTH * verdict.offsets.cpu()[owner].permute(2, 0, 1)
    bag_width = float(torch.bincount(owner[owner >= 0], minlength=1).float().median().sqrt())
    return Guidance(_blurred(field, max(_BLUR_PER_BAG_WIDTH * bag_width, 1)), step, verdict.chart_error)


def _blurred(field: Tensor, deviation: float) -> Tensor:
    def weights(length: int) -> Tensor:
        apart = torch.arange(length)[:, None] - torch.arange(length)
        return (-0.5 * (apart / deviation) ** 2).softmax(1)

    return weights(field.shape[1]) @ field @ weights(field.shape[2]).T
