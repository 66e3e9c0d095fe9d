"""Training data in shards, so that an archive can be larger than memory."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from .chips import Chips, SceneInfo

WORKING_BYTES = 600 * 2**20  # of chips that training holds at once


class Shard(Protocol):
    """Some chips of one scene. They show enough of each of their bags to tell its shares."""

    def read(self) -> Chips: ...


@dataclass(frozen=True)
class StoredShard:
    path: str
    scene: SceneInfo
    scene_number: int

    @classmethod
    def write(cls, chips: Chips, path: Path) -> StoredShard:
        np.savez(path, pixels=chips.pixels, bag=chips.bag, label=chips.label)
        return cls(str(path), chips.scene, chips.scene_number)

    def read(self) -> Chips:
        with np.load(self.path, allow_pickle=False) as file:
            return Chips(file["pixels"], file["bag"], file["label"], self.scene, self.scene_number)


def chip_bytes(side: int, bands: int, classes: int) -> int:
    """Count a chip's pixels, bags and labels, and the logits that training adds."""
    return side**2 * (4 * bands + 5 + 2 * classes)
