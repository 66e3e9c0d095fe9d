"""floewise:train"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterFolderDestination

from ...plugin.core.errors import UserError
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
            tr(
                "To train on other machines instead, name a job folder. Copy it there, and run "
                "its train.py with torchrun."
            ),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        job = QgsProcessingParameterFolderDestination(
            keys.JOB, tr("Job folder, to train elsewhere"), optional=True, createByDefault=False
        )
        return [
            *parameters.bags_and_rasters(),
            *parameters.training_options(),
            parameters.model_output(by_default=True),
            parameters.report(),
            job,
        ]

    def work(self, run: Run) -> None:
        from ...plugin.workflows.training import train
        from ..options import training_options

        job = run.outputs.new_folder(keys.JOB)
        if job:
            self._export(run, job)
            return
        model = run.outputs.file(keys.MODEL)
        if not model:
            raise UserError(tr("Choose where to save {name}.", name=keys.MODEL))
        options = training_options(run, model, run.outputs.file(keys.REPORT))
        train(run.start_engine(), run.inputs.bags(), options, run.progress)

    def _export(self, run: Run, folder: Path) -> None:
        from ...plugin.core.job_folder import SCRIPT
        from ...plugin.workflows.models import open_model
        from ...plugin.workflows.training import export_job
        from ..options import training_options

        if run.outputs.is_named(keys.MODEL) or run.outputs.is_named(keys.REPORT):
            raise UserError(
                tr("A job is not trained here. Leave out its folder, or the model and report.")
            )
        options = training_options(run, None, None)
        path = options.start_model
        start = open_model(run.start_engine(), path, run.progress) if path else None
        export_job(start, run.inputs.bags(), options, folder, run.progress)
        run.progress.info(
            tr(
                "Copy {path} to where it is to train, and run this in it: {command}",
                path=run.outputs.results[keys.JOB],
                command=f"torchrun --standalone --nproc-per-node=gpu {SCRIPT}",
            )
        )
