"""floewise:correctmap"""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterRasterDestination, QgsProcessingParameterRasterLayer

from ...plugin.core.enums import DeviceChoice, Effort
from ...plugin.core.i18n import tr
from .. import keys, parameters
from ..algorithm import Algorithm, Group

if TYPE_CHECKING:
    from ..run import Run


class CorrectMap(Algorithm):
    ID = "correctmap"
    GROUP = Group.LABELS

    def displayName(self) -> str:
        return tr("Correct a map with labels")

    def help(self) -> list[str]:
        return [
            tr(
                "Trains a map's network further, on its chart and your labels together, and maps "
                "the scene again. The map knows its scene, model, chart and land."
            ),
            tr("To make the labels, choose Raster > Floewise > Correct this map."),
        ]

    def parameters(self) -> list[parameters.Parameter]:
        scene = QgsProcessingParameterRasterLayer(
            keys.SCENE, tr("Its scene, if that has moved"), optional=True
        )
        return [
            QgsProcessingParameterRasterLayer(keys.RASTER, tr("Map")),
            *parameters.labels(optional=False),
            parameters.effort(Effort.QUICK),
            parameters.advanced(scene),
            parameters.seed(),
            parameters.device(),
            QgsProcessingParameterRasterDestination(keys.OUTPUT, tr("Corrected map")),
            parameters.optional_raster(keys.PROBABILITY, tr("Probability")),
            parameters.model_output(),
        ]

    def work(self, run: Run) -> None:
        from ...plugin.core.protocol import Settings
        from ...plugin.geo.samples.origin import Origin
        from ...plugin.geo.vector.files import files_behind
        from ...plugin.geo.vector.styles import style_classes, style_share
        from ...plugin.workflows.correcting import correct
        from ...plugin.workflows.mapping import MappingOptions
        from ...plugin.workflows.training import TrainingOptions

        values, outputs = run.values, run.outputs
        path = outputs.raster(keys.OUTPUT, style_classes)
        probability = outputs.optional_raster(keys.PROBABILITY, style_share)
        origin = Origin.of(run.inputs.class_raster(keys.RASTER), run.inputs.layers)
        run.staging.protect([*files_behind(origin.scene.source), origin.model])
        run.ending.callback(origin.scene.release)
        outputs.name_after(origin.map.title)
        device, model = (
            values.choice(keys.DEVICE, DeviceChoice),
            outputs.kept_model(origin.map.title),
        )
        settings = Settings(
            effort=values.choice(keys.EFFORT, Effort), seed=values.integer(keys.SEED)
        )
        training = TrainingOptions(
            settings, device, run.inputs.labels(), run.inputs.matcher(), None, model, None
        )
        mapping = MappingOptions(path, probability, device, **outputs.origin_paths())
        correct(run.start_engine(), origin, training, mapping, run.progress)
