"""Reports of active labelling: one suggestion, or the paper's experiment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, astuple

import numpy as np

from ..core.enums import RANKINGS
from ..core.i18n import listed, tr
from ..core.names import heuristic_names, indicator_names, two_class_note
from ..core.protocol import Indicators, LearningCurve, Rationale
from ..core.scoring import per_class
from .page import COLOURS, Page


def suggestion_report(rationale: Rationale | None) -> Page:
    page = Page(tr("Suggested pixels"))
    if rationale is None:
        page.text(tr("Fewer than two classes have labels, so the pixels were chosen for variety."))
        return page
    page.text(tr("The pixels were chosen by {name}.", name=heuristic_names()[rationale.heuristic]))
    if rationale.class_count == 2:
        page.text(two_class_note())
    _indicator_table(page, [ranking.indicators for ranking in rationale.rankings])
    page.text(tr("Small values are uncertain pixels. Lines mark the average and first quartile."))
    with page.plots(len(RANKINGS), tr("Histograms of the four rankings")) as panels:
        for axes, ranking in zip(panels, rationale.rankings):
            counts = ranking.histogram
            axes.bar(np.arange(len(counts)) / len(counts), counts, 1 / len(counts), align="edge")
            axes.axvline(ranking.indicators.mean, color=COLOURS[1])
            axes.axvline(ranking.indicators.first_quartile, color=COLOURS[1], linestyle=":")
            axes.set(title=ranking.heuristic.name, ylabel=tr("Pixels"))
    return page


def labels_report(classes: Sequence[str], held_out: np.ndarray, mapped: np.ndarray) -> Page:
    """`held_out` is the labels' confusion matrix, and `mapped` each class's pixels in the map."""
    page = Page(tr("Map from labelled pixels"))
    rows = zip(classes, held_out.sum(0), per_class(held_out)[:, 1], mapped / mapped.sum())
    page.table(
        (tr("Class"), tr("Labelled pixels"), tr("Recognised when held out"), tr("Mapped")),
        [(name, n, f"{right:.0%}" if n else "", f"{share:.1%}") for name, n, right, share in rows],
    )
    page.text(
        tr(
            "Each fifth of the labels was held out in turn. This shows which classes need more "
            "labels. It is not the map's accuracy, which takes random points."
        )
    )
    page.heading(tr("What held-out labels were taken for"))
    page.table((tr("Labelled as"), *classes), [(n, *row) for n, row in zip(classes, held_out.T)])
    return page


def simulation_report(runs: Sequence[LearningCurve], setting: Sequence[tuple[str, object]]) -> Page:
    page, names = Page(tr("Simulated labelling")), heuristic_names()
    page.table((), setting)
    page.heading(tr("Kappa as labels are added"))
    page.text(tr("Lines are means over the repeats; bands are their standard errors."))
    rows = []
    with page.plots(1, tr("Kappa against the number of labels added")) as (axes,):
        for heuristic in dict.fromkeys(run.heuristic for run in runs):
            own = [run for run in runs if run.heuristic == heuristic]
            kappas, added = np.array([run.kappas for run in own]), np.array(own[0].labels)
            mean, error = kappas.mean(0), kappas.std(0) / np.sqrt(max(len(own) - 1, 1))
            axes.plot(added - added[0], mean, label=names[heuristic])
            axes.fill_between(added - added[0], mean - error, mean + error, alpha=0.15)
            used = sorted({run.used.name for run in own})
            name = names[heuristic] + ("" if heuristic else f" ({listed(used)})")
            rows.append((name, f"{mean[0]:.3f}", f"{mean[-1]:.3f} ± {error[-1]:.3f}"))
        axes.set(xlabel=tr("Labels added"), ylabel=tr("Kappa"))
        axes.legend(frameon=False)
    page.table((tr("Heuristic"), tr("First kappa"), tr("Last kappa")), rows)
    page.heading(tr("Histogram indicators at the first iteration"))
    means = np.mean([[astuple(own) for own in run.indicators] for run in runs], 0)
    _indicator_table(page, [Indicators(*row) for row in means.tolist()])
    return page


def _indicator_table(page: Page, table: Sequence[Indicators]) -> None:
    titles, names = indicator_names(), heuristic_names()
    rows = [
        (names[ranking], *(f"{asdict(own)[field]:.2f}" for field in titles))
        for ranking, own in zip(RANKINGS, table)
    ]
    page.table((tr("Heuristic"), *titles.values()), rows)
