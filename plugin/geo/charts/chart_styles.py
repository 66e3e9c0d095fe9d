"""How ice charts look: the WMO's colours, with eggs as labels."""

from __future__ import annotations

import contextlib

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsExpressionContext,
    QgsGraduatedSymbolRenderer,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRendererCategory,
    QgsRendererRange,
    QgsSimpleLineCallout,
    QgsUnitTypes,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtCore import QSizeF
from qgis.PyQt.QtGui import QColor, QFont

from ...core.enums import Colouring, ShareUnit
from ...core.i18n import tr
from ..raster.colours import WATER
from ..vector.sources import features_of
from ..vector.styles import CHART_OPACITY, concentration_ranges, fill
from ..vector.tables import row_of
from . import codes
from .egg import Range
from .recoding import Recoder
from .shares import Undecodable
from .sigrid import EGG_FIELDS

_ROLES = (*EGG_FIELDS, "POLY_TYPE")
LAND = "#e6dcc3"
_OPEN_WATER, _FAST_ICE, _UNKNOWN = "#96c8ff", "#969696", "#ffffff"
_RULE = "─"


def _stages() -> dict[str, tuple[str, str, str]]:
    """Give each stage code's sign in an egg, its colour and its name."""
    return {
        "81": ("1", "#f0d2fa", tr("New ice")),
        "82": ("2", "#ff64ff", tr("Nilas")),
        "83": ("3", "#aa28f0", tr("Young ice")),
        "84": ("4", "#873cd7", tr("Grey ice")),
        "85": ("5", "#dc50eb", tr("Grey-white ice")),
        "86": ("6", "#ffff00", tr("First-year ice")),
        "87": ("7", "#9bd200", tr("Thin first-year ice")),
        "88": ("8", "#d7fa82", tr("Thin first-year ice, first stage")),
        "89": ("9", "#affa00", tr("Thin first-year ice, second stage")),
        "91": ("1•", "#00c814", tr("Medium first-year ice")),
        "93": ("4•", "#007800", tr("Thick first-year ice")),
        "95": ("7•", "#b46432", tr("Old ice")),
        "96": ("8•", "#ff780a", tr("Second-year ice")),
        "97": ("9•", "#c80000", tr("Multi-year ice")),
        "98": ("▲•", "#d2d2d2", tr("Ice of land origin")),
    }


def style_chart(layer: QgsVectorLayer, colouring: Colouring = Colouring.CONCENTRATION) -> None:
    """Style a chart of any dialect. One in SIGRID-3 goes on following its codes as they change."""
    egg = _egg_expression(layer)

    def with_egg(expression: str) -> str:
        return f"with_variable('egg', {egg}, {expression})"

    if colouring == Colouring.CONCENTRATION:
        layer.setRenderer(QgsGraduatedSymbolRenderer(with_egg(_share()), _concentration_ranges()))
    else:
        layer.setRenderer(QgsCategorizedSymbolRenderer(with_egg(_main_stage()), _stage_classes()))
    layer.setOpacity(CHART_OPACITY)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(_eggs(with_egg(_egg_text()))))
    layer.setLabelsEnabled(True)


def _egg_expression(layer: QgsVectorLayer) -> str:
    """Make an expression for the array of a polygon's SIGRID-3 codes."""
    features = list(features_of(layer))
    rows = [row_of(feature) for feature in features]
    recode = Recoder(layer.fields().names(), list(rows), ShareUnit.AUTOMATIC)
    if recode.is_sigrid:
        parts = [f"lpad(nullif(trim(\"{role}\"), ''), 2, '0')" for role in EGG_FIELDS]
        return f'array({", ".join(parts)}, upper(trim("POLY_TYPE")))'
    key = "concat(" + ", '|', ".join(map(QgsExpression.quotedColumnRef, recode.fields)) + ", '|')"
    expression, context, table = QgsExpression(key), QgsExpressionContext(), {}
    for feature, row in zip(features, rows):
        context.setFeature(feature)
        with contextlib.suppress(Undecodable):
            own = recode(row)
            table[expression.evaluate(context)] = ",".join(own.get(role, "-9") for role in _ROLES)
    return f"string_to_array(coalesce({_lookup(table, key)}, '{','.join(['-9'] * len(_ROLES))}'))"


def _lookup(table: dict[str, str] | dict[str, float], key: str) -> str:
    items = (QgsExpression.quotedValue(part) for pair in table.items() for part in pair)
    return f"map_get(map({', '.join(items)}), {key})"


def _code(role: str) -> str:
    return f"coalesce(@egg[{_ROLES.index(role)}], '')"


def _amounts() -> dict[str, Range]:
    return {c.zfill(2): own for c, own in codes.CONCENTRATION.items() if isinstance(own, Range)}


def _middles() -> dict[str, float]:
    return {code: (amount.low + amount.high) / 2 for code, amount in _amounts().items()}


