"""Reading the groups of parameters that algorithms share. Their outputs are claimed on the way."""

from __future__ import annotations

from qgis.core import QgsGeometry

from ..plugin.core.enums import DeviceChoice, Effort, FeatureSet, Method, ShareUnit, Target
from ..plugin.core.protocol import ModelInfo, Settings
from ..plugin.geo.charts.chart import ChartOptions
from ..plugin.geo.raster.sea_mask import Sea
from ..plugin.geo.vector.styles import style_classes, style_share
from ..plugin.workflows.land import Land
from ..plugin.workflows.mapping import MappingOptions
from ..plugin.workflows.models import is_for_sea
from ..plugin.workflows.training import TrainingOptions
from . import keys
from .run import Run


def chart_options(run: Run) -> ChartOptions:
    return ChartOptions(
        target=run.values.choice(keys.TARGET, Target),
        share_fields=run.values.fields(keys.FIELDS),
        unit=run.values.choice(keys.UNIT, ShareUnit),
    )


def training_options(run: Run, model_path: str | None, report_path: str | None) -> TrainingOptions:
    return TrainingOptions(
        settings=Settings(
            method=run.values.choice(keys.METHOD, Method),
            effort=run.values.choice(keys.EFFORT, Effort),
            features=run.values.choice(keys.FEATURES, FeatureSet),
            seed=run.values.integer(keys.SEED),
        ),
        device=run.values.choice(keys.DEVICE, DeviceChoice),
        labels=run.inputs.optional_labels(),
        matcher=run.inputs.matcher(),
        start_model=run.values.path(keys.START_MODEL),
        model_path=model_path,
        report_path=report_path,
    )


def mapping_options(run: Run, *, trusted: bool = True, guided: bool = True) -> MappingOptions:
    return MappingOptions(
        classes_path=run.outputs.raster(keys.OUTPUT, style_classes),
        probability_path=run.outputs.optional_raster(keys.PROBABILITY, style_share),
        device=run.values.choice(keys.DEVICE, DeviceChoice),
        reduced_precision=run.values.boolean(keys.REDUCED_PRECISION),
        trusted=trusted,
        guided=guided,
        **run.outputs.origin_paths(),
    )


def sea_of(run: Run, land: Land, model: ModelInfo, charted: list[QgsGeometry]) -> Sea:
    """A map ends where its chart's sea does, unless it is to go outside that or has no chart."""
    if charted and not run.values.boolean(keys.OUTSIDE):
        return Sea(land.grid, land.mask, charted)
    return land.sea(is_for_sea(model), run.progress, charted)
