"""Make the U-Net's first weights, by teaching it to see through noise in random pictures.

The pictures follow the dead leaves model: overlapping polygons of many sizes, here with some thin
lines. They hold no ice, and share no code or values with the simulator that benchmarks use.
"""

from __future__ import annotations

import numpy as np
import safetensors.torch
import torch
from scipy import ndimage
from skimage import draw
from torch import Tensor
from torch.nn import functional

from ..plugin.engine.models.unet import UNet
from ..plugin.engine.training.unet.crops import BATCH, CROP
from ..plugin.engine.training.unet.loop import rate_scale
from ..plugin.engine.training.unet.muon import Muon

_STEPS = 14_000
_PICTURES, _SIDE = 600, 128
_MOST_LEAVES, _MOST_LINES, _MOST_SURFACES = 900, 8, 6
_LEVELS = torch.linspace(-2, 2, 9)  # It also tells the first band's brightness against these.


def leaves(rng: np.random.Generator) -> np.ndarray:
    """Give each pixel the number of the leaf or line that lies on top."""
    top, least = np.zeros((_SIDE, _SIDE), int), rng.uniform(2, 14)
    for number in range(1, min(int(18_000 / least**2), _MOST_LEAVES)):
        radius = min(least * rng.random() ** -0.6, 80)
        corners = np.exp(2j * np.pi * np.sort(rng.random(rng.integers(4, 9))))
        corners = corners.real + 1j * rng.uniform(0.4, 1) * corners.imag
        corners *= radius * np.exp(2j * np.pi * rng.random())
        corners += complex(*rng.uniform(-10, _SIDE + 10, 2))
        top[draw.polygon(corners.real, corners.imag, top.shape)] = number
    rows, columns = np.indices(top.shape) - _SIDE / 2
    for number in range(rng.integers(_MOST_LINES)):
        turned = (rows + 1j * columns) * np.exp(2j * np.pi * rng.random())
        middle = rng.uniform(-60, 60) + rng.uniform(0, 15) * np.sin(
            turned.imag / rng.uniform(10, 40)
        )
        top[np.abs(turned.real - middle) < rng.uniform(0.5, 2.5)] = _MOST_LEAVES + number
    return top


def texture(rng: np.random.Generator) -> np.ndarray:
    smooth = ndimage.gaussian_filter(rng.standard_normal((_SIDE, _SIDE)), rng.uniform(0.5, 2))
    return np.float32(smooth / smooth.std())


def crops_of(pictures: Tensor) -> Tensor:
    places = torch.randint(_SIDE - CROP + 1, (2, BATCH))
    return pictures.unfold(1, CROP, 1).unfold(2, CROP, 1)[
        torch.randint(len(pictures), (BATCH,)), places[0], places[1]
    ]


def batch(pictures: Tensor, textures: Tensor) -> tuple[Tensor, Tensor]:
    """Draw noisy images of two bands, and their clean bands with the strength of their texture."""
    surfaces = torch.randn(BATCH, _MOST_SURFACES, 3)
    surfaces[..., 1] = 0.7 * (surfaces[..., 0] + surfaces[..., 1])
    surfaces[..., :2] *= 0.3 + 0.7 * torch.rand(BATCH, 1, 1)
    surfaces[..., :2] += 0.5 * torch.randn(BATCH, 1, 2)
    surfaces[..., 2] = 0.6 * torch.rand(BATCH, _MOST_SURFACES) ** 2
    in_use = torch.randint(2, _MOST_SURFACES + 1, (BATCH, 1))
    crop, count = torch.arange(BATCH)[:, None], _MOST_LEAVES + _MOST_LINES
    of_leaves = surfaces[crop, (in_use * torch.rand(BATCH, count)).long()]
    of_leaves[..., :2] += 0.12 * torch.randn(BATCH, count, 1)
    clean = of_leaves[crop[..., None], crops_of(pictures)].permute(0, 3, 1, 2)
    noise = torch.randn(BATCH, 2, CROP, CROP) * (0.1 + 0.6 * torch.rand(BATCH, 2, 1, 1))
    noisy = clean[:, :2] + clean[:, 2:] * crops_of(textures)[:, None] + noise
    single = slice(BATCH // 8)  # A scene of one band is given as two alike.
    noisy[single, 1], clean[single, 1] = noisy[single, 0], clean[single, 0]
    return noisy.contiguous(memory_format=torch.channels_last), clean


def loss_of(outputs: Tensor, clean: Tensor) -> Tensor:
    is_brighter = (clean[:, :1] > _LEVELS[:, None, None]).float()
    values = functional.l1_loss(outputs[:, :3], clean * torch.tensor([1, 1, 2])[:, None, None])
    return values + functional.binary_cross_entropy_with_logits(outputs[:, 3:], is_brighter)


def main() -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    pictures, textures = (
        torch.from_numpy(np.stack([make(rng) for _ in range(_PICTURES)]))
        for make in (leaves, texture)
    )
    network = UNet(2, 3 + len(_LEVELS)).to(memory_format=torch.channels_last)
    inner, outer = network.inner_and_outer()
    muon, adam = Muon(inner, torch.float32), torch.optim.Adam(outer, betas=(0.9, 0.98))
    for step in range(_STEPS):
        noisy, clean = batch(pictures, textures)
        network.zero_grad()
        loss_of(network(noisy), clean).backward()
        muon.step(torch.tensor(0.02 * rate_scale(step, _STEPS)))
        adam.param_groups[0]["lr"] = 0.01 * rate_scale(step, _STEPS)
        adam.step()
    weights = {
        name: array.half().contiguous()
        for name, array in network.state_dict().items()
        if array.is_floating_point() and not name.startswith("head")
    }
    safetensors.torch.save_file(weights, UNet.PRETRAINED)
