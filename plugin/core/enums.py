"""The choices that users make. Their numbers are public: scripts and models hold them."""

from __future__ import annotations

from enum import IntEnum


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


class Target(IntEnum):
    """The classes that a chart is decoded into."""

    ICE_AND_WATER = 0
    STAGES = 1
    FIELDS = 2


class ShareUnit(IntEnum):
    AUTOMATIC = 0
    FRACTION = 1
    TENTHS = 2
    PERCENT = 3
    CODES = 4  # of SIGRID-3


class BackscatterUnit(IntEnum):
    AUTOMATIC = 0
    AS_STORED = 1
    POWER = 2
    AMPLITUDE = 3


class Split(IntEnum):
    """What a fold of a cross-validation holds out."""

    BAGS = 0
    SCENES = 1


class EngineAction(IntEnum):
    SET_UP_IF_NEEDED = 0
    REPAIR = 1
    REMOVE = 2


class Colouring(IntEnum):
    """What a chart's colours show."""

    CONCENTRATION = 0
    STAGE = 1


class LandChoice(IntEnum):
    """When a coastline leaves land out of a map."""

    AUTOMATIC = 0
    ALWAYS = 1
    NEVER = 2
    FORGET = 3  # It is automatic, once the user's own coastline has been forgotten.
