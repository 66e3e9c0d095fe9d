"""The training report: how learning went, and where chart and imagery disagree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.chips import Bounds
from ..core.enums import Method
from ..core.i18n import listed, tr
from ..core.names import method_names
from ..core.protocol import ClassAreas, Trained
from .maps import Rings, draw_areas, draw_lines, frame, number_areas
from .page import COLOURS, Page, literal

_MOST_CONTRADICTED = 10
_WORTH_NAMING = 0.1
_MOST_PANELS = 12
_MOST_MAPS = 4


@dataclass(frozen=True)
class BagName:
    scene: str
    number: int
    charted: str
    outline: Callable[[], Rings]  # in the pixels of its scene
    backdrop: Callable[[], tuple[np.ndarray, int]]  # a picture of that scene, and its step


def training_report(trained: Trained, bounds: Bounds, names: Sequence[BagName]) -> Page:
    record, classes = trained.record, trained.model.names
    summary, published = record.summary, trained.model.method == Method.PUBLISHED
    page = Page(tr("Floewise training report"))
    page.table(
        (),
        [
            (tr("Method"), method_names()[trained.model.method]),
            (tr("Classes"), listed(np.array(classes)[record.learnt], 64)),
            (tr("Scenes"), summary.scenes),
            (tr("Bags"), summary.bags),
            (tr("Labelled pixels"), summary.labelled_pixels),
            (tr("Seed"), summary.seed),
            (tr("Error of the mapped shares"), f"{summary.proportion_error:.1%}"),
            (tr("Difference from the chart in a typical polygon"), f"{summary.chart_error:.1%}"),
        ],
    )
    page.text(
        tr(
            "These figures compare the model with the charts that it learnt from. "
            "They are not its accuracy on pixels."
        )
    )
    _areas(page, classes, summary.areas)
    if len(record.curve):
        _learning_curve(page, record.curve, record.kept_round, published=published)
    _shares(page, classes, bounds, record.shares, record.held_out)
    _contradictions(page, classes, bounds, record.usual_shares, names)
    return page


def _areas(page: Page, classes: Sequence[str], areas: ClassAreas) -> None:
    page.heading(tr("Charted against mapped area"))
    page.text(tr("As shares of the pixels learnt from, before any guidance by the chart."))
    rows = zip(classes, areas.least, areas.most, areas.mapped)
    page.table(
        (tr("Class"), tr("Charted"), tr("Mapped")),
        [
            (name, " \u2013 ".join(dict.fromkeys([f"{least:.1%}", f"{most:.1%}"])), f"{mapped:.1%}")
            for name, least, most, mapped in rows
            if most or mapped
        ],
    )


def _learning_curve(page: Page, curve: np.ndarray, kept: int, *, published: bool) -> None:
    page.heading(tr("Learning curve"))
    with page.plots(2, tr("Loss and share error during training")) as (loss, error):
        loss.plot(curve[:, 0], curve[:, 1])
        loss.set_ylabel(tr("Training loss"))
        error.plot(curve[:, 0], 100 * curve[:, 2])
        error.set_ylabel(
            tr("Share error, validation bags (%)") if published else tr("Share error (%)")
        )
        for axes in (loss, error):
            axes.axvline(kept, color=COLOURS[1], linestyle=":", label=tr("model kept"))
            axes.set_xlabel(tr("Epoch") if published else tr("Round"))
            axes.set_ylim(bottom=0)
            axes.locator_params("x", integer=True)
        error.legend(frameon=False)


def _shares(
    page: Page, classes: Sequence[str], bounds: Bounds, shares: np.ndarray, held_out: np.ndarray
) -> None:
    page.heading(tr("Charted against predicted share"))
    page.text(tr("Each dot is a bag, and its line the range that the chart allows."))
    shown = (
        [1] if len(classes) == 2 else np.flatnonzero(bounds.upper.any(0))[:_MOST_PANELS].tolist()
    )
    central = bounds.central()
    groups = ((~held_out, tr("training")), (held_out, tr("validation")))
    with page.plots(len(shown), tr("Charted against predicted share per bag")) as panels:
        for axes, k in zip(panels, shown):
            axes.plot([0, 1], [0, 1], color="#999999", linewidth=1)
            for (bags, name), colour in zip(groups, COLOURS):
                if bags.any():
                    sides = bounds.lower[bags, k], bounds.upper[bags, k]
                    axes.hlines(shares[bags, k], *sides, color=colour, alpha=0.35)
                    axes.plot(central[bags, k], shares[bags, k], "o", ms=4, c=colour, label=name)
            axes.set(title=literal(classes[k]), xlabel=tr("Charted"), ylabel=tr("Predicted"))
            axes.set_aspect("equal")
        if held_out.any():
            panels[0].legend(frameon=False)


def _contradictions(
    page: Page, classes: Sequence[str], bounds: Bounds, shares: np.ndarray, names: Sequence[BagName]
) -> None:
    page.heading(tr("Polygons that the imagery contradicts most"))
    misfit = np.nan_to_num(bounds.misfit(shares))
    worst = [b for b in np.argsort(-misfit)[:_MOST_CONTRADICTED] if misfit[b] >= _WORTH_NAMING]
    if not worst:
        page.text(tr("None: every polygon agrees with the imagery to within a tenth."))
        return
    page.text(tr("The chart or the model is wrong in these. Predictions are means over training."))
    _contradiction_maps(page, names, worst)
    page.table(
        (tr("Scene"), tr("Feature id"), tr("Charted"), tr("Predicted"), tr("Difference")),
        [
            (
                names[b].scene,
                names[b].number,
                names[b].charted,
                listed(f"{s:.0%} {name}" for s, name in zip(shares[b], classes) if s >= 0.05),
                f"{misfit[b]:.0%}",
            )
            for b in worst
        ],
    )


def _contradiction_maps(page: Page, names: Sequence[BagName], worst: Sequence[int]) -> None:
    for scene in list(dict.fromkeys(names[b].scene for b in worst))[:_MOST_MAPS]:
        own = [names[b] for b in worst if names[b].scene == scene]
        borders = [ring for name in names if name.scene == scene for ring in name.outline()]
        with page.plots(1, tr("Map of the contradicted polygons"), size=(8.5, 6.5)) as (axes,):
            picture, step = own[0].backdrop()
            low, high = np.nanpercentile(picture, [1, 99])
            extent = (0, step * picture.shape[1], step * picture.shape[0], 0)
            axes.imshow(picture, "gray", vmin=low, vmax=high, extent=extent)
            areas = [name.outline() for name in own]
            draw_areas(axes, areas, COLOURS[1], tr("Contradicted"))
            draw_lines(axes, borders, "#00b7eb", tr("Ice chart"))
            number_areas(axes, areas, [name.number for name in own])
            frame(axes, borders)
            axes.invert_yaxis()
            axes.set_title(literal(scene))