def _share() -> str:
    """Fast ice, land and the unknown lie beyond 1."""
    kind = _code("POLY_TYPE")
    return (
        f"CASE WHEN {kind} IN ('L', 'S') THEN 3 WHEN {kind} = 'N' THEN 4 "
        f"WHEN {_code('FA')} = '08' AND {_code('CT')} = '92' THEN 2 "
        f"ELSE coalesce({_lookup(_middles(), _code('CT'))}, if({kind} = 'W', 0, 4)) END"
    )


def _concentration_ranges() -> list[QgsRendererRange]:
    others = (_FAST_ICE, tr("Fast ice")), (LAND, tr("Land")), (_UNKNOWN, tr("Unknown"))
    return concentration_ranges() + [
        QgsRendererRange(at - 0.5, at + 0.5, fill(colour), name)
        for at, (colour, name) in enumerate(others, 2)
    ]


def _main_stage() -> str:
    """The thickest stage decides, as it does for a ship. Icebergs among sea ice do not."""
    first, second = _code("SA"), _code("SB")
    stage = f"if({first} = '98' AND {second} NOT IN ('', '-9'), {second}, {first})"
    named = ", ".join(f"'{code}'" for code in _stages())
    return (
        f"with_variable('share', {_share()}, CASE WHEN @share = 3 THEN 'land' "
        f"WHEN @share = 0 THEN 'free' WHEN @share < 0.099 THEN 'open' "
        f"WHEN {stage} IN ({named}) THEN {stage} ELSE 'unknown' END)"
    )


def _stage_classes() -> list[QgsRendererCategory]:
    classes = {"free": (WATER, tr("Ice free")), "open": (_OPEN_WATER, tr("Open water"))}
    classes |= {code: (colour, name) for code, (_, colour, name) in _stages().items()}
    classes |= {"land": (LAND, tr("Land")), "unknown": (_UNKNOWN, tr("Unknown"))}
    return [QgsRendererCategory(key, fill(colour), name) for key, (colour, name) in classes.items()]


def _egg_text() -> str:
    """Rows of the total, the partials, the stages (with So first and Sd last) and the forms."""
    tenths = {
        code: "-".join(dict.fromkeys(f"{10 * bound:.0f}" for bound in amount))
        for code, amount in _amounts().items()
        if amount.high
    } | {"01": "<1", "02": "<1", "91": "9+", "99": "X"}
    stages = {code: sign for code, (sign, _, _) in _stages().items()}
    stages = {code.zfill(2): "X" for code in codes.STAGE if int(code) > 1} | stages
    forms = dict.fromkeys(codes.FORM.values(), "X") | {f"0{n}": str(n) for n in range(1, 9)}
    forms |= {"22": "0", "10": "9"}

    def row(table: dict[str, str], *roles: str) -> str:
        signs = ", ".join(map(_code, roles))
        own = f"array_foreach(array({signs}), {_lookup(table, '@element')})"
        return f"array_to_string(array_filter({own}, @element IS NOT NULL), ' ')"

    trace = f"coalesce('(' || {_lookup(stages, _code('CN'))} || ') ', '')"
    rows = [
        row(tenths, "CT"),
        row(tenths, "CA", "CB", "CC"),
        f"{trace} || {row(stages, 'SA', 'SB', 'SC', 'CD')}",
        row(forms, "FA", "FB", "FC"),
    ]
    # An empty row keeps its place, since a row's place gives its meaning.
    lines = f" || '\\n{_RULE * 4}\\n' || ".join(
        f"coalesce(nullif({each}, ''), '{blank}')" for each, blank in zip(rows, ("", " ", "X", "X"))
    )
    return (
        f"if({rows[0]} NOT IN ('', '<1') AND {_code('POLY_TYPE')} NOT IN ('L', 'N'), {lines}, '')"
    )


def _eggs(text: str) -> QgsPalLayerSettings:
    labels = QgsPalLayerSettings()
    labels.fieldName, labels.isExpression = text, True
    labels.multilineAlign = QgsPalLayerSettings.MultiLineAlign.MultiCenter
    labels.placement = QgsPalLayerSettings.Placement.Horizontal
    labels.thinningSettings().setMinimumFeatureSize(2)
    # An egg that has no room in its polygon stands beside it, with a line to it.
    may_stand_outside = QgsPalLayerSettings.Property.PolygonLabelOutside
    labels.dataDefinedProperties().setProperty(may_stand_outside, QgsProperty.fromValue("yes"))
    labels.dist = 3
    leader = QgsSimpleLineCallout()
    leader.setEnabled(True)
    labels.setCallout(leader)
    style = labels.format()
    style.setFont(QFont("DejaVu Sans"))
    style.setSize(6)
    style.setLineHeight(0.55)
    oval = style.background()
    oval.setEnabled(True)
    # A rectangle with wholly round corners fits the rows more closely than QGIS's ellipse does.
    oval.setSize(QSizeF(0.9, 1.1))
    oval.setRadii(QSizeF(100, 100))
    oval.setRadiiUnit(QgsUnitTypes.RenderUnit.RenderPercentage)
    oval.setStrokeColor(QColor("black"))
    oval.setStrokeWidth(0.2)
    labels.setFormat(style)
    return labels
