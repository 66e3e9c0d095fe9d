"""What users see enumerations called, in the enumerations' order."""

from __future__ import annotations

from .text import tr


def method_names() -> list[str]:
    return [tr("Alter-CNN with a U-Net"), tr("Alter-CNN as published"), "alter-∝SVM", "InvCal"]


def feature_set_names() -> list[str]:
    return [tr("One window (8 features for two bands)"), tr("Many windows (28 for two bands)")]


def heuristic_names() -> list[str]:
    return [tr("Automatic"), "MIN", "MEAN", "MS", "MCLU", "SSC", tr("Random")]


def variant_names() -> list[str]:
    return [tr("As given"), tr("Similar classes mixed"), tr("Balanced")]


def indicator_names() -> list[str]:
    return [tr("Average"), tr("Deviation"), tr("Skewness"), tr("Kurtosis"), tr("First quartile")]


def two_class_note() -> str:
    return tr("With two classes, all four heuristics rank pixels alike.")
