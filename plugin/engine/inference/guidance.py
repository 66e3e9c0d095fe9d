"""Letting the day's chart guide a map, as far as it is trusted, without showing its outlines."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...core.chips import Bounds, Chips
from ...core.reporting import Reporter
from ...core.smoothing import blurred
from ..proportions.estep import bag_offsets, loosened, trust
from ..proportions.samples import Samples
from .classifier import Classifier
from .probing import logits_at

_STRENGTH = 0.5
_LARGEST_OFFSET = 1.0
_BLUR_PER_BAG_WIDTH = 0.2


@dataclass(frozen=True)
class Guidance:
    """Logit offsets (classes, rows, columns) on a grid whose cells are `step` pixels across."""

    field: Tensor
    step: int
    chart_error: float  # see `Samples.chart_error`

    def over(self, top: int, left: int, height: int, width: int) -> Tensor:
        """The offsets at each pixel of a window, interpolated between cell centres."""
        field = self.field
        for axis, start, length in ((1, top, height), (2, left, width)):
            last = field.shape[axis] - 1
            at = ((torch.arange(start, start + length) + 0.5) / self.step - 0.5).clamp(0, last)
            before = at.long()
            ends = (
                field.index_select(axis, before),
                field.index_select(axis, (before + 1).clamp(max=last)),
            )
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
    bounds = bounds.restricted(np.array(model.learnt))
    samples = Samples([chips], bounds, model.radiometry, [classifier.conversion], classifier.device)
    if not samples.sizes.any():
        return Guidance(torch.zeros(samples.classes, 1, 1), step, 0.0)
    points = samples.draw_evenly(np.random.default_rng(0))
    logits, bag = logits_at(classifier, samples, points, reporter), samples.bag[points].long()
    error = samples.chart_error(samples.expected_shares(points, logits))
    lower, upper = loosened(samples.lower, -1), loosened(samples.upper, 1)
    offsets = bag_offsets(logits, bag, lower, upper, cap=_LARGEST_OFFSET)

    field = _STRENGTH * trust(error) * offsets.cpu().numpy()[cells].transpose(2, 0, 1)
    bag_width = np.sqrt(np.median(np.bincount(cells[cells >= 0], minlength=1)))
    smooth = blurred(field, max(_BLUR_PER_BAG_WIDTH * bag_width, 1))
    return Guidance(torch.from_numpy(smooth), step, error)
