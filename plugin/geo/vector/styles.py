"""How Floewise's layers look."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCentroidFillSymbolLayer,
    QgsColorRampShader,
    QgsContrastEnhancement,
    QgsExpression,
    QgsFillSymbol,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsMultiBandColorRenderer,
    QgsPalettedRasterRenderer,
    QgsPalLayerSettings,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsRendererRange,
    QgsSingleBandGrayRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ...core.bands import CO_POLARISED, CROSS_POLARISED, role_named
from ...core.i18n import tr
from ...core.meanings import class_name
from ...core.staging import STYLE
from ..raster.class_raster import ClassRaster
from ..raster.colours import CONCENTRATIONS, WATER
from ..raster.writer import unwritable
from .reproject import is_polygon_layer

Style = Callable[[QgsMapLayer], None]

CHART_OPACITY = 0.6
_MAP_OPACITY = 0.45  # The imagery shows through.

# The only text that reaches the tip's HTML is escaped first.
_BAG_TIP = """[% replace("egg", array('&', '<', '>'), array('&amp;', '&lt;', '&gt;')) %]"""


def style_classes(layer: QgsRasterLayer) -> None:
    """Only the named entries of the file's palette."""
    named = ClassRaster(layer.source()).names
    used = [entry for entry in layer.dataProvider().colorTable(1) if int(entry.value) in named]
    classes = QgsPalettedRasterRenderer.colorTableToClassData(used)
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    layer.renderer().setOpacity(_MAP_OPACITY)


def style_share(layer: QgsRasterLayer) -> None:
    """From 0 to 1, the colour of water to that of ice."""
    style_ramp(layer, [(0.0, WATER), (1.0, "#ffffff")])


def style_ramp(layer: QgsRasterLayer, stops: Sequence[tuple[float, str]]) -> None:
    low, high = stops[0][0], stops[-1][0]
    ramp = QgsColorRampShader(low, high)
    ramp.setColorRampItemList(
        [QgsColorRampShader.ColorRampItem(at, QColor(colour), f"{at:g}") for at, colour in stops]
    )
    ramp.setSourceColorRamp(ramp.createColorRamp())
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)


def style_backscatter(layer: QgsRasterLayer, *, composite: bool = True) -> None:
    """Show cross-polarisation as yellow and co-polarisation as blue, or else one band as grey.

    Rough ice is then pale, and water is blue or black however windy it is.
    """
    provider, numbers = layer.dataProvider(), range(1, layer.bandCount() + 1)
    roles = {role_named(layer.bandName(number)): number for number in numbers}
    like, cross = (
        next(filter(None, map(roles.get, names)), None) for names in (CO_POLARISED, CROSS_POLARISED)
    )
    if like and cross and composite:
        renderer = QgsMultiBandColorRenderer(provider, cross, cross, like)
        renderer.setRedContrastEnhancement(_stretch(layer, cross))
        renderer.setGreenContrastEnhancement(_stretch(layer, cross))
        renderer.setBlueContrastEnhancement(_stretch(layer, like))
    else:
        renderer = QgsSingleBandGrayRenderer(provider, 1)
        renderer.setContrastEnhancement(_stretch(layer, 1))
    layer.setRenderer(renderer)


def _stretch(layer: QgsRasterLayer, band: int) -> QgsContrastEnhancement:
    """Stretch over all but the band's extremes."""
    provider = layer.dataProvider()
    low, high = provider.cumulativeCut(band, 0.01, 0.99, layer.extent(), 250_000)
    stretch = QgsContrastEnhancement(provider.dataType(band))
    algorithms = QgsContrastEnhancement.ContrastEnhancementAlgorithm
    stretch.setContrastEnhancementAlgorithm(algorithms.StretchToMinimumMaximum)
    stretch.setMinimumValue(low)
    stretch.setMaximumValue(high)
    return stretch


def concentration_ranges() -> list[QgsRendererRange]:
    """Give the WMO's colours, for shares from 0 to 1."""
    ends = [start for start, _, _ in CONCENTRATIONS[1:]] + [1.0]
    return [
        QgsRendererRange(start, end, fill(colour), tr("{tenths} tenths", tenths=label))
        for (start, label, colour), end in zip(CONCENTRATIONS, ends)
    ]


