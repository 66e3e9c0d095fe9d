"""This computer's platform and graphics card, and the build of PyTorch that suits them."""

from __future__ import annotations

import functools
import os
import platform
import re
import subprocess  # nosec B404
from dataclasses import dataclass
from enum import Enum

from ..core.errors import UserError
from ..core.i18n import tr
from ..core.packages import ENGINE_PACKAGES, INTEL_MAC_PACKAGES
from .child import NO_CONSOLE

CPU = "cpu"
# Each build for CUDA, newest first: its least and greatest compute capability, and least driver.
_CUDA_BUILDS = {"cu130": (7.5, 99, 580), "cu126": (5.0, 9.9, 528), "cu128": (10, 99, 570)}


class Platform(Enum):
    """The values are uv's names."""

    WINDOWS = "windows-x86_64-none"
    APPLE_SILICON = "macos-aarch64-none"
    INTEL_MAC = "macos-x86_64-none"
    LINUX = "linux-x86_64-gnu"
    LINUX_ARM = "linux-aarch64-gnu"

    @classmethod
    def here(cls) -> Platform:
        system, processor = platform.system(), platform.machine()
        if system == "Windows":  # On ARM it runs x86-64 programs too.
            return cls.WINDOWS
        if system == "Darwin":  # Rosetta hides the processor from QGIS, but the kernel names it.
            return cls.APPLE_SILICON if "ARM64" in platform.version() else cls.INTEL_MAC
        if system == "Linux" and processor in ("x86_64", "aarch64"):
            return cls(f"linux-{processor}-gnu")
        raise UserError(
            tr(
                "PyTorch offers no build for {system}. Name a Python that has the packages.",
                system=f"{system} ({processor})",
            )
        )

    @property
    def is_mac(self) -> bool:
        return self in (Platform.APPLE_SILICON, Platform.INTEL_MAC)

    @property
    def requirements(self) -> list[str]:
        return [*(INTEL_MAC_PACKAGES if self == Platform.INTEL_MAC else ENGINE_PACKAGES).values()]


@dataclass(frozen=True)
class Card:
    """An NVIDIA graphics card."""

    name: str
    capability: float
    driver: int

    @property
    def build(self) -> str:
        drivers = self._least_drivers()
        return next((build for build, least in drivers.items() if self.driver >= least), CPU)

    def why_unused(self) -> str:
        drivers = self._least_drivers()
        if not drivers:
            return tr("The {card} is too old for PyTorch.", card=self.name)
        return tr(
            "To use the {card}, update its driver from {own} to {least} or later, and repair "
            "the engine.",
            card=self.name,
            own=self.driver,
            least=min(drivers.values()),
        )

    def _least_drivers(self) -> dict[str, int]:
        return {
            build: driver
            for build, (oldest, newest, driver) in _CUDA_BUILDS.items()
            if oldest <= self.capability <= newest
        }


@functools.cache
def nvidia_card() -> Card | None:
    """Find the most capable card. Drivers too old to tell its capability are too old to use."""
    # QGIS on Windows leaves little on the path, but programs are sought in System32 regardless.
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    try:
        printed = subprocess.run(  # nosec B603
            query,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
            creationflags=NO_CONSOLE,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    rows = re.findall(r"(?m)^(.+), (\d+\.\d+), (\d+)", os.fsdecode(printed))
    cards = [Card(name, float(capability), int(driver)) for name, capability, driver in rows]
    return max(cards, key=lambda card: card.capability, default=None)
