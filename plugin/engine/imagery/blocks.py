"""Small blocks of pixels that stand for a scene."""

from __future__ import annotations

import torch
from torch import Tensor

from ...core.chips import SceneInfo
from ...core.errors import UserError
from ...core.i18n import tr

REMEMBERED_BLOCKS = 1024
_BLOCK = 8


def sample_blocks(pixels: Tensor, scene: SceneInfo) -> Tensor:
    """Some small, wholly valid blocks (n, bands, 8, 8) of chips (chips, bands, side, side)."""
    pixels = thinned(pixels, 64)
    grid = pixels.unfold(2, _BLOCK, _BLOCK).unfold(3, _BLOCK, _BLOCK)
    blocks = grid.permute(0, 2, 3, 1, 4, 5).flatten(0, 2)
    valid = blocks[:, 0].isfinite().flatten(1).float().mean(1)
    if valid.max() == 0:
        raise UserError(
            tr("{scene} has no valid pixels. Check its no-data value.", scene=scene.name)
        )
    blocks = thinned(blocks[valid >= 0.9 * valid.max()], REMEMBERED_BLOCKS)
    return torch.where(blocks.isnan(), blocks.nanmean((2, 3), keepdim=True), blocks)


def block_statistics(blocks: Tensor) -> Tensor:
    """Give (n, 2 bands): each band's mean level, then its mean absolute gradient."""
    return torch.cat([blocks.mean((2, 3)), blocks.diff(dim=3).abs().mean((2, 3))], 1)


def by_band(blocks: Tensor) -> Tensor:
    return blocks.transpose(0, 1).flatten(1)


def thinned(rows: Tensor, most: int) -> Tensor:
    if len(rows) <= most:
        return rows
    return rows[torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))[:most]]
