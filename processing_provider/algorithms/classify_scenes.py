"""floewise:classifyscenes"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingOutputMultipleLayers,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
)

from ...plugin.core.enums import DeviceChoice
from ...plugin.core.errors import UserError
from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class ClassifyScenes(Algorithm):
    ID = "classifyscenes"
    GROUP = Group.CHARTS

    def displayName(self) -> str:
        return tr("Classify several scenes with a model")

    def help(self) -> list[str]:
        return [
            tr(
                "Maps each scene with one model, into a folder. Each map is named after its scene. "
                "In the modeler, its maps can go straight on to Update a chart from maps."
            )
        ]

    def parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterMultipleLayers(keys.RASTERS, tr("Scenes"), parameters.RASTERS),
            parameters.model_input(keys.MODEL, tr("Model"), optional=False),
            *parameters.land_options(),
            parameters.unit(),
            parameters.unfamiliar(),
            parameters.device(),
            QgsProcessingParameterFolderDestination(keys.OUTPUT, tr("Folder of maps")),
        ]

    def initAlgorithm(self, _: dict[str, Any] | None = None) -> None:
        super().initAlgorithm()
        self.addOutput(QgsProcessingOutputMultipleLayers(keys.MAPS, tr("Maps")))

    def work(self, run: Run) -> None:
        from ...plugin.geo.vector.styles import style_classes
        from ...plugin.workflows.mapping import MappingOptions, classify
        from ...plugin.workflows.models import is_for_sea, open_model

        folder, scenes = run.outputs.folder(keys.OUTPUT), run.inputs.scenes()
        if not scenes:
            raise UserError(tr("Choose at least one scene."))
        stems = [Path(scene.name).stem for scene in scenes]
        names = [s if stems.count(s) == 1 else f"{s}_{n}" for n, s in enumerate(stems, 1)]
        finals = [str(folder / f"{name}_map.tif") for name in names]
        paths = [run.outputs.raster_at(final, style_classes) for final in finals]
        engine, progress = run.start_engine(), run.progress
        model_path, trusted = run.values.path(keys.MODEL), run.values.boolean(keys.UNFAMILIAR)
        model = open_model(engine, model_path, progress)
        device = run.values.choice(keys.DEVICE, DeviceChoice)
        for number, (scene, path, final) in enumerate(zip(scenes, paths, finals)):
            progress.info(scene.title)
            progress.part(100 * number / len(scenes), 100 * (number + 1) / len(scenes))
            sea = run.inputs.land(scene.grid).sea(is_for_sea(model), progress)
            options = MappingOptions(
                path, device=device, trusted=trusted, final_map=final, final_model=model_path
            )
            classify(engine, model, scene, sea, None, options, progress)
            scene.release()
        run.outputs.results[keys.MAPS] = finals
