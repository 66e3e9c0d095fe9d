"""floewise:bagsfromfolder"""

from __future__ import annotations

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterFeatureSink, QgsProcessingParameterFile

from ...plugin.core.enums import Target
from ...plugin.core.errors import UserError
from ...plugin.core.i18n import tr
from ...plugin.core.names import target_names
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class BagsFromFolder(Algorithm):
    ID = "bagsfromfolder"
    GROUP = Group.CHARTS

    def displayName(self) -> str:
        return tr("Extract bags from folders")

    def help(self) -> list[str]:
        return [
            tr(
                "Pairs each scene or product in a folder with the chart that covers it nearest in "
                "time, prepares what needs it, and writes all their bags as one layer. AI4Arctic "
                "files bring their own charts."
            ),
            tr(
                "A bad file is skipped, and the log says why. Prepared scenes are kept in a folder "
                "beside the bags, and a second run carries on from there."
            ),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        folder = QgsProcessingParameterFile.Behavior.Folder
        targets = {key: name for key, name in target_names().items() if key != Target.FIELDS}
        return [
            QgsProcessingParameterFile(keys.SCENES, tr("Folder of scenes"), folder),
            QgsProcessingParameterFile(
                keys.CHARTS, tr("Folder of charts, if another"), folder, optional=True
            ),
            parameters.choice(keys.TARGET, tr("What to map"), targets),
            parameters.number(
                keys.HOURS, tr("Most hours between a scene and its chart"), 24.0, 0, 1e4
            ),
            *parameters.preparation_options(),
            QgsProcessingParameterFeatureSink(keys.OUTPUT, tr("Bags"), parameters.POLYGONS),
            parameters.report(),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.geo.charts.chart import ChartOptions
        from ...plugin.geo.vector.styles import style_bags
        from ...plugin.report.page import Page
        from ...plugin.workflows.archive import WORK_SUFFIX, Archive
        from ...plugin.workflows.preparing import Preparation

        output, report, values = (
            run.outputs.layer(keys.OUTPUT),
            run.outputs.file(keys.REPORT),
            run.values,
        )
        scenes = Path(values.path(keys.SCENES))
        charts = Path(values.path(keys.CHARTS) or scenes)
        for folder in (scenes, charts):
            if not folder.is_dir():
                raise UserError(tr("{path} is not a folder.", path=folder))
        beside = Path(output) if output else scenes / "floewise"
        archive = Archive(
            beside.with_name(beside.stem + WORK_SUFFIX),
            ChartOptions(values.choice(keys.TARGET, Target)),
            Preparation(values.integer(keys.PIXEL_SIZE), values.boolean(keys.INCIDENCE)),
            timedelta(hours=values.number(keys.HOURS)),
            run.inputs.transforms,
            run.progress,
        )
        run.progress.step(tr("Pairing scenes with charts"), 0.97)
        archive.read(scenes, charts)
        run.staging.protect(map(str, archive.chart_files))
        run.outputs.write_layer(keys.OUTPUT, archive.table(output or ""), style_bags)
        if report:
            page = Page(tr("Scenes and their charts"))
            page.table(
                (
                    tr("File"),
                    tr("Ice chart"),
                    tr("Hours apart"),
                    tr("Bags"),
                    tr("Why it was skipped"),
                ),
                [
                    (
                        o.file,
                        o.chart,
                        "" if o.hours is None else f"{o.hours:.1f}",
                        o.bags or "",
                        o.reason,
                    )
                    for o in archive.outcomes
                ],
            )
            page.save(report)
