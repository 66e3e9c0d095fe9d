"""The classes of a map, and the methods that learn them."""

from __future__ import annotations

from enum import IntEnum

NO_DATA = 255
MAX_CLASSES = 64
MAX_BANDS = 512

ICE_AND_WATER = ("water", "ice")
STAGES = (
    "water",
    "new ice",
    "young ice",
    "thin first-year ice",
    "thick first-year ice",
    "old ice",
)


class Method(IntEnum):
    UNET = 0
    PUBLISHED = 1


class Effort(IntEnum):
    QUICK = 0
    STANDARD = 1
    THOROUGH = 2


class DeviceChoice(IntEnum):
    AUTOMATIC = 0
    CPU = 1
    CUDA = 2
    MPS = 3
