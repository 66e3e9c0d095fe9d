"""The classes: a button to label with each, its colour, and its count of labels."""

from __future__ import annotations

from collections import Counter
from functools import partial

from qgis.gui import QgsColorButton
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import (
    QHBoxLayout,
    QInputDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QMessageBox,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from ...core.classes import ICE_AND_WATER, STAGES
from ...core.i18n import tr
from ..widgets import button, column, row
from .tool import CLASS_KEYS


class ClassRow(QWidget):
    def __init__(self, position: int, name: str) -> None:
        super().__init__()
        key = CLASS_KEYS[position] if position < len(CLASS_KEYS) else " "
        self.colour, self.count = QgsColorButton(), QLabel()
        self.colour.setShowMenu(False)
        self.colour.setFixedSize(26, 24)
        self.colour.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.count.setMinimumWidth(30)
        self.count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.button = button(f"{key}   {name.replace('&', '&&')}")
        self.button.setStyleSheet("text-align: left; padding: 4px 8px")
        self.button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        more, self.menu = _menu_button("…")
        self.rename, self.remove = (
            self.menu.addAction(tr("Rename…")),
            self.menu.addAction(tr("Remove")),
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.colour, self.button, self.count, more):
            layout.addWidget(widget, stretch=widget is self.button)


class ClassPanel(QWidget):
    chosen = pyqtSignal(int)
    added = pyqtSignal(list)
    recoloured = pyqtSignal(str, str)
    renamed = pyqtSignal(str, str)
    removed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[str, ClassRow] = {}
        self._counts: Counter[str] = Counter()
        self.name = QLineEdit(placeholderText=tr("New class: type a name, press Enter"))
        self.name.returnPressed.connect(self._add_typed)
        self.presets, menu = _menu_button(tr("Ice presets"))
        for title, names in ((tr("Ice and water"), ICE_AND_WATER), (tr("Ice stages"), STAGES)):
            menu.addAction(title, partial(self._add, list(names)))
        listing, self.adding = QWidget(), QWidget()
        self._list = column(listing, margin=0)
        self._list.setSpacing(2)
        column(self.adding, row(self.name, self.presets), margin=0)
        column(self, listing, self.adding, margin=0)

    def show_classes(
        self, colours: dict[str, str], counts: Counter[str], *, can_label: bool
    ) -> None:
        if list(colours) != list(self.rows):
            for old in self.rows.values():
                old.hide()
                old.deleteLater()
            self.rows = {
                name: self._new_row(position, name) for position, name in enumerate(colours)
            }
        self._counts = counts
        for name, line in self.rows.items():
            line.colour.blockSignals(True)
            line.colour.setColor(QColor(colours[name]))
            line.colour.blockSignals(False)
            line.count.setText(str(counts[name]))
            line.button.setEnabled(can_label)

    def _new_row(self, position: int, name: str) -> ClassRow:
        line = ClassRow(position, name)
        line.button.clicked.connect(lambda: self.chosen.emit(position))
        line.colour.colorChanged.connect(lambda colour: self.recoloured.emit(name, colour.name()))
        line.rename.triggered.connect(lambda: self._rename(name))
        line.remove.triggered.connect(lambda: self._remove(name))
        self._list.addWidget(line)
        return line

    def _add_typed(self) -> None:
        name = " ".join(self.name.text().split())
        self.name.clear()
        self._add([name], more=bool(name))

    def _add(self, names: list[str], *, more: bool = False) -> None:
        """The keyboard stays here while `more` names may follow, and then returns to the map."""
        prompts = tr("New class: type a name, press Enter"), tr("Another class, or Enter to start")
        self.name.setPlaceholderText(prompts[more])
        if not more:
            self.name.clearFocus()
        self.added.emit(names)

    def _rename(self, name: str) -> None:
        new, accepted = QInputDialog.getText(self, tr("Rename the class"), tr("Name"), text=name)
        if accepted and new != name:
            self.renamed.emit(name, " ".join(new.split()))

    def _remove(self, name: str) -> None:
        question = tr("Delete this class's {count} labels too?", count=self._counts[name])
        yes = QMessageBox.StandardButton.Yes
        if not self._counts[name] or QMessageBox.question(self, "Floewise", question) == yes:
            self.removed.emit(name)


def _menu_button(text: str) -> tuple[QToolButton, QMenu]:
    opener = QToolButton(text=text, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    opener.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    opener.setMenu(QMenu(opener))
    return opener, opener.menu()
