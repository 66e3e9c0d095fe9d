"""Why these pixels: the four rankings' histograms and indicators, and the one in use."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QGridLayout,
    QLabel,
    QSpinBox,
    QWidget,
)

from ...core.classes import RANKINGS
from ...core.names import heuristic_names, indicator_names, two_class_note
from ...core.text import tr
from ..widgets import column, plain_label
from .plots import Histogram


class EvidencePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.heuristic, self.count = QComboBox(), QSpinBox()
        self.heuristic.addItems(heuristic_names())
        self.count.setRange(1, 50)
        self.count.setValue(5)
        self.count.setKeyboardTracking(False)
        self.spatial = QCheckBox(tr("Use spatial features"), checked=True)
        self.diverse = QCheckBox(tr("Keep each batch diverse"), checked=True)
        self.histograms = [Histogram(ranking.name) for ranking in RANKINGS]
        self.note = plain_label()

        form, plots, table = QFormLayout(), QGridLayout(), QGridLayout()
        form.addRow(tr("Heuristic"), self.heuristic)
        form.addRow(tr("Pixels in a batch"), self.count)
        self.cells = [[QLabel() for _ in indicator_names()] for _ in RANKINGS]
        for position, name in enumerate(indicator_names()):
            table.addWidget(QLabel(name), position + 1, 0)
        for index, (ranking, cells) in enumerate(zip(RANKINGS, self.cells)):
            plots.addWidget(self.histograms[index], *divmod(index, 2))
            for row, cell in enumerate([QLabel(ranking.name), *cells]):
                table.addWidget(cell, row, index + 1)
        column(self, form, plots, self.note, table, self.spatial, self.diverse, margin=0)

    def show_answer(self, answer: dict[str, Any]) -> None:
        for index, (ranking, plot, cells) in enumerate(zip(RANKINGS, self.histograms, self.cells)):
            values = answer["indicators"][index] if "indicators" in answer else []
            plot.counts = answer["histograms"][index] if values else []
            plot.mean, plot.quartile = (values[0], values[4]) if values else (0, 0)
            plot.emphasised = answer.get("heuristic") == ranking
            plot.note = tr("in use") if plot.emphasised else ""
            plot.update()
            for position, cell in enumerate(cells):
                cell.setText(f"{values[position]:.2f}" if values else "")
                cell.setStyleSheet("font-weight: bold" if plot.emphasised else "")
        if "indicators" not in answer:
            self.note.setText(tr("Until two classes have labels, pixels are chosen for variety."))
            return
        legend = tr("Uncertain pixels lie left. Solid line: average; dotted: first quartile.")
        self.note.setText(f"{legend} {two_class_note()}" if answer["classes"] == 2 else legend)
