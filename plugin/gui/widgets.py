"""Short ways to lay out and make widgets."""

from __future__ import annotations

from qgis.core import QgsMapLayerProxyModel
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

Filter = QgsMapLayerProxyModel.Filter


def column(parent: QWidget, *parts: QWidget | QLayout, margin: int | None = None) -> QBoxLayout:
    layout = _filled(QVBoxLayout(parent), parts)
    if margin is not None:
        layout.setContentsMargins(margin, margin, margin, margin)
    return layout


def row(*parts: QWidget | QLayout) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts)


def section(title: str, *parts: QWidget | QLayout) -> QgsCollapsibleGroupBoxBasic:
    box, body = QgsCollapsibleGroupBoxBasic(title), QWidget()
    column(body, *parts, margin=0)
    column(box, body, margin=6)
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    box.setCollapsed(True)
    return box


def plain_label(text: str = "") -> QLabel:
    """It wraps, and never takes users' text for markup."""
    return QLabel(text, wordWrap=True, textFormat=Qt.TextFormat.PlainText)


def button(text: str) -> QPushButton:
    """It leaves the keyboard's focus where it is: on the map."""
    return QPushButton(text, focusPolicy=Qt.FocusPolicy.NoFocus)


def layer_box(kinds: QgsMapLayerProxyModel.Filter) -> QgsMapLayerComboBox:
    """It starts empty, and long names do not widen it."""
    box = QgsMapLayerComboBox()
    box.setFilters(kinds)
    box.setAllowEmptyLayer(True)
    box.setLayer(None)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


def _filled(layout: QBoxLayout, parts: tuple[QWidget | QLayout, ...]) -> QBoxLayout:
    for part in parts:
        if isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