def style_bags(layer: QgsVectorLayer) -> None:
    share = '1 - ("lo_0" + "hi_0") / 2'
    layer.setRenderer(QgsGraduatedSymbolRenderer(share, concentration_ranges()))
    layer.setOpacity(CHART_OPACITY)
    layer.setMapTipTemplate(_BAG_TIP)
    layer.setDisplayExpression('"egg"')


def style_difference(layer: QgsVectorLayer) -> None:
    steps = [
        (-1.0, -0.3, "#2166ac", tr("Map has 3 or more tenths less ice")),
        (-0.3, -0.1, "#92c5de", tr("1 to 3 tenths less")),
        (-0.1, 0.1, "#f7f7f7", tr("Within a tenth")),
        (0.1, 0.3, "#f4a582", tr("1 to 3 tenths more")),
        (0.3, 1.0, "#b2182b", tr("Map has 3 or more tenths more ice")),
    ]
    ranges = [QgsRendererRange(low, high, fill(colour), name) for low, high, colour, name in steps]
    layer.setRenderer(QgsGraduatedSymbolRenderer("difference", ranges))
    layer.setOpacity(CHART_OPACITY)
    thicker, thinner = map(QgsExpression.quotedValue, (tr("thicker"), tr("thinner")))
    stages = (
        f'CASE WHEN "stage_diff" > 0.1 THEN {thicker} WHEN "stage_diff" < -0.1 THEN {thinner} END'
    )
    _label(layer, stages)


def style_ice_edge(layer: QgsVectorLayer) -> None:
    line = QgsLineSymbol.createSimple({"color": "#e3007b", "width": "0.7"})
    layer.setRenderer(QgsSingleSymbolRenderer(line))


def style_labels(layer: QgsVectorLayer, colours: Mapping[str, str], field: str = "class") -> None:
    symbol = _region if is_polygon_layer(layer) else _dot
    categories = [QgsRendererCategory(name, symbol(own), name) for name, own in colours.items()]
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))


def colours_of(layer: QgsVectorLayer | None, field: str) -> dict[str, str]:
    """By class, where a layer is coloured by that field."""
    renderer = None if layer is None else layer.renderer()
    if not isinstance(renderer, QgsCategorizedSymbolRenderer) or renderer.classAttribute() != field:
        return {}
    named = [category for category in renderer.categories() if class_name(category.value())]
    return {str(category.value()): category.symbol().color().name() for category in named}


def style_suggestions(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(_dot("#00e5ff")))
    _label(layer, '"rank"')


def _label(layer: QgsVectorLayer, expression: str) -> None:
    labels = QgsPalLayerSettings()
    labels.fieldName, labels.isExpression = expression, True
    text = labels.format()
    text.buffer().setEnabled(True)
    labels.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)


def style_uncertainty(layer: QgsRasterLayer) -> None:
    style_ramp(layer, [(0.0, "#101828"), (0.5, "#b0407f"), (1.0, "#ffd400")])


def style_confidence(layer: QgsRasterLayer) -> None:
    style_ramp(layer, [(0.0, "#ffd400"), (0.5, "#b0407f"), (1.0, "#101828")])


def _region(colour: str) -> QgsFillSymbol:
    """An outline that hides nothing, with a dot for when the region is too small to see."""
    symbol = QgsFillSymbol.createSimple(
        {"color": colour, "outline_color": colour, "outline_width": "0.5", "style": "no"}
    )
    middle = QgsCentroidFillSymbolLayer()
    middle.setSubSymbol(_dot(colour))
    middle.setPointOnSurface(True)
    middle.setPointOnAllParts(False)
    symbol.appendSymbolLayer(middle)
    return symbol


def _dot(colour: str) -> QgsMarkerSymbol:
    return QgsMarkerSymbol.createSimple({"color": colour, "outline_color": "black", "size": "2.6"})


def fill(colour: str) -> QgsFillSymbol:
    return QgsFillSymbol.createSimple({"color": colour, "outline_color": "#202020"})


def save_style(layer: QgsMapLayer, path: str, style: Style) -> None:
    """Beside the file, where QGIS finds it whenever the file is opened."""
    style(layer)
    reason, is_saved = layer.saveNamedStyle(str(Path(path).with_suffix(STYLE)))
    if not is_saved:
        raise unwritable(path, reason)
