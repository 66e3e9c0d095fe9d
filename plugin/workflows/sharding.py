"""From bags to the shards on disk that the engine trains on."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

from ..core.chips import Chips
from ..core.enums import Effort, Method
from ..core.shards import WORKING_BYTES, StoredShard

# Each is about half of the effort's rounds, so that training comes to every shard.
_WORKING_SETS = {Effort.QUICK: 4, Effort.STANDARD: 8, Effort.THOROUGH: 12}


def budget_for(methods: Collection[Method], effort: Effort, scenes: int) -> int:
    """Give the most bytes of chips that are worth reading. Only the U-Net streams them."""
    return WORKING_BYTES * (min(scenes, _WORKING_SETS[effort]) if Method.UNET in methods else 1)


def stored(shards: Iterable[Chips], folder: Path) -> list[StoredShard]:
    folder.mkdir(exist_ok=True)
    return [StoredShard.write(chips, folder / f"{n}.npz") for n, chips in enumerate(shards)]
