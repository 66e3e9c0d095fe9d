"""What the SVMs see of a pixel."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .patch_network import PatchNetwork
from .unet import UNet

_COMPONENTS, _SHAPED_COMPONENTS = 20, 4
_SMOOTHINGS = (1, 2, 4, 8)
_SQUARES = (3, 5, 9, 17)
_SPATIAL_HALO = 24  # three times the widest smoothing


class Features(nn.Module):
    """The bands, or their main components with smoothings, openings and closings of those.

    A chart-trained `network` adds what it has learnt; its logits are then the last features.
    """

    projection: Tensor  # (components, bands); empty for the bands alone

    def __init__(self, projection: Tensor, network: UNet | PatchNetwork | None) -> None:
        super().__init__()
        self.register_buffer("projection", projection)
        self.network = network
        self.halo = max(_SPATIAL_HALO if len(projection) else 0, network.halo if network else 0)

    @classmethod
    def fitted(
        cls, blocks: Tensor, *, spatial: bool, network: UNet | PatchNetwork | None
    ) -> Features:
        """To small blocks (n, bands, h, w) of standardised pixels.

        Components are ranked by signal to noise (minimum noise fraction), with noise taken from
        the steps between neighbours. On hyperspectral scenes that far outdoes ranking by variance.
        """

        def covariance(values: Tensor) -> Tensor:
            return torch.atleast_2d(values.transpose(0, 1).flatten(1).double().cov())

        noise = covariance(blocks.diff(dim=3))
        noise += (0.01 * noise.diagonal().mean() + 1e-9) * torch.eye(len(noise))
        whiten = torch.linalg.cholesky(noise).inverse()
        axes = (
            torch.linalg.eigh(whiten @ covariance(blocks) @ whiten.T).eigenvectors.flip(1).T
            @ whiten
        )
        return cls(axes[: _COMPONENTS if spatial else 0].float().contiguous(), network)

    @torch.no_grad()
    def forward(self, ready: Tensor) -> Tensor:
        """(bands, h + 2 halo, w + 2 halo) to (features, h, w). 8 must divide h and w."""

        def within(halo: int) -> Tensor:
            return functional.pad(ready, [halo - self.halo] * 4)

        if len(self.projection):
            parts = [_spatial(torch.tensordot(self.projection, within(_SPATIAL_HALO), 1).numpy())]
        else:
            parts = [within(0)]
        if self.network:
            parts.append(self._learnt(within(self.network.halo)[None])[0])
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    @cached_property
    def _learnt(self) -> Callable[[Tensor], Tensor]:
        if isinstance(self.network, UNet):
            return self.network.dense(torch.float32, with_features=True)
        if self.network is None:
            raise RuntimeError("there is no network")
        return self.network.dense(torch.float32)


def _spatial(components: np.ndarray) -> Tensor:
    from skimage.filters import gaussian  # slow to load, and the networks do without

    def trimmed(bands: np.ndarray, by: int) -> np.ndarray:
        return bands[:, by : -by or None, by : -by or None]

    layers = [*trimmed(components, _SPATIAL_HALO)]
    for sigma in _SMOOTHINGS:
        needed = trimmed(components, _SPATIAL_HALO - 3 * sigma)
        layers += [*trimmed(gaussian(needed, (0, sigma, sigma), truncate=3), 3 * sigma)]
    for side in _SQUARES:
        for band in trimmed(components[:_SHAPED_COMPONENTS], _SPATIAL_HALO - side + 1):
            for first, second in ((np.minimum, np.maximum), (np.maximum, np.minimum)):
                layers.append(over_squares(second, over_squares(first, band, side), side))
    return torch.from_numpy(np.stack(layers))


def over_squares(extreme: np.ufunc, band: np.ndarray, side: int) -> np.ndarray:
    """The erosion or dilation, wherever the square fits. Each pass doubles the run that it covers,
    which is many times faster than scikit-image's own.
    """
    covered = 1
    while covered < side:
        shift = min(covered, side - covered)
        band = extreme(band[shift:], band[:-shift])
        band = extreme(band[:, shift:], band[:, :-shift])
        covered += shift
    return band
