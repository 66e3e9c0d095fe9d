"""Total-variation denoising, which flattens speckle and keeps edges."""

from __future__ import annotations

import torch
from torch import Tensor

ITERATIONS = 16  # Each reaches one pixel further.
_ACCELERATION = 0.7


def total_variation(bands: Tensor, weight: float) -> Tensor:
    """Denoise (bands, h, w), with edges that all bands share (Chambolle and Pock 2011).

    scikit-image's own stops by a tolerance, so tiles of one scene would not join up.
    """
    dual, smooth, ahead = bands.new_zeros(2, *bands.shape), bands.clone(), bands
    down, across = dual[0, :, :-1], dual[1, :, :, :-1]
    primal_step, dual_step = 0.25, 0.5
    for _ in range(ITERATIONS):
        down.add_(ahead[:, 1:], alpha=dual_step).sub_(ahead[:, :-1], alpha=dual_step)
        across.add_(ahead[:, :, 1:], alpha=dual_step).sub_(ahead[:, :, :-1], alpha=dual_step)
        dual *= (dual * dual).sum((0, 1)).div_(weight**2).clamp_(min=1).rsqrt_()
        target = (bands + dual[0]).add_(dual[1])
        target[:, 1:] -= down
        target[:, :, 1:] -= across
        change, rate = target.sub_(smooth), primal_step / (1 + primal_step)
        slowing = (1 + 2 * _ACCELERATION * primal_step) ** -0.5
        ahead = torch.add(smooth, change, alpha=rate * (1 + slowing))
        smooth.add_(change, alpha=rate)
        primal_step, dual_step = primal_step * slowing, dual_step / slowing
    return smooth
