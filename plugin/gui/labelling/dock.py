"""The dock's widgets, and how they show a session."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from qgis.gui import QgsDockWidget, QgsFieldComboBox, QgsFileWidget
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFormLayout,
    QFrame,
    QLabel,
    QProgressBar,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from ...core.i18n import listed, tr
from ..widgets import Filter, button, column, layer_box, plain_label, row, section
from .assistant import CHIP
from .class_panel import ClassPanel
from .pictures import chip_picture
from .plots import ChipView, Curve
from .rationale_panel import RationalePanel
from .session import Session
from .tool import SKIP_KEY, UNDO_KEY

NO_PREVIEW, CLASS_PREVIEW, UNCERTAINTY_PREVIEW = range(3)


class Dock(QgsDockWidget):
    def __init__(self, takes_key: Callable[[QKeyEvent], bool]) -> None:
        super().__init__(tr("Floewise labelling"))
        self.setObjectName("FloewiseLabelling")
        self._takes_key = takes_key
        self.raster, self.advice, self.problem = (
            layer_box(Filter.RasterLayer),
            plain_label(),
            plain_label(),
        )
        self.problem.setStyleSheet("border: 1px solid #e8710a; padding: 4px")
        self.retry, self.set_up = button(tr("Try again")), button(tr("Set up the engine…"))
        self.busy = QProgressBar(textVisible=False, maximum=0, maximumHeight=4)
        policy = self.busy.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.busy.setSizePolicy(policy)

        self.chip, self.profile = ChipView(4 * CHIP), Curve(tr("Bands"), 4 * CHIP)
        self.classes = ClassPanel()
        self.skip = button(tr("Skip ({key})", key=SKIP_KEY))
        self.undo = button(tr("Undo ({key})", key=UNDO_KEY))
        self.labelling = button(tr("Label on the map"))
        self.labelling.setCheckable(True)

        self.preview = QComboBox()
        self.preview.addItems([tr("No preview"), tr("Preview classes"), tr("Preview uncertainty")])
        self.changes = Curve(tr("Map changed by each batch"), 70)
        self.changes.setToolTip(
            tr("When it stays low, more labels add little. It is not accuracy.")
        )
        self.save, self.saved_in = button(tr("Classify the whole raster…")), plain_label()
        self.rationale = RationalePanel()

        self.existing = layer_box(Filter.VectorLayer)
        self.field, self.adopt = QgsFieldComboBox(), button(tr("Add its labels"))
        self.existing.layerChanged.connect(self.field.setLayer)
        self.model, self.land = QgsFileWidget(), layer_box(Filter.PolygonLayer)
        self.model.setFilter(tr("Floewise models") + " (*.floewise)")
        start = QFormLayout()
        start.addRow(tr("Model"), self.model)
        start.addRow(tr("Leave out"), self.land)
        start.addRow(tr("Labelled layer"), self.existing)
        start.addRow(tr("Class field"), self.field)
        start.addRow(self.adopt)

        self.checked, self.per_class = (
            layer_box(Filter.RasterLayer),
            QSpinBox(minimum=2, maximum=1000, value=25),
        )
        self.validate, self.report = (
            button(tr("Label random points")),
            button(tr("Accuracy report")),
        )
        self.validate.setCheckable(True)
        check = QFormLayout()
        check.addRow(tr("Map"), self.checked)
        check.addRow(tr("Points per class"), self.per_class)
        check.addRow(row(self.validate, self.report))

        self.why = section(tr("Why these pixels"), self.rationale)
        self.start = section(tr("Start from what you have"), start)
        self.check = section(tr("Check a map's accuracy"), check)
        self.work, self.learning, body = QWidget(), QWidget(), QWidget()
        column(self.learning, self.preview, self.changes, self.save, self.why, self.start, margin=0)
        actions = row(self.labelling, self.skip, self.undo)
        parts = row(self.chip, self.profile), self.classes, actions, self.learning, self.check
        column(self.work, *parts, self.saved_in, margin=0)
        heading = row(QLabel(tr("Raster")), self.raster)
        heading.setStretch(1, 1)
        trouble = self.problem, self.retry, self.set_up
        column(body, heading, *trouble, self.advice, self.busy, self.work, margin=6).addStretch()
        self.scroller = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        self.scroller.setWidget(body)
        self.scroller.setMinimumWidth(320)
        self.setWidget(self.scroller)
        self.show_problem("")
        self.show_session(None, ())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._takes_key(event):
            super().keyPressEvent(event)

    def show_problem(
        self, message: str, *, can_retry: bool = False, lacks_engine: bool = False
    ) -> None:
        self.problem.setText(message)
        self.problem.setVisible(bool(message))
        self.retry.setVisible(can_retry)
        self.set_up.setVisible(lacks_engine)

    def show_session(self, session: Session | None, bands: Sequence[int]) -> None:
        """`bands` are those that the map shows as red, green and blue."""
        self.work.setVisible(session is not None)
        self.busy.setVisible(session is not None and session.asking)
        if session is None:
            self.advice.setText(
                tr(
                    "Add a raster to the project and choose it above. Floewise then asks you about "
                    "the few pixels that help most, and maps the rest."
                )
            )
            return
        self.advice.setText(session.advice())
        counts, validating = Counter(session.named().values()), not session.learns
        self.classes.show_classes(
            session.labels.colours, counts, can_label=session.current is not None
        )
        self.undo.setEnabled(session.can_undo)
        self.skip.setText(
            tr("Skip ({key})", key=SKIP_KEY)
            if session.current in session.candidates
            else tr("Next ({key})", key=SKIP_KEY)
        )
        self.learning.setVisible(not validating)
        self.validate.setChecked(validating)
        self.report.setEnabled(validating)
        self.save.setEnabled(len(counts) > 1 or bool(counts and session.setup.model))
        self.saved_in.setText(
            tr("Labels are saved at once in the layer {name}.", name=session.labels.layer.name())
        )
        self.rationale.show_rationale(session.rationale)
        labels, changed = zip(*session.changes) if session.changes else ((), ())
        self.changes.show_values(labels, changed, f"{changed[-1]:.1%}" if changed else "", floor=0)

        chip = session.chip
        self.chip.image = None if chip is None else chip_picture(chip, bands)
        self.chip.update()
        values = (
            []
            if chip is None
            else [v for v in chip[:, CHIP // 2, CHIP // 2].tolist() if np.isfinite(v)]
        )
        note = listed(
            f"{v:.3g}" for v in (values if len(values) <= 3 else (min(values), max(values)))
        )
        self.profile.show_values(
            range(len(values)), values, note if len(values) <= 3 else note.replace(", ", " … ")
        )
