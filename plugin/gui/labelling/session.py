"""One raster being labelled: the candidates, the current pixel, and what can be done with them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np
from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...bridge.interpreter import Interpreter
from ...core.classes import MAX_CLASSES
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.meanings import class_key, same_as
from ...core.protocol import PreviewBlock, Query, Rationale, Suggestion
from ...geo.raster.colours import class_colour
from ...geo.raster.grid import Window
from ...geo.raster.scene import Scene
from ...geo.samples.label_layer import LabelLayer
from ...geo.vector.reproject import polygons_in
from ...workflows.land import are_of_sea_ice
from ..background import Background
from .assistant import CHIP, Assistant, Closeup, Setup


class Session(QObject):
    """Pixels are ids, as in `geo.samples.patches`. A failure to save raises UserError."""

    changed = pyqtSignal()
    moved = pyqtSignal(object)  # to a pixel that the map should centre on
    learnt = pyqtSignal()  # whenever the preview may have changed
    learns = True  # whether its labels train a model, or only check a map

    def __init__(self, scene: Scene, labels: LabelLayer, python: Interpreter) -> None:
        super().__init__()
        self.scene, self.labels = scene, labels
        self.setup, self.query = Setup(), Query()
        self.candidates: list[int] = []
        self.current: int | None = None
        self.closeup: Closeup | None = None
        self.region: QgsGeometry | None = None  # that a label would be given to
        self.snaps = True  # whether a pixel stands for its whole floe or lead
        self.rationale: Rationale | None = None
        self.changes: list[tuple[int, float]] = []  # labels, and the share of the map they changed
        self.asking = self._were_of_ice = False
        self._leading = True  # false once the analyst labels a pixel of their own choosing
        self._skipped: set[int] = set()
        self._undoing: list[tuple[int, Callable[[], None]]] = []
        self.background = Background()
        self.background.failed.connect(self._stop_asking)
        self.assistant = Assistant(scene, python, self.background)

    @property
    def classes(self) -> list[str]:
        return list(self.labels.colours)

    @property
    def can_undo(self) -> bool:
        return bool(self._undoing)

    def class_of(self, pixel: int | None) -> str | None:
        label = None if pixel is None else self.labels.by_pixel.get(pixel)
        return label.name if label else None

    def is_open(self, pixel: int) -> bool:
        return self.class_of(self.labels.covering(pixel)) is None and pixel not in self._skipped

    def named(self) -> dict[int, str]:
        return {pixel: label.name for pixel, label in self.labels.by_pixel.items() if label.name}

    def advice(self) -> str:
        """Say what the analyst should do next."""
        if len(self.classes) < 2:
            return tr("Name at least two classes below, or choose an ice preset.")
        own = self.class_of(self.current)
        if own:
            return tr(
                "This pixel is labelled {name}. Press a class's number to change that.", name=own
            )
        return self._question()

    def report_job(self) -> dict[str, str] | None:
        """Give the parameters of `accuracy`, if these labels can test a map."""
        return None

    def close(self) -> None:
        self.background.close(self.assistant.close)

    def configure(self, setup: Setup, query: Query) -> None:
        self.query = query
        if setup is not self.setup:
            self.setup, self.changes = setup, []
        if setup.model or setup.origin:
            self.asking = True
            work = partial(self.assistant.model_classes, setup)
            self.background.submit("suggest", work, self._adopt_classes)
            self.changed.emit()
        else:
            self.ask()

    def ask(self) -> None:
        """For a new batch of candidates."""
        arguments = self.setup, self._training(), self.classes, set(self._skipped), self.query
        self.asking, self._were_of_ice = True, are_of_sea_ice(self.classes)
        then = partial(self._receive, len(self.named()))
        self.background.submit("suggest", partial(self.assistant.suggest, *arguments), then)
        self.changed.emit()

    def preview(self, window: Window, then: Callable[[PreviewBlock | None], None]) -> None:
        work = partial(self.assistant.preview, self._training(), self.classes, window)
        self.background.submit("preview", work, then)

    def select(self, pixel: int | None, *, centre: bool = False) -> None:
        self.current, self.closeup, self.region = pixel, None, None
        if pixel is not None:
            self._look(snap=self.snaps and self.setup.spatial and pixel not in self.labels.by_pixel)
            if centre:
                self.moved.emit(pixel)
        self.changed.emit()

    def set_snapping(self, on: bool) -> None:
        self.snaps = on
        self.select(self.current)

    def outline(self, drawn: QgsGeometry) -> None:
        """Take all that the analyst has drawn around, but for what has a label already."""
        grid = self.scene.grid
        region = self.labels.unclaimed(polygons_in(drawn.makeValid().intersection(grid.outline())))
        if self.learns and not region.isEmpty():
            self.current = grid.pixel_at(region.pointOnSurface().asPoint())
            self.closeup, self.region = None, region
            self._look(snap=False)
            self.changed.emit()

    def label(self, position: int) -> None:
        pixel = self.current
        if pixel is None or position >= len(self.classes):
            return
        if (
            self.closeup
            and not self.region
            and np.isnan(self.closeup.chip[0, CHIP // 2, CHIP // 2])
        ):
            raise UserError(tr("The raster has no data at this pixel. Pick another."))
        had_point = pixel in self.labels.by_pixel
        restore = partial(self.labels.assign, {pixel: self.class_of(pixel)})
        self.labels.assign({pixel: self.classes[position]}, self.region)
        self._undoing.append(
            (pixel, restore if had_point else partial(self.labels.remove, [pixel]))
        )
        self.learnt.emit()
        self._advance(pixel)

    def next(self) -> None:
        self._leading = True
        self.select(next(filter(self.is_open, self.candidates), None), centre=True)

    def skip(self) -> None:
        if self.current not in self.candidates or self.current is None:
            self.next()
        else:
            self._skipped.add(self.current)
            self._undoing.append((self.current, partial(self._skipped.discard, self.current)))
            self._advance(self.current)

    def undo(self) -> None:
        if self._undoing:
            pixel, restore = self._undoing[-1]
            restore()
            self._undoing.pop()
            self.learnt.emit()
            self.select(pixel, centre=True)
            if pixel not in self.candidates:  # the model has learnt from it already
                self.candidates = [pixel]
                self.ask()

    def add_classes(self, names: list[str]) -> None:
        known = {class_key(name) for name in self.classes}
        fresh = [name for name in names if class_key(name) and class_key(name) not in known]
        if len(known) + len(fresh) > MAX_CLASSES:
            raise UserError(tr("The limit is {most} classes.", most=MAX_CLASSES))
        self.labels.add_classes(fresh)
        if fresh and self.setup.land and are_of_sea_ice(self.classes) != self._were_of_ice:
            self.ask()  # The land is now left out, so the candidates may have changed.
        self.changed.emit()

    def recolour(self, name: str, colour: str) -> None:
        self.labels.set_classes(self.labels.colours | {name: colour})
        self.changed.emit()

    def rename(self, old: str, new: str) -> None:
        if not class_key(new) or class_key(new) in {
            class_key(name) for name in self.classes if name != old
        }:
            raise UserError(tr("Give the class a name that no other has."))
        self.labels.assign({pixel: new for pixel, name in self.named().items() if name == old})
        colours = dict(self.labels.colours)
        position, own = self.classes.index(old), colours.pop(old)
        if own == class_colour(old, position, colours.values()):  # The analyst did not choose it.
            own = class_colour(new, position, colours.values())
        pairs = list(colours.items())
        self._set_classes(dict([*pairs[:position], (new, own), *pairs[position:]]))

    def remove_class(self, name: str) -> None:
        self.labels.remove([pixel for pixel, own in self.named().items() if own == name])
        self._set_classes(
            {own: colour for own, colour in self.labels.colours.items() if own != name}
        )

    def adopt(self, names: dict[int, str]) -> None:
        """Labels from another layer. Pixels that are labelled here keep their classes."""
        known, found = self.classes, list(dict.fromkeys(names.values()))
        alike = {name: same_as(name, known) for name in found}
        self.add_classes([name for name in found if len(alike[name]) != 1])
        own = {name: known[at[0]] if len(at) == 1 else name for name, at in alike.items()}
        fresh = {
            pixel: name for pixel, name in names.items() if self.labels.covering(pixel) is None
        }
        self.labels.assign({pixel: own[name] for pixel, name in fresh.items()})
        self.ask()

    def reload(self) -> None:
        """After the layer was edited with QGIS's own tools."""
        self.labels.reload()
        self._undoing.clear()
        self.ask()

    def _question(self) -> str:
        if self.current in self.candidates:
            return tr(
                "Pixel {number} of {count}: what is it? Press its class's number.",
                number=self.candidates.index(self.current) + 1,
                count=len(self.candidates),
            )
        if self.region:
            return tr("What is the outlined region? Press its class's number.")
        if self.current is not None:
            return tr("What is the pixel that you picked? Press its class's number.")
        if self.asking:
            return tr("Choosing pixels to ask about…")
        return tr("Click a pixel or draw around an area, or go to the next suggestion.")

    def _set_classes(self, colours: dict[str, str]) -> None:
        self.labels.set_classes(colours)
        self._undoing.clear()
        self.ask()

    def _advance(self, done: int) -> None:
        waiting = [pixel for pixel in self.candidates if self.is_open(pixel)]
        self._leading = done in self.candidates
        if not (waiting and self._leading):
            self.ask()
        self.select(waiting[0] if waiting and self._leading else None, centre=True)

    def _receive(self, labels: int, suggestion: Suggestion) -> None:
        self.asking, self.rationale = False, suggestion.rationale
        changed = self.rationale.changed if self.rationale else None
        if changed is not None and (not self.changes or labels > self.changes[-1][0]):
            self.changes.append((labels, changed))
        # The pixel in hand is never snatched away: the next key press is meant for it.
        held = [pixel for pixel in self.candidates if pixel == self.current]
        fresh = [pixel for pixel in suggestion.ids if self.is_open(pixel) and pixel not in held]
        self.candidates = (held + fresh)[: self.query.count]
        if self.current is None and self._leading:
            self.next()
        self.learnt.emit()
        self.changed.emit()

    def _adopt_classes(self, names: list[str]) -> None:
        self.add_classes([name for name in names if not same_as(name, self.classes)])
        self.ask()

    def _training(self) -> dict[int, int]:
        position = {name: number for number, name in enumerate(self.classes)}
        labels = (label for label in self.labels.by_pixel.values() if label.name)
        return {pixel: position[str(label.name)] for label in labels for pixel in label.pixels}

    def _look(self, *, snap: bool) -> None:
        work = partial(self.assistant.closeup, cast(int, self.current), self.named(), snap=snap)
        self.background.submit("chip", work, partial(self._show_closeup, self.current))

    def _show_closeup(self, pixel: int | None, closeup: Closeup) -> None:
        if pixel == self.current:
            self.closeup = closeup
            self.region = (
                self.labels.unclaimed(closeup.region) or None if closeup.region else self.region
            )
            self.changed.emit()

    def _stop_asking(self) -> None:
        self.asking = False
        self.changed.emit()
