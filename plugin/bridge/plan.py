"""What setting up the engine will download, and from where."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..core.i18n import tr
from .machine import CPU, Card, Platform, nvidia_card
from .network import host_of
from .settings import own_index, python_mirror

PYPI = "https://pypi.org/simple"
TORCH_INDEXES = "https://download.pytorch.org/whl"
_PYPI_FILES = "https://files.pythonhosted.org"
_PYTHON_BUILDS = "https://releases.astral.sh"


@dataclass(frozen=True)
class Build:
    """One build of PyTorch."""

    has_cuda: bool
    index: str | None = None  # It is None for whichever build the general index has.

    @property
    def installed_bytes(self) -> float:
        return 6e9 if self.has_cuda else 1.2e9


@dataclass(frozen=True)
class Plan:
    platform: Platform
    card: Card | None  # It is None if the user wants the small build.
    own_index: str = ""  # If there is one, it is the only source of packages.
    python_mirror: str = ""

    @classmethod
    def for_this_machine(cls, *, small: bool = False) -> Plan:
        return cls(Platform.here(), None if small else nvidia_card(), own_index(), python_mirror())

    @property
    def index(self) -> str:
        return self.own_index or PYPI

    @property
    def builds(self) -> list[Build]:
        """List the builds to try, best first. PyPI's own has CUDA on Linux, and nowhere else."""
        general = Build(has_cuda=self.platform in (Platform.LINUX, Platform.LINUX_ARM))
        if self.own_index or self.platform.is_mac:
            return [general]
        cuda = [self.card.build] if self.card and self.card.build != CPU else []
        names = cuda + [CPU] * general.has_cuda
        return [*(Build(name != CPU, f"{TORCH_INDEXES}/{name}") for name in names), general]

    @property
    def addresses(self) -> list[str]:
        """List every place that is downloaded from."""
        packages = [self.own_index] if self.own_index else [PYPI, _PYPI_FILES]
        torch = [build.index for build in self.builds if build.index]
        return [*packages, *torch, self.python_mirror or _PYTHON_BUILDS]

    def describe(self, folder: Path) -> str:
        first, last = self.builds[0], self.builds[-1]
        sentences = [
            tr(
                "Floewise will download Python, PyTorch, scikit-learn, scikit-image and "
                "safetensors, {size}, from {hosts}, and install them in {folder}. QGIS's own "
                "Python is not changed.",
                size=tr("up to 4 GB") if first.has_cuda else tr("about 300 MB"),
                hosts=", ".join(dict.fromkeys(map(host_of, self.addresses))),
                folder=folder,
            )
        ]
        if self.card and self.card.build == CPU:
            sentences.append(self.card.why_unused())
        elif self.card and first.index:
            sentences.append(tr("PyTorch will be the build for the {card}.", card=self.card.name))
        if last.has_cuda and not first.has_cuda:
            sentences.append(tr("If PyTorch's small build is out of reach, it is up to 4 GB."))
        return " ".join(sentences)
