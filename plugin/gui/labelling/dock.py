"""The dock's widgets, and how they show a session."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from qgis.gui import QgsDockWidget, QgsFieldComboBox, QgsFileWidget
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QFrame,
    QLabel,
    QProgressBar,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from ...core.i18n import tr
from ..widgets import Filter, button, column, layer_box, plain_label, row, section
from .assistant import CHIP, typical
from .band_plot import BandPlot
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

        self.chip, self.profile, self.band = ChipView(3 * CHIP), BandPlot(3 * CHIP), QComboBox()
        self.band.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.band.setFixedWidth(3 * CHIP)
        self.snap = QCheckBox(
            tr("Whole floe or lead"), checked=True, focusPolicy=Qt.FocusPolicy.NoFocus
        )
        self.snap.setToolTip(tr("A label takes in the like pixels around the one in hand."))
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
        self.save, self.saved_in = button(""), plain_label()
        self.rationale = RationalePanel()

        self.existing = layer_box(Filter.VectorLayer)
        self.field, self.adopt = QgsFieldComboBox(), button(tr("Add its labels"))
        self.existing.layerChanged.connect(self.field.setLayer)
        self.model, self.land = QgsFileWidget(), layer_box(Filter.PolygonLayer | Filter.RasterLayer)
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
        closeup = row(self.chip, self.profile), row(self.band, self.snap)
        parts = *closeup, self.classes, actions, self.learning, self.check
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
        is_correcting = session.setup.origin is not None
        self.save.setText(
            tr("Train on the chart and the labels…")
            if is_correcting
            else tr("Classify the whole raster…")
        )
        self.save.setEnabled(
            len(counts) > 1 or bool(counts and (session.setup.model or is_correcting))
        )
        self.classes.adding.setVisible(not is_correcting)
        self.start.setVisible(not is_correcting)
        self.snap.setVisible(session.learns and session.setup.spatial)
        self.saved_in.setText(
            tr("Labels are saved at once in the layer {name}.", name=session.labels.layer.name())
        )
        self.rationale.show_rationale(session.rationale)
        labels, changed = zip(*session.changes) if session.changes else ((), ())
        self.changes.show_values(labels, changed, f"{changed[-1]:.1%}" if changed else "", floor=0)
        self._show_closeup(session, bands)

    def _show_closeup(self, session: Session, bands: Sequence[int]) -> None:
        closeup, colours = session.closeup, session.labels.colours
        self.chip.image = None
        if closeup is None:
            self.profile.show_pixel(self.profile.bands, None, self.profile.ranges)
        else:
            names = [tr("As on the map"), *closeup.bands.names]
            if names != [self.band.itemText(n) for n in range(self.band.count())]:
                self.band.clear()
                self.band.addItems(names)
            chosen = self.band.currentIndex()
            shown = [chosen - 1] * 3 if chosen else bands
            self.chip.image = chip_picture(closeup.chip, closeup.bands, shown)
            ranges = {own: closeup.ranges[n] for n, own in colours.items() if n in closeup.ranges}
            self.profile.show_pixel(closeup.bands, typical(closeup.chip), ranges)
        self.chip.update()
