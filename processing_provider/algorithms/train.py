"""floewise:train"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class Train(Algorithm):
    ID = "train"
    GROUP = Group.CHARTS

    def displayName(self) -> str:
        return tr("Train a model on bags")

    def help(self) -> list[str]:
        return [
            tr(
                "Learns to classify pixels from bags: chart polygons, each with its share of ice. "
                "Choose the bags of as many scenes as you have; they must share their bands and "
                "classes."
            ),
            tr(
                "Labelled points or polygons train alongside the bags. With a model to start from, "
                "training adapts that model to these scenes in about half the time."
            ),
            tr(
                "The report shows how learning went, and the polygons that the imagery contradicts."
            ),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        return [
            *parameters.bags_and_rasters(),
            *parameters.training_options(),
            parameters.model_output(optional=False),
            parameters.report(),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.workflows.training import train
        from ..options import training_options

        options = training_options(run, run.outputs.file(keys.MODEL))
        train(run.start_engine(), run.inputs.bags(), options, run.progress)
