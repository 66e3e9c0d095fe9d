"""Draws images/methods.png: python plugin/bridge/launch.py docs.figure"""

from __future__ import annotations

from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from ..plugin.core.paths import ROOT
from ..plugin.engine.device import choose_device
from ..tests.arrays import classify
from ..tests.benchmarks import datasets
from ..tests.benchmarks.runs import Run

COLOURS = {
    "ice": ("#0064ff", "#f2f6fa"),
    "stages": ("#0064ff", "#f0d2fa", "#aa28f0", "#9bd200", "#007800", "#b46432"),
}


def main() -> None:
    """A simulated scene that neither model saw."""
    figure = Figure((13, 6.9), constrained_layout=True)
    for row, (name, colours) in zip(figure.subplots(2, 4), COLOURS.items()):
        scenes = datasets.load(name)
        maps = {"Truth": scenes.truth[0]}
        for title, learner in (("Alter-CNN as published", "published"), ("Default", "default")):
            maps[title] = classify(
                Run(name, learner, "scenes", 0).model(), scenes.images[0], choose_device()
            )[0]
        band = len(colours) > 2
        row[0].imshow(scenes.images[0, int(band)], cmap="gray")
        row[0].set_title(f"Simulated {('HH', 'HV')[band]}")
        for axes, (title, classes) in zip(row[1:], maps.items()):
            axes.imshow(
                classes,
                cmap=ListedColormap(colours),
                vmin=0,
                vmax=len(colours) - 1,
                interpolation="nearest",
            )
            axes.set_title(title)
        for axes in row:
            axes.set(xticks=[], yticks=[])
    figure.savefig(ROOT / "docs" / "images" / "methods.png", dpi=110)
