"""What users see each choice called."""

from __future__ import annotations

from .enums import (
    BackscatterUnit,
    Colouring,
    DeviceChoice,
    Effort,
    EngineAction,
    FeatureSet,
    Heuristic,
    LandChoice,
    Method,
    ShareUnit,
    Split,
    Target,
    Variant,
)
from .i18n import tr


def method_names() -> dict[Method, str]:
    return {
        Method.UNET: tr("Alter-CNN with a U-Net"),
        Method.PUBLISHED: tr("Alter-CNN as published"),
        Method.PROPORTION_SVM: "alter-∝SVM",
        Method.INVCAL: "InvCal",
    }


def feature_set_names() -> dict[FeatureSet, str]:
    return {
        FeatureSet.ONE_WINDOW: tr("One window (8 features for two bands)"),
        FeatureSet.MANY_WINDOWS: tr("Many windows (28 for two bands)"),
    }


def effort_names() -> dict[Effort, str]:
    return {
        Effort.QUICK: tr("Quick"),
        Effort.STANDARD: tr("Standard"),
        Effort.THOROUGH: tr("Thorough"),
    }


def heuristic_names() -> dict[Heuristic, str]:
    return {
        Heuristic.AUTOMATIC: tr("Automatic"),
        Heuristic.MIN: tr("MIN (lesser of MS and MCLU)"),
        Heuristic.MEAN: tr("MEAN (of MS and MCLU)"),
        Heuristic.MS: tr("MS (near a class boundary)"),
        Heuristic.MCLU: tr("MCLU (two classes nearly tie)"),
        Heuristic.SSC: tr("SSC (likely support vectors)"),
        Heuristic.RANDOM: tr("Random"),
    }


def variant_names() -> dict[Variant, str]:
    return {
        Variant.AS_GIVEN: tr("As given"),
        Variant.MIXED: tr("Similar classes mixed"),
        Variant.BALANCED: tr("Balanced"),
    }


def device_names() -> dict[DeviceChoice, str]:
    return {
        DeviceChoice.AUTOMATIC: tr("Automatic"),
        DeviceChoice.CPU: tr("CPU"),
        DeviceChoice.CUDA: tr("NVIDIA GPU (CUDA)"),
        DeviceChoice.MPS: tr("Apple GPU (MPS)"),
    }


def target_names() -> dict[Target, str]:
    return {
        Target.ICE_AND_WATER: tr("Ice and water"),
        Target.STAGES: tr("Ice stages"),
        Target.FIELDS: tr("The classes of the share fields"),
    }


def share_unit_names() -> dict[ShareUnit, str]:
    return {
        ShareUnit.AUTOMATIC: tr("Automatic"),
        ShareUnit.FRACTION: tr("Fraction (0 to 1)"),
        ShareUnit.TENTHS: tr("Tenths (0 to 10)"),
        ShareUnit.PERCENT: tr("Percent"),
        ShareUnit.CODES: tr("SIGRID-3 codes"),
    }


def backscatter_unit_names() -> dict[BackscatterUnit, str]:
    return {
        BackscatterUnit.AUTOMATIC: tr("Automatic"),
        BackscatterUnit.AS_STORED: tr("dB, or not backscatter"),
        BackscatterUnit.POWER: tr("Linear power"),
        BackscatterUnit.AMPLITUDE: tr("Amplitude"),
    }


def split_names() -> dict[Split, str]:
    return {Split.BAGS: tr("Bags"), Split.SCENES: tr("Scenes")}


def colouring_names() -> dict[Colouring, str]:
    return {Colouring.CONCENTRATION: tr("Concentration"), Colouring.STAGE: tr("Thickest stage")}


def land_choice_names() -> dict[LandChoice, str]:
    return {
        LandChoice.AUTOMATIC: tr("When the work is at sea"),
        LandChoice.ALWAYS: tr("Always"),
        LandChoice.NEVER: tr("Never"),
        LandChoice.FORGET: tr("When the work is at sea, and forget my own coastline"),
    }


def engine_action_names() -> dict[EngineAction, str]:
    return {
        EngineAction.SET_UP_IF_NEEDED: tr("Set up unless it works already"),
        EngineAction.REPAIR: tr("Repair (install afresh)"),
        EngineAction.REMOVE: tr("Remove"),
    }


def indicator_names() -> dict[str, str]:
    """By the field of `protocol.Indicators`."""
    return {
        "mean": tr("Average"),
        "deviation": tr("Deviation"),
        "skewness": tr("Skewness"),
        "kurtosis": tr("Kurtosis"),
        "first_quartile": tr("First quartile"),
    }


def two_class_note() -> str:
    return tr("With two classes, all four heuristics rank pixels alike.")
