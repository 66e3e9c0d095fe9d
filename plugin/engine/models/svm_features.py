"""What the SVMs see of a pixel."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .denoising import ITERATIONS, total_variation
from .patch_network import PatchNetwork
from .unet import UNet

_COMPONENTS, _SHAPED_COMPONENTS = 20, 4
_SMOOTHINGS = (1, 2, 4, 8)
_SQUARES = (3, 5, 9, 17)
_DENOISING = 1.4  # It is twice the deviation of the noise, as the components are scaled.
_ROUGHNESS_WEIGHT, _PLACE_WEIGHT = 0.2, 0.5
_SPATIAL_HALO = 24  # three times the widest smoothing


class Features(nn.Module):
    """The bands, or their main components with smoothings, openings and closings of those.

    Radar has its components denoised instead, with their roughness. A chart-trained `network` adds
    what it has learnt, ending with its logits. If it `is_placed`, the row and column come last.
    """

    projection: Tensor  # (components, bands); empty for the bands alone
    denoising: Tensor | None  # the weight of the total variation

    def __init__(
        self,
        projection: Tensor,
        network: UNet | PatchNetwork | None,
        denoising: Tensor | None = None,
        *,
        is_placed: bool = False,
    ) -> None:
        super().__init__()
        self.register_buffer("projection", projection)
        self.register_buffer("denoising", denoising)
        self.network, self.is_placed, self.is_denoised = network, is_placed, denoising is not None
        self.halo = max(_SPATIAL_HALO if len(projection) else 0, network.halo if network else 0)
        # So many of the first features see one pixel each, where wider ones could be left out.
        self.bands_alone = 0 if self.is_denoised or network else len(projection)

    @classmethod
    def fitted(
        cls,
        blocks: Tensor,
        *,
        spatial: bool,
        network: UNet | PatchNetwork | None,
        radar: bool = False,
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
        projection = axes[: _COMPONENTS if spatial else 0].float().contiguous()
        denoising = torch.tensor(_DENOISING) if radar and spatial else None
        return cls(projection, network, denoising, is_placed=denoising is not None)

    def unplaced(self) -> Features:
        return Features(self.projection, self.network, self.denoising)

    def weights(self, count: int) -> Tensor:
        """Say how much each of its `count` features weighs in the kernel."""
        weights = torch.ones(count)
        if self.is_denoised:
            weights[len(self.projection)], weights[-2:] = _ROUGHNESS_WEIGHT, _PLACE_WEIGHT
        return weights / weights.square().mean().sqrt()

    def smooth(self, features: Tensor) -> Tensor:
        """Pick out the main components, with little noise. There are none for the bands alone."""
        components = len(self.projection)
        return features[0 if self.is_denoised else components :][: min(components, 3)]

    @torch.no_grad()
    def forward(self, ready: Tensor) -> Tensor:
        """(bands, h + 2 halo, w + 2 halo) to (features, h, w). 8 must divide h and w."""
        bands = ready[:-2] if self.is_placed else ready

        def within(halo: int, layers: Tensor = bands) -> Tensor:
            return functional.pad(layers, [halo - self.halo] * 4)

        parts = [within(0)]
        if len(self.projection):
            components = torch.tensordot(self.projection, within(_SPATIAL_HALO), 1)
            weight = self.denoising
            parts = [_spatial(components.numpy()) if weight is None else _radar(components, weight)]
        if self.network:
            parts.append(self._learnt(within(self.network.halo)[None])[0])
        if self.is_placed:
            parts.append(within(0, ready[-2:]))
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    @cached_property
    def _learnt(self) -> Callable[[Tensor], Tensor]:
        if isinstance(self.network, UNet):
            return self.network.dense(torch.float32, with_features=True)
        if self.network is None:
            raise RuntimeError("there is no network")
        return self.network.dense(torch.float32)


def with_places(ready: Tensor, top: int, left: int, halo: int, step: int = 1) -> Tensor:
    """Add each pixel's row and column as bands to a batch of one, whose halo `top` is within."""
    rows, columns = (step * (torch.arange(side) - halo) for side in ready.shape[2:])
    places = torch.stack(torch.meshgrid(top + rows, left + columns, indexing="ij"))
    return torch.cat([ready, places[None].to(ready)], 1)


def _radar(components: Tensor, weight: Tensor) -> Tensor:
    reach = _SPATIAL_HALO - ITERATIONS - 1
    smooth = total_variation(components, float(weight))
    residue = functional.pad(
        (components - smooth).square().mean(0, True), [reach - _SPATIAL_HALO] * 4
    )
    for window in ((2 * reach + 1, 1), (1, 2 * reach + 1)):
        residue = functional.avg_pool2d(residue, window, 1)
    return torch.cat([functional.pad(smooth, [-_SPATIAL_HALO] * 4), (residue + 1e-3).log()])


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
