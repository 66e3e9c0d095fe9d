"""A whole scene, a block at a time."""

from __future__ import annotations

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .grid import Window
from .resampling import SceneView

_BLOCK_BYTES = 48 * 2**20


def blocks_of(
    view: SceneView, halo: int = 0, layers: int = 0
) -> Generator[tuple[Window, Window, np.ndarray], None, None]:
    """A window of the scene's own grid, the view's that covers it, and that one's pixels and halo.

    It reads one block ahead. Blocks are sized for `layers` more float bands than the scene has.
    """
    pixels = _BLOCK_BYTES // (4 * (view.bands + layers))
    height = 512 if pixels >= 512 * 512 else 256
    width = max(pixels // height**2, 1) * height
    if not view.is_native:  # Squares waste the least on their halos.
        side = pixels**0.5
        width, height = (max(int(side * min(step, 1)) // 256, 1) * 256 for step in view.steps)
    natives = list(view.scene.grid.windows(width, height))
    windows = [view.grid.clipped(view.around(native)).aligned() for native in natives]
    with ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(view.read, windows[0].grown(halo))
        for native, window, following in zip(natives, windows, [*windows[1:], None]):
            block = ahead.result()
            if following:
                ahead = reader.submit(view.read, following.grown(halo))
            yield native, window, block
