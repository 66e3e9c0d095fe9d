"""Mapping blocks of a scene with a model, tile by tile."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.chips import ALIGNMENT
from ...core.classes import NO_DATA
from ...core.errors import UserError
from ...core.i18n import tr
from ..device import Device
from ..imagery import gaps
from ..imagery.radiometry import BandConversion, Radiometry
from ..models.model import Model
from ..models.svm_classifier import LabelMachine
from ..models.svm_features import with_places

_GPU_TILE = 2048
_SMALLEST_TILE = 64
_EXCLUDED = -1e4


def halo_of(network_halo: int) -> int:
    """The context that a block needs: the network's own, and more to fill gaps from."""
    return -(-(network_halo + gaps.REACH) // ALIGNMENT) * ALIGNMENT


def prepared(
    stored: Tensor, radiometry: Radiometry, conversion: BandConversion, network_halo: int
) -> Tensor:
    """A block (bands, h, w) as a batch of one for a network: standardised, gapless and aligned."""
    x = radiometry.standardise(conversion(stored[None]))
    short = [-side % ALIGNMENT for side in x.shape[2:]]
    if any(short):
        x = functional.pad(x, (0, short[1], 0, short[0]), value=np.nan)
    spare = halo_of(network_halo) - network_halo
    return gaps.fill_gaps(x)[..., spare:-spare, spare:-spare]


class Classifier:
    """Blocks come with `halo` pixels of context on each side, NaN beyond the scene's edge.

    Blocks that start at multiples of ALIGNMENT give the same result however the scene is cut.
    """

    def __init__(self, model: Model, conversion: BandConversion, device: Device) -> None:
        self.halo = halo_of(model.network.halo)
        self.tile = model.network.cpu_tile if device.is_cpu else _GPU_TILE
        self.model, self.conversion, self.device = model, conversion, device
        self._dense = model.network.to(device.where).dense(device.mapping_dtype)
        self._values = torch.tensor(model.values, dtype=torch.uint8, device=device.where)
        self._unlearnt = [k for k, learnt in enumerate(model.learnt) if not learnt]
        # A core to each tile: threads that share one stall whenever QGIS takes a core to read.
        workers = torch.get_num_threads() if device.is_cpu else 1
        self._pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,))

    @torch.no_grad()
    def logits(self, ready: Tensor) -> Tensor:
        """From standardised, gapless pixels with the network's own halo to (n, classes, h, w)."""
        ready = ready.contiguous(memory_format=torch.channels_last)
        logits = self._dense(ready)
        if not logits.sum().isfinite():  # 16 bits overflowed, and NaN would be mapped as class 0.
            logits = self.model.network.dense(torch.float32)(ready)
            if not logits.isfinite().all():
                raise UserError(tr("The model gives no answer for some pixels. Train it again."))
        for k in self._unlearnt:
            logits[:, k] = _EXCLUDED
        return logits

    def _tile_logits(self, stored: Tensor, top: int, left: int) -> Tensor:
        height, width = (side - 2 * self.halo for side in stored.shape[1:])
        ready = prepared(stored, self.model.radiometry, self.conversion, self.model.network.halo)
        network = self.model.network
        if isinstance(network, LabelMachine) and network.features.is_placed:
            ready = with_places(ready, top, left, network.halo)
        return self.logits(ready)[0, :, :height, :width]

    def classify(
        self,
        pixels: np.ndarray,
        *,
        probability: bool = False,
        offsets: Tensor | None = None,
        origin: tuple[int, int] = (0, 0),
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Class values (h, w) and, if asked, probabilities (classes, h, w) for one block.

        `offsets` (classes, h, w) are added to the logits. `origin` is its first row and column.
        """
        while True:
            try:
                return self._classify_tiles(torch.from_numpy(pixels), probability, offsets, origin)
            except torch.cuda.OutOfMemoryError:
                if self.tile <= _SMALLEST_TILE:
                    raise
                self.tile //= 2
                torch.cuda.empty_cache()

    def _classify_tiles(
        self, pixels: Tensor, probability: bool, offsets: Tensor | None, origin: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray | None]:
        halo, tile = self.halo, self.tile
        height, width = (side - 2 * halo for side in pixels.shape[1:])
        classes = torch.full((height, width), NO_DATA, dtype=torch.uint8)
        probabilities = torch.full((len(self._values) * probability, height, width), torch.nan)

        def classify_tile(corner: tuple[int, int]) -> None:
            top, left = corner
            rows, columns = slice(top, top + tile), slice(left, left + tile)
            context = pixels[:, top : rows.stop + 2 * halo, left : columns.stop + 2 * halo]
            context = context.to(self.device.where)
            missing = context[0, halo:-halo, halo:-halo].isnan()
            if missing.all():
                return
            logits = self._tile_logits(context, origin[0] + top, origin[1] + left)
            if offsets is not None:
                logits = logits + offsets[:, rows, columns].to(logits.device)
            classes[rows, columns] = self._likeliest(logits).masked_fill_(missing, NO_DATA)
            if probability:
                probabilities[:, rows, columns] = logits.softmax(0).masked_fill_(missing, torch.nan)

        list(self._pool.map(classify_tile, product(range(0, height, tile), range(0, width, tile))))
        return classes.numpy(), probabilities.numpy() if probability else None

    def _likeliest(self, logits: Tensor) -> Tensor:
        """As argmax over the first axis, which PyTorch does many times slower on a CPU."""
        best, value = logits[0], self._values[0]
        for k in range(1, len(logits)):
            value = torch.where(logits[k] > best, self._values[k], value)
            best = torch.maximum(best, logits[k])
        return value
