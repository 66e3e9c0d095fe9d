"""Parameters that several algorithms share, and short ways to declare others."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterVectorLayer,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from ..plugin.core import names
from ..plugin.core.enums import Effort, FeatureSet
from ..plugin.core.i18n import tr
from . import keys
from .values import Choice

POINTS = QgsProcessing.SourceType.TypeVectorPoint
LINES = QgsProcessing.SourceType.TypeVectorLine
POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon
RASTERS = QgsProcessing.SourceType.TypeRaster
TABLE = QgsProcessing.SourceType.TypeVector


def advanced(parameter: Parameter) -> Parameter:
    parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return parameter


def explained(parameter: Parameter, text: str) -> Parameter:
    parameter.setHelp(text)
    return parameter


def choice(name: str, title: str, labels: Mapping[Choice, str], default: int = 0) -> Parameter:
    return QgsProcessingParameterEnum(name, title, _in_order(labels), defaultValue=int(default))


def choices(
    name: str, title: str, labels: Mapping[Choice, str], default: Iterable[Choice]
) -> Parameter:
    chosen = list(map(int, default))
    return QgsProcessingParameterEnum(
        name, title, _in_order(labels), allowMultiple=True, defaultValue=chosen
    )


def _in_order(labels: Mapping[Choice, str]) -> list[str]:
    """QGIS knows a choice by its position, which must be the member's value."""
    by_value = {int(member): label for member, label in labels.items()}
    return [by_value[position] for position in range(len(labels))]


def whole_number(name: str, title: str, default: int, least: int, most: int) -> Parameter:
    return QgsProcessingParameterNumber(
        name, title, defaultValue=default, minValue=least, maxValue=most
    )


def number(name: str, title: str, default: float, least: float, most: float) -> Parameter:
    kind = QgsProcessingParameterNumber.Type.Double
    return QgsProcessingParameterNumber(name, title, kind, default, minValue=least, maxValue=most)


def switch(name: str, title: str, *, default: bool) -> Parameter:
    return QgsProcessingParameterBoolean(name, title, defaultValue=default)


def raster() -> Parameter:
    return QgsProcessingParameterRasterLayer(keys.RASTER, tr("Scene"))


def chart() -> Parameter:
    return QgsProcessingParameterFeatureSource(keys.CHART, tr("Ice chart"), [POLYGONS])


def chart_options() -> list[Parameter]:
    fields = QgsProcessingParameterField(
        keys.FIELDS, tr("Share fields"), None, keys.CHART, allowMultiple=True, optional=True
    )
    return [
        choice(keys.TARGET, tr("What to map"), names.target_names()),
        explained(fields, tr("For a chart without ice codes: one field for each class's share.")),
        share_unit(),
    ]


def share_unit() -> Parameter:
    return advanced(choice(keys.UNIT, tr("Unit of the shares"), names.share_unit_names()))


def unit(name: str = keys.UNIT) -> Parameter:
    return advanced(choice(name, tr("Unit of the backscatter"), names.backscatter_unit_names()))


def classes() -> Parameter:
    table = QgsProcessingParameterMatrix(
        keys.CLASSES, tr("Matching classes"), 1, headers=[tr("Class"), tr("Means")], optional=True
    )
    text = tr(
        "For classes that Floewise asks about: a name or number, and the class that it means."
    )
    return advanced(explained(table, text))


def mask() -> Parameter:
    title = tr("Land or other areas to leave out")
    layer = QgsProcessingParameterMapLayer(keys.MASK, title, None, True, [POLYGONS, RASTERS])
    return explained(layer, tr("Polygons, or a raster that is 0 wherever the sea is."))


def land_options() -> list[Parameter]:
    coastline = QgsProcessingParameterVectorLayer(
        keys.COASTLINE, tr("Coastline"), [POLYGONS], optional=True
    )
    return [
        mask(),
        advanced(choice(keys.LAND, tr("Leave out land"), names.land_choice_names())),
        advanced(explained(coastline, tr("Land polygons finer than QGIS's. They are remembered."))),
    ]


def unfamiliar() -> Parameter:
    title = tr("Map imagery that is unlike what the model learnt from")
    return advanced(switch(keys.UNFAMILIAR, title, default=False))


