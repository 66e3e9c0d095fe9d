"""The published network (section 5.4), and the same function computed for every pixel at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

PATCH = 21
_HAS_FUSED_TANH = (
    torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()
)


class PatchNetwork(nn.Module):
    """21 -> conv 4 -> 18 -> pool -> 9 -> conv 4 -> 6 -> pool -> 3 -> 100 units -> classes."""

    halo = PATCH // 2
    cpu_tile = 256

    def __init__(self, bands: int, classes: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(bands, 20, 4)
        self.second = nn.Conv2d(20, 50, 4)
        self.hidden = nn.Linear(3 * 3 * 50, 100)
        # Two classes need one logistic unit; class 0 then has logit 0.
        self.output = nn.Linear(100, 1 if classes == 2 else classes)

    def forward(self, patches: Tensor) -> Tensor:
        """(n, bands, 21, 21) to logits (n, classes)."""
        # tanh is monotonic, so pooling first gives the same values for a quarter of the work.
        x = functional.max_pool2d(self.first(patches), 2).tanh()
        x = functional.max_pool2d(self.second(x), 2).tanh()
        logits = self.output(self.hidden(x.permute(0, 2, 3, 1).flatten(1)).tanh())
        return functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits

    @torch.no_grad()
    def dense(self, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
        """A function from (n, bands, h + 20, w + 20) to float32 logits (n, classes, h, w).

        Neighbouring patches share nearly all their work: a pooling's stride becomes dilation.
        """
        hidden = self.hidden.weight.unflatten(1, (3, 3, 50)).permute(0, 3, 1, 2)
        output = self.output.weight[:, :, None, None]
        output_bias: Tensor = self.output.bias
        if len(output) == 1:
            output = torch.cat([torch.zeros_like(output), output])
            output_bias = functional.pad(output_bias, (1, 0))
        # Tensor cores want channel counts in multiples of 32; the added channels stay zero.
        a, b, c = (32, 64, 128) if output.is_cuda else (20, 50, 100)
        first = _layer(self.first.weight, self.first.bias, self.first.in_channels, a, dtype)
        second = _layer(self.second.weight, self.second.bias, a, b, dtype)
        third = _layer(hidden, self.hidden.bias, b, c, dtype)
        last = _layer(output, output_bias, c, len(output), dtype)

        def logits(x: Tensor) -> Tensor:
            x = _pool(_tanh_conv(x.to(dtype), *first, dilation=1), 1)
            x = _pool(_tanh_conv(x, *second, dilation=2), 2)
            return functional.conv2d(_tanh_conv(x, *third, dilation=4), *last).float()

        return logits


def _layer(
    weight: Tensor, bias: Tensor | None, inputs: int, outputs: int, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    extra = outputs - len(weight)
    weight = functional.pad(weight, (0, 0, 0, 0, 0, inputs - weight.shape[1], 0, extra))
    weight = weight.to(dtype).contiguous(memory_format=torch.channels_last)
    return weight, functional.pad(cast(Tensor, bias), (0, extra)).to(dtype)


def _tanh_conv(x: Tensor, weight: Tensor, bias: Tensor, *, dilation: int) -> Tensor:
    if x.is_cpu and _HAS_FUSED_TANH:
        # oneDNN applies tanh while the sums are still in registers.
        return torch.ops.mkldnn._convolution_pointwise(
            x, weight, bias, [0, 0], [1, 1], [dilation] * 2, 1, "tanh", [], ""
        )
    return functional.conv2d(x, weight, bias, dilation=dilation).tanh_()


def _pool(x: Tensor, dilation: int) -> Tensor:
    x = torch.maximum(x[:, :, dilation:], x[:, :, :-dilation])
    return torch.maximum(x[..., dilation:], x[..., :-dilation])
