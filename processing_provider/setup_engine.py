"""floewise:setupengine"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputString

from ..plugin.core.text import UserError, tr
from . import parameters
from .algorithm import Algorithm

if TYPE_CHECKING:
    from .run import Run

_IF_NEEDED, _REINSTALL, _REMOVE = range(3)


class SetUpEngine(Algorithm):
    def displayName(self) -> str:
        return tr("Set up the engine")

    def help(self) -> list[str]:
        return [
            tr(
                "Learning runs in a separate program, the engine. This downloads it (PyTorch, "
                "scikit-learn, scikit-image and safetensors) into the folder floewise of your QGIS "
                "profile, checks that it runs, and says which device it uses."
            ),
            tr("It takes about 300 MB of downloads, or up to 4 GB with an NVIDIA GPU."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        actions = [
            tr("Set up unless it works already"),
            tr("Repair (install afresh)"),
            tr("Remove"),
        ]
        return [parameters.choice("ACTION", tr("Action"), actions)]

    def initAlgorithm(self, _: dict[str, Any] | None = None) -> None:
        super().initAlgorithm()
        self.addOutput(QgsProcessingOutputString("STATUS", tr("Status")))

    def work(self, run: Run) -> None:
        from ..plugin.bridge import private_engine, settings

        action, progress, status = run.value("Enum", "ACTION"), run.progress, ""
        if action == _REMOVE:
            private_engine.remove()
            status = tr("The private environment is removed.")
        elif action == _IF_NEEDED:
            try:
                status = private_engine.status(progress)
            except UserError:
                if settings.named_python():  # installing would not change which Python is used
                    raise
        if not status:
            progress.step(tr("Installing the engine"), 1)
            private_engine.install(progress)
            status = private_engine.status(progress)
        progress.info(status)
        run.results["STATUS"] = status