def bags_and_rasters() -> list[Parameter]:
    rasters = QgsProcessingParameterMultipleLayers(
        keys.RASTERS, tr("Rasters"), RASTERS, optional=True
    )
    return [
        explained(
            QgsProcessingParameterMultipleLayers(keys.BAGS, tr("Bags"), POLYGONS),
            tr("A chart's polygons laid on a scene, as Extract bags makes them."),
        ),
        advanced(explained(rasters, tr("Only for scenes that are no longer where the bags say."))),
        unit(),
    ]


def labels(*, optional: bool) -> list[Parameter]:
    title = tr("Labelled points, lines or polygons")
    return [
        QgsProcessingParameterFeatureSource(keys.LABELS, title, [TABLE], optional=optional),
        explained(
            QgsProcessingParameterField(
                keys.CLASS_FIELD, tr("Class field"), None, keys.LABELS, optional=True
            ),
            tr('Class names or numbers. Left empty, it is the field called "class".'),
        ),
        classes(),
    ]


def spatial() -> Parameter:
    return advanced(switch(keys.SPATIAL, tr("Use spatial features"), default=True))


def diverse() -> Parameter:
    return advanced(switch(keys.DIVERSE, tr("Keep each batch diverse"), default=True))


def effort(default: Effort = Effort.STANDARD) -> Parameter:
    return choice(keys.EFFORT, tr("Effort"), names.effort_names(), default)


def training_options() -> list[Parameter]:
    start = model_input(keys.START_MODEL, tr("Model to start from"), optional=True)
    features = choice(
        keys.FEATURES,
        tr("Features of the baselines"),
        names.feature_set_names(),
        FeatureSet.MANY_WINDOWS,
    )
    expert = [
        choice(keys.METHOD, tr("Method"), names.method_names()),
        features,
        *labels(optional=True),
        start,
    ]
    return [effort(), *map(advanced, expert), seed(), device()]


def seed() -> Parameter:
    return advanced(whole_number(keys.SEED, tr("Random seed"), 0, 0, 2**31 - 1))


def device() -> Parameter:
    return advanced(choice(keys.DEVICE, tr("Device"), names.device_names()))


def model_input(name: str, title: str, *, optional: bool) -> Parameter:
    return QgsProcessingParameterFile(name, title, optional=optional, fileFilter=_model_filter())


def model_output(*, by_default: bool = False) -> Parameter:
    return QgsProcessingParameterFileDestination(
        keys.MODEL, tr("Model"), _model_filter(), optional=True, createByDefault=by_default
    )


def report() -> Parameter:
    return QgsProcessingParameterFileDestination(
        keys.REPORT, tr("Report"), tr("HTML files") + " (*.html)", optional=True
    )


def class_map() -> Parameter:
    return QgsProcessingParameterRasterDestination(keys.OUTPUT, tr("Map"))


def optional_raster(name: str, title: str) -> Parameter:
    return QgsProcessingParameterRasterDestination(
        name, title, optional=True, createByDefault=False
    )


def mapping_options() -> list[Parameter]:
    outside = switch(keys.OUTSIDE, tr("Also map outside the chart's sea polygons"), default=False)
    reduced = switch(
        keys.REDUCED_PRECISION, tr("Use 16-bit arithmetic where it is faster"), default=True
    )
    return [
        advanced(outside),
        advanced(reduced),
        class_map(),
        optional_raster(keys.PROBABILITY, tr("Probability")),
    ]


def preparation_options() -> list[Parameter]:
    return [
        whole_number(keys.PIXEL_SIZE, tr("Pixel size in metres"), 80, 1, 10_000),
        switch(keys.INCIDENCE, tr("Add the incidence angle as a band"), default=True),
    ]


def drafting_options() -> list[Parameter]:
    return [
        number(keys.SCALE, tr("Scale in km (0 for automatic)"), 0.0, 0, 10_000),
        number(keys.MIN_AREA, tr("Smallest polygon in km² (0 for automatic)"), 0.0, 0, 1e8),
        advanced(whole_number(keys.EDGE, tr("Concentration at the ice edge (%)"), 10, 1, 99)),
    ]


def ice_edge() -> Parameter:
    return QgsProcessingParameterFeatureSink(
        keys.ICE_EDGE, tr("Ice edge"), LINES, optional=True, createByDefault=False
    )


def _model_filter() -> str:
    return tr("Floewise models") + " (*.floewise)"
