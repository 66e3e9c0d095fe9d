"""The one look of every report. All text is escaped on its way in."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = ("#1f6fb2", "#d9730d", "#2e8b57", "#b0407f", "#6a5acd", "#6b6b6b", "#b8a000")
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 60em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.6em; border-bottom: 3px solid #1f6fb2 }
h2 { font-size: 1.15em; margin-top: 1.8em }
img { max-width: 100% }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .8em; text-align: left; border-bottom: 1px solid #d8dee6 }
th { background: #eef3f8 }
"""


def literal(text: str) -> str:
    """For plots, where dollar signs would start a formula and an underscore hide a legend entry."""
    return text.replace("$", r"\$").lstrip("_")


class Page:
    def __init__(self, title: str) -> None:
        self._parts = [
            f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{escape(title)}</title>',
            f"<style>{_STYLE}</style></head><body><h1>{escape(title)}</h1>",
        ]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(self, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
        def line(tag: str, cells: Sequence[object]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(str(c))}</{tag}>" for c in cells) + "</tr>"

        body = "\n".join(line("td", row) for row in rows)
        self._parts.append(
            f"<div><table>{line('th', header) if header else ''}{body}</table></div>"
        )

    @contextmanager
    def plots(
        self, count: int, description: str, size: tuple[float, float] | None = None
    ) -> Iterator[list[Axes]]:
        """Axes to draw on, up to three abreast."""
        from matplotlib.figure import Figure  # slow, so only when a report is wanted

        across = 2 if count == 4 else min(count, 3)
        down = -(-count // across)
        size = size or ((6.5, 4.0) if count == 1 else (9.5, 3.5 * down))
        figure = Figure(size, constrained_layout=True)
        panels = [figure.add_subplot(down, across, n + 1) for n in range(count)]
        for axes in panels:
            axes.set_prop_cycle(color=COLOURS)
            axes.spines["top"].set_visible(False)
            axes.spines["right"].set_visible(False)
        yield panels
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=100)
        data = base64.b64encode(picture.getvalue()).decode()
        self._parts.append(
            f'<p><img alt="{escape(description)}" src="data:image/png;base64,{data}">'
        )

    def save(self, path: str) -> None:
        Path(path).write_text("\n".join([*self._parts, "</body></html>"]), encoding="utf-8")
