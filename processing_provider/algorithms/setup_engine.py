"""floewise:setupengine"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputString

from ...plugin.core.enums import EngineAction
from ...plugin.core.errors import UserError
from ...plugin.core.i18n import tr
from ...plugin.core.names import engine_action_names
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class SetUpEngine(Algorithm):
    ID = "setupengine"
    GROUP = Group.PREPARATION

    def displayName(self) -> str:
        return tr("Set up the engine")

    def help(self) -> list[str]:
        return [
            tr(
                "Learning runs in a separate program, the engine. This downloads it (Python, "
                "PyTorch, scikit-learn, scikit-image and safetensors) into a folder of its own, "
                "checks that it runs, and says which device it uses."
            ),
            tr("It takes about 300 MB of downloads, or up to 4 GB with an NVIDIA GPU."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.choice(keys.ACTION, tr("Action"), engine_action_names()),
            parameters.switch(keys.SMALL, tr("Small build, for no NVIDIA GPU"), default=False),
        ]

    def initAlgorithm(self, _: dict[str, Any] | None = None) -> None:
        super().initAlgorithm()
        self.addOutput(QgsProcessingOutputString(keys.STATUS, tr("Status")))

    def work(self, run: Run) -> None:
        from ...plugin.bridge import private_engine, settings
        from ...plugin.workflows.engine_status import engine_status, install_engine

        action, progress, status = run.values.choice(keys.ACTION, EngineAction), run.progress, ""
        if action == EngineAction.REMOVE:
            private_engine.remove()
            status = tr("The private environment is removed.")
        elif action == EngineAction.SET_UP_IF_NEEDED:
            try:
                status = engine_status(progress)
            except UserError:
                if settings.named_python():  # Installing would not change which Python is used.
                    raise
        if not status:
            progress.step(tr("Installing the engine"), 1)
            install_engine(progress, small=run.values.boolean(keys.SMALL))
            status = engine_status(progress)
        progress.info(status)
        run.outputs.results[keys.STATUS] = status
