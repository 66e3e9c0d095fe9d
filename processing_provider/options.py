"""The shared groups of parameters, as read from a run. Their outputs are claimed on the way."""

from __future__ import annotations

from typing import cast

from qgis.core import QgsFeatureSource

from ..plugin.geo.chart import Chart, ChartOptions, read_chart
from ..plugin.geo.decoding import Target
from ..plugin.geo.scene import Scene
from ..plugin.geo.share_fields import Unit
from ..plugin.geo.styles import style_classes, style_share
from ..plugin.workflows.mapping import MappingOptions
from ..plugin.workflows.training import TrainingOptions
from .run import Run


def chart_on(run: Run, scene: Scene) -> Chart:
    options = ChartOptions(
        Target(run.value("Enum", "TARGET")), run.fields("FIELDS"), Unit(run.value("Enum", "UNIT"))
    )
    source = cast(QgsFeatureSource, run.source("CHART"))
    return read_chart(source, run.file_of("CHART"), scene, options, run.transforms, run.progress)


def training_options(run: Run) -> TrainingOptions:
    return TrainingOptions(
        settings={
            "method": run.value("Enum", "METHOD"),
            "effort": run.value("Enum", "EFFORT"),
            "features": run.value("Enum", "FEATURES"),
            "seed": run.value("Int", "SEED"),
        },
        device=run.value("Enum", "DEVICE"),
        labels=run.labels(),
        matcher=run.matcher(),
        start_model=run.value("File", "START_MODEL"),
        model_path=run.file("MODEL"),
        report_path=run.file("REPORT"),
    )


def mapping_options(run: Run, *, trusted: bool = True, guided: bool = True) -> MappingOptions:
    return MappingOptions(
        classes_path=cast(str, run.raster("OUTPUT", style_classes)),
        probability_path=run.raster("PROBABILITY", style_share),
        device=run.value("Enum", "DEVICE"),
        reduced=run.value("Boolean", "REDUCED_PRECISION"),
        trusted=trusted,
        guided=guided,
    )
