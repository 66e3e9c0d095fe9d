"""Scattered pixels of a scene, read with enough of their surroundings to describe them.

A pixel's id is its row times the scene's width, plus its column.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.chips import ALIGNMENT, Patch
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.reporting import Reporter
from ..raster.grid import Window
from ..raster.resampling import SceneView
from ..raster.scene import Scene
from ..raster.sea_mask import Sea

POOL_PIXELS = 200_000
_CELL = 128
_CLUMP = 24
_BATCH_BYTES = 32 * 2**20
_WHOLE_SCENE_PIXELS = 1_500_000
_POOL_VALUES = 20_000_000


def patches_of(
    scene: SceneView, ids: np.ndarray, halo: int, reporter: Reporter
) -> Iterator[list[Patch]]:
    """In batches of bounded size. Pixels that have no data are left out."""
    rows, columns = np.divmod(ids, scene.grid.width)
    cells = rows // _CELL * scene.grid.width + columns // _CELL
    order = np.argsort(cells, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(cells[order])) + 1) if len(ids) else []
    batch: list[Patch] = []
    for done, group in enumerate(groups):
        left, top = int(columns[group].min()), int(rows[group].min())
        size = int(np.ptp(columns[group])) + 1, int(np.ptp(rows[group])) + 1
        window = Window(left, top, *size).aligned()
        pixels = scene.read(window.grown(halo))
        down, across = rows[group] - window.top, columns[group] - window.left
        valid = np.isfinite(pixels[0, down + halo, across + halo])
        if valid.any():
            rows_in, columns_in, own = (a[valid].tolist() for a in (down, across, ids[group]))
            batch.append(Patch(pixels, rows_in, columns_in, own, window.top, window.left))
        if sum(patch.pixels.nbytes for patch in batch) > _BATCH_BYTES or len(batch) == 64:
            yield batch
            batch = []
        reporter.progress(done / len(groups))
    if batch:
        yield batch


def draw_pool(scene: Scene, sea: Sea, seed: int, reporter: Reporter) -> np.ndarray:
    """Ids of pixels to choose among: scattered over a small scene, in clumps over a large one."""
    grid, rng = scene.grid, np.random.default_rng(seed)
    wanted = min(POOL_PIXELS, _POOL_VALUES // scene.bands)
    is_small = grid.width * grid.height <= _WHOLE_SCENE_PIXELS
    windows, found, count = list(grid.windows(_CELL, _CELL)), [], 0
    for index in rng.permutation(len(windows)):
        reporter.check_canceled()
        window = windows[index]
        if not is_small:
            left, top = rng.integers(0, _CELL - _CLUMP + 1, 2) // ALIGNMENT * ALIGNMENT
            window = grid.clipped(
                Window(window.left + int(left), window.top + int(top), _CLUMP, _CLUMP)
            )
        usable = ~sea.excluded(window)
        if usable.any():
            rows, columns = np.nonzero(usable & np.isfinite(scene.read(window)[0]))
            found.append((rows + window.top) * grid.width + columns + window.left)
            count += len(rows)
        if count >= wanted and not is_small:
            break
    if not count:
        raise UserError(
            tr(
                "{scene} has no valid pixels. Check its no-data value, and the mask.",
                scene=scene.name,
            )
        )
    return rng.permutation(np.concatenate(found))[:wanted]
