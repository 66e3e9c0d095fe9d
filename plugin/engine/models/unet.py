"""The default network: a small U-Net that does its work at half resolution and below."""

from __future__ import annotations

import copy
from collections.abc import Callable
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval


def _block(inputs: int, outputs: int, *, halving: bool = False) -> nn.Sequential:
    side, stride = (4, 2) if halving else (3, 1)
    convolution = nn.Conv2d(inputs, outputs, side, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


class UNet(nn.Module):
    """Each half-resolution cell predicts its four pixels apart."""

    halo = 32
    cpu_tile = 512
    PRETRAINED = Path(__file__).with_name("unet.safetensors")  # made by tools/pretrain.py

    def __init__(self, bands: int, classes: int) -> None:
        super().__init__()
        self.stem = _block(bands, 32, halving=True)
        self.down_half = _block(32, 32)
        self.down_quarter = _block(32, 48, halving=True)
        self.down_eighth = _block(48, 64, halving=True)
        self.up_eighth = _block(64, 48)
        self.up_quarter = _block(48, 32)
        self.up_half = _block(32, 32)
        self.head = nn.Conv2d(32, 4 * classes, 1)

    @torch.no_grad()
    def load_pretrained(self) -> None:
        """Start from weights that denoise two bands. The head and further bands stay random."""
        weights = safetensors.torch.load_file(self.PRETRAINED)
        stem, own = weights.pop("stem.0.weight"), self.get_parameter("stem.0.weight")
        own[:, :2] = stem if own.shape[1] > 1 else stem.sum(1, keepdim=True)
        self.load_state_dict(weights, strict=False)

    def inner_and_outer(self) -> tuple[list[Tensor], list[Tensor]]:
        """Give the kernels between the stem and the head, and all the other parameters."""
        named = dict(self.named_parameters())
        inner = [n for n, p in named.items() if p.ndim == 4 and n.startswith(("down", "up"))]
        return [named.pop(name) for name in inner], list(named.values())

    def features(self, x: Tensor) -> Tensor:
        """(n, bands, h, w), with sides that 8 divides, to (n, 32, h / 2, w / 2)."""
        half = self.down_half(self.stem(x))
        quarter = self.down_quarter(half)
        quarter = quarter + _doubled(self.up_eighth(self.down_eighth(quarter)))
        return self.up_half(half + _doubled(self.up_quarter(quarter)))

    def forward(self, x: Tensor) -> Tensor:
        """Logits (n, classes, h, w)."""
        return self.logits(self.features(x))

    def logits(self, features: Tensor) -> Tensor:
        return functional.pixel_shuffle(self.head(features).contiguous(), 2)

    def folded(self, dtype: torch.dtype) -> UNet:
        """A copy for prediction, with each batch norm folded into its convolution."""
        network = copy.deepcopy(self).eval().requires_grad_(False)
        for block in network.children():
            if isinstance(block, nn.Sequential):
                block[0] = fuse_conv_bn_eval(block[0], block[1])  # type: ignore[arg-type, type-var]
                del block[1]
        return network.to(dtype=dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def dense(
        self, dtype: torch.dtype, *, with_features: bool = False
    ) -> Callable[[Tensor], Tensor]:
        """From pixels with a halo to float32 logits without it, after the features if asked."""
        network, inner = self.folded(dtype), slice(self.halo // 2, -self.halo // 2)

        def logits(x: Tensor) -> Tensor:
            features = network.features(x.to(dtype))[..., inner, inner]
            out = network.logits(features).float()
            return torch.cat([_doubled(features).float(), out], 1) if with_features else out

        return logits
