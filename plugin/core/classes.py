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
    PROPORTION_SVM = 2
    INVCAL = 3
    LABELS = 100  # SVMs on labels alone; no choice of `train`


NETWORK_METHODS = (Method.UNET, Method.PUBLISHED)


class FeatureSet(IntEnum):
    ONE_WINDOW = 0
    MANY_WINDOWS = 1


class Effort(IntEnum):
    QUICK = 0
    STANDARD = 1
    THOROUGH = 2


class Heuristic(IntEnum):
    AUTOMATIC = 0
    MIN = 1
    MEAN = 2
    MS = 3
    MCLU = 4
    SSC = 5
    RANDOM = 6


RANKINGS = (Heuristic.MS, Heuristic.MCLU, Heuristic.MEAN, Heuristic.MIN)


class Variant(IntEnum):
    AS_GIVEN = 0
    MIXED = 1
    BALANCED = 2


class DeviceChoice(IntEnum):
    AUTOMATIC = 0
    CPU = 1
    CUDA = 2
    MPS = 3
