"""Parameters that several algorithms share, and short ways to declare others."""

from __future__ import annotations

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from ..plugin.core.names import feature_set_names, method_names
from ..plugin.core.text import tr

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


def choice(name: str, title: str, options: list[str], default: int = 0) -> Parameter:
    return QgsProcessingParameterEnum(name, title, options, defaultValue=default)


def choices(
    name: str, title: str, options: list[str], default: list[int] | None = None
) -> Parameter:
    every = default or list(range(len(options)))
    return QgsProcessingParameterEnum(name, title, options, allowMultiple=True, defaultValue=every)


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
    return QgsProcessingParameterRasterLayer("RASTER", tr("Scene"))


def chart() -> Parameter:
    return QgsProcessingParameterFeatureSource("CHART", tr("Ice chart"), [POLYGONS])


def chart_options() -> list[Parameter]:
    targets = [tr("Ice and water"), tr("Ice stages"), tr("The classes of the share fields")]
    fields = QgsProcessingParameterField(
        "FIELDS", tr("Share fields"), None, "CHART", allowMultiple=True, optional=True
    )
    return [
        choice("TARGET", tr("What to map"), targets),
        explained(fields, tr("For a chart without ice codes: one field for each class's share.")),
        share_unit(),
    ]


def share_unit() -> Parameter:
    plain = [tr("Fraction (0 to 1)"), tr("Tenths (0 to 10)"), tr("Percent")]
    units = [tr("Automatic"), *plain, tr("SIGRID-3 codes")]
    return advanced(choice("UNIT", tr("Unit of the shares"), units))


def unit(name: str = "UNIT") -> Parameter:
    units = [tr("Automatic"), tr("dB, or not backscatter"), tr("Linear power"), tr("Amplitude")]
    return advanced(choice(name, tr("Unit of the backscatter"), units))


def classes() -> Parameter:
    table = QgsProcessingParameterMatrix(
        "CLASSES", tr("Matching classes"), 1, headers=[tr("Class"), tr("Means")], optional=True
    )
    text = tr(
        "For classes that Floewise asks about: a name or number, and the class that it means."
    )
    return advanced(explained(table, text))


def mask() -> Parameter:
    title = tr("Land or other areas to leave out")
    return QgsProcessingParameterFeatureSource("MASK", title, [POLYGONS], optional=True)


def bags_and_rasters() -> list[Parameter]:
    rasters = QgsProcessingParameterMultipleLayers("RASTERS", tr("Rasters"), RASTERS, optional=True)
    return [
        QgsProcessingParameterMultipleLayers("BAGS", tr("Bags"), POLYGONS),
        advanced(explained(rasters, tr("Only for scenes that are no longer where the bags say."))),
        unit(),
    ]


def labels(*, optional: bool) -> list[Parameter]:
    title = tr("Labelled points, lines or polygons")
    return [
        QgsProcessingParameterFeatureSource("LABELS", title, [TABLE], optional=optional),
        explained(
            QgsProcessingParameterField(
                "CLASS_FIELD", tr("Class field"), None, "LABELS", optional=True
            ),
            tr('Class names or numbers. Left empty, it is the field called "class".'),
        ),
        classes(),
    ]


def spatial() -> Parameter:
    return advanced(switch("SPATIAL", tr("Use spatial features"), default=True))


def diverse() -> Parameter:
    return advanced(switch("DIVERSE", tr("Keep each batch diverse"), default=True))


def effort() -> Parameter:
    return choice("EFFORT", tr("Effort"), [tr("Quick"), tr("Standard"), tr("Thorough")], 1)


def training_options() -> list[Parameter]:
    start = model_input("START_MODEL", tr("Model to start from"), optional=True)
    features = choice("FEATURES", tr("Features of the baselines"), feature_set_names(), 1)
    expert = [
        choice("METHOD", tr("Method"), method_names()),
        features,
        *labels(optional=True),
        start,
    ]
    return [effort(), *map(advanced, expert), seed(), device()]


def seed() -> Parameter:
    return advanced(whole_number("SEED", tr("Random seed"), 0, 0, 2**31 - 1))


def device() -> Parameter:
    devices = [tr("Automatic"), tr("CPU"), tr("NVIDIA GPU (CUDA)"), tr("Apple GPU (MPS)")]
    return advanced(choice("DEVICE", tr("Device"), devices))


def model_input(name: str, title: str, *, optional: bool) -> Parameter:
    return QgsProcessingParameterFile(name, title, optional=optional, fileFilter=_model_filter())


def model_output(*, optional: bool) -> Parameter:
    return QgsProcessingParameterFileDestination(
        "MODEL", tr("Model"), _model_filter(), optional=optional, createByDefault=not optional
    )


def report() -> Parameter:
    return QgsProcessingParameterFileDestination(
        "REPORT", tr("Report"), tr("HTML files") + " (*.html)", optional=True
    )


def class_map() -> Parameter:
    return QgsProcessingParameterRasterDestination("OUTPUT", tr("Map"))


def optional_raster(name: str, title: str) -> Parameter:
    return QgsProcessingParameterRasterDestination(
        name, title, optional=True, createByDefault=False
    )


def mapping_options() -> list[Parameter]:
    outside = switch("OUTSIDE", tr("Also map outside the chart's sea polygons"), default=False)
    reduced = switch(
        "REDUCED_PRECISION", tr("Use 16-bit arithmetic where it is faster"), default=True
    )
    return [
        advanced(explained(outside, tr("Most charts draw no land, so give a mask with this."))),
        advanced(reduced),
        class_map(),
        optional_raster("PROBABILITY", tr("Probability")),
    ]


def _model_filter() -> str:
    return tr("Floewise models") + " (*.floewise)"
