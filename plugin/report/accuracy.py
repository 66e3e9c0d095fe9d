"""The accuracy report, and cross-validation's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core import scoring
from ..core.i18n import tr
from ..core.protocol import FoldScore
from .page import Page, literal


@dataclass(frozen=True)
class MethodScore:
    """How one method did on one fold of a cross-validation."""

    method: str
    fold: int
    score: FoldScore
    edge_distance: float | None  # in km

    def figure(self, name: str) -> float | None:
        return self.edge_distance if name == "edge_distance" else getattr(self.score, name)


def percent(share: float | None) -> str:
    return "" if share is None or np.isnan(share) else f"{share:.1%}"


def kilometres(distance: float | None) -> str:
    return "" if distance is None or np.isnan(distance) else f"{distance:.1f} km"


def _between(*ends: str) -> str:
    return " (" + "\N{NO-BREAK SPACE}\N{EN DASH}\N{NO-BREAK SPACE}".join(ends) + ")"


def accuracy_report(
    names: Sequence[str],
    matrix: np.ndarray,
    areas: np.ndarray,
    estimates: scoring.Estimates | None,
    notes: Sequence[str],
    *,
    in_square_kilometres: bool,
) -> Page:
    page, scored = Page(tr("Map accuracy")), estimates.matrix if estimates else matrix
    overall = percent(scoring.accuracy(scored))
    overall += _between(*map(percent, estimates.overall.interval())) if estimates else ""
    facts = [
        (tr("Overall accuracy"), overall),
        (tr("Kappa"), f"{scoring.kappa(scored):.3f}"),
        (tr("Pixels compared"), f"{matrix.sum():,}"),
    ]
    page.table((), facts)
    for note in notes:
        page.text(note)

    page.heading(tr("Classes"))
    unit = "km²" if in_square_kilometres else tr("pixels")
    header = [tr("Class"), tr("User's accuracy"), tr("Producer's accuracy"), "F1", "IoU"]
    header.append(tr("Mapped area ({unit})", unit=unit))
    scores = scoring.per_class(scored)
    rows = [
        [name, *map(percent, row), f"{area:,.2f}"] for name, row, area in zip(names, scores, areas)
    ]
    if estimates:
        header.append(tr("Estimated true area ({unit})", unit=unit))
        for k, row in enumerate(rows):
            for place, found in ((1, estimates.users), (2, estimates.producers)):
                row[place] += _between(*map(percent, found.interval()[:, k])) if row[place] else ""
            ends = (f"{end:,.2f}" for end in estimates.areas.interval(areas.sum())[:, k])
            row.append(f"{estimates.areas.value[k]:,.2f}{_between(*ends)}")
    page.table(header, rows)

    page.heading(tr("Confusion matrix"))
    corner = tr("Map (rows), truth (columns)")
    page.table(
        [corner, *names], [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, matrix)]
    )
    with page.plots(1, tr("Confusion matrix")) as (axes,):
        image = axes.imshow(scored / np.maximum(scored.sum(0), 1e-12), cmap="Blues", vmin=0, vmax=1)
        ticks, shown = list(range(len(names))), [literal(name) for name in names]
        axes.set(
            xticks=ticks, yticks=ticks, xlabel=tr("Truth"), ylabel=tr("Map"), yticklabels=shown
        )
        axes.set_xticklabels(shown, rotation=35, ha="right")
        axes.figure.colorbar(image, label=tr("Share of the true class"))
    return page


def cross_validation_report(
    scores: Sequence[MethodScore], setting: Sequence[tuple[str, object]]
) -> Page:
    page = Page(tr("Cross-validation"))
    page.table((), setting)
    methods = list(dict.fromkeys(score.method for score in scores))
    measures = [
        ("proportion_error", tr("Error of held-out shares")),
        ("accuracy", tr("Pixel accuracy")),
        ("concentration_r2", tr("Concentration R²")),
        ("stage_f1", tr("Stage F1")),
        ("edge_distance", tr("Mean distance between the ice edges")),
    ]
    measures = [
        (key, title) for key, title in measures if any(s.figure(key) is not None for s in scores)
    ]

    def folds(method: str, key: str) -> np.ndarray:
        own = [(s.figure(key), s.score.pixels) for s in scores if s.method == method]
        own = [pair for pair in own if pair[0] is not None]
        return np.array(own).reshape(-1, 2).T

    def pooled(method: str, key: str) -> float:
        values, weights = folds(method, key)
        power = 2 if key == "proportion_error" else 1
        return (
            float(np.average(values**power, weights=weights) ** (1 / power))
            if len(values)
            else np.nan
        )

    def shown(method: str, key: str) -> str:
        value = pooled(method, key)
        return kilometres(value) if key == "edge_distance" else percent(value)

    page.heading(tr("Held-out bags"))
    rows = [[method, *(shown(method, key) for key, _ in measures)] for method in methods]
    page.table([tr("Method"), *(title for _, title in measures)], rows)
    page.text(tr("Bars are over all folds, and dots are single folds."))
    for key, title in measures:
        scale, unit = (1, "km") if key == "edge_distance" else (100, "%")
        with page.plots(1, title, size=(6.5, 0.9 + 0.5 * len(methods))) as (axes,):
            axes.barh(methods, [scale * pooled(method, key) for method in methods], alpha=0.6)
            for position, method in enumerate(methods):
                values = scale * folds(method, key)[0]
                axes.plot(values, [position] * len(values), "o", color="#1c2430", ms=3)
            axes.set_xlabel(f"{title} ({unit})")
            axes.invert_yaxis()
    return page
