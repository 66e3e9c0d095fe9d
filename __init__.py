"""Floewise: per-pixel ice maps from SAR scenes and ice charts. QGIS starts here."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .plugin.gui.shell import Floewise


def __getattr__(name: str) -> object:
    """`AlterCNN` brings PyTorch with it, so it loads only when it is asked for."""
    if name != "AlterCNN":
        raise AttributeError(name)
    from .plugin.engine.estimator import AlterCNN

    return AlterCNN


def classFactory(iface: QgisInterface | None) -> Floewise:
    from .plugin.gui.shell import Floewise
    from .processing_provider.provider import Provider

    return Floewise(iface, Provider)
