"""Why these pixels: the four rankings' histograms and indicators, and the one in use."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QGridLayout,
    QLabel,
    QSpinBox,
    QWidget,
)

from ...core.enums import RANKINGS, Heuristic
from ...core.i18n import tr
from ...core.names import heuristic_names, indicator_names, two_class_note
from ...core.protocol import Rationale
from ..widgets import column, plain_label
from .plots import Histogram


class RationalePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.heuristic, self.count = QComboBox(), QSpinBox()
        self.heuristic.addItems([heuristic_names()[heuristic] for heuristic in Heuristic])
        self.heuristic.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.heuristic.setMinimumContentsLength(12)
        self.count.setRange(1, 50)
        self.count.setValue(5)
        self.count.setKeyboardTracking(False)
        self.spatial = QCheckBox(tr("Use spatial features"), checked=True)
        self.diverse = QCheckBox(tr("Keep each batch diverse"), checked=True)
        self.histograms = [Histogram(ranking.name) for ranking in RANKINGS]
        for ranking, plot in zip(RANKINGS, self.histograms):
            plot.setToolTip(heuristic_names()[ranking])
        self.note = plain_label()

        form, plots, table = QFormLayout(), QGridLayout(), QGridLayout()
        form.addRow(tr("Heuristic"), self.heuristic)
        form.addRow(tr("Pixels in a batch"), self.count)
        self.cells = [[QLabel() for _ in indicator_names()] for _ in RANKINGS]
        for position, name in enumerate(indicator_names().values()):
            table.addWidget(QLabel(name), position + 1, 0)
        for index, (ranking, cells) in enumerate(zip(RANKINGS, self.cells)):
            plots.addWidget(self.histograms[index], *divmod(index, 2))
            for row, cell in enumerate([QLabel(ranking.name), *cells]):
                table.addWidget(cell, row, index + 1)
        column(self, form, plots, self.note, table, self.spatial, self.diverse, margin=0)

    def show_rationale(self, rationale: Rationale | None) -> None:
        rankings = {own.heuristic: own for own in rationale.rankings} if rationale else {}
        for heuristic, plot, cells in zip(RANKINGS, self.histograms, self.cells):
            ranking = rankings.get(heuristic)
            plot.counts = ranking.histogram if ranking else []
            plot.mean = ranking.indicators.mean if ranking else 0
            plot.quartile = ranking.indicators.first_quartile if ranking else 0
            plot.emphasised = rationale is not None and rationale.heuristic == heuristic
            plot.note = tr("in use") if plot.emphasised else ""
            plot.update()
            for field, cell in zip(indicator_names(), cells):
                cell.setText(f"{getattr(ranking.indicators, field):.2f}" if ranking else "")
                cell.setStyleSheet("font-weight: bold" if plot.emphasised else "")
        if rationale is None:
            self.note.setText(tr("Until two classes have labels, pixels are chosen for variety."))
            return
        legend = tr("Uncertain pixels lie left. Solid line: average; dotted: first quartile.")
        self.note.setText(f"{legend} {two_class_note()}" if rationale.class_count == 2 else legend)
