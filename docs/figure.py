"""Draws images/greenland.png after `make bench ONLY=real_ice`.

python plugin/bridge/launch.py docs.figure
"""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from osgeo import gdal

from ..plugin.core.paths import ROOT
from ..tests.benchmarks.real_ice import RealIce
from ..tests.paths import REAL_DATA

MARGINAL_ZONE = slice(490, 700), slice(450, 920)


def main() -> None:
    maps = RealIce()
    hh = gdal.Open(str(REAL_DATA / "seaice/greenland/scene.tif")).ReadAsArray()[0]
    bag, rows = maps.bags()
    charted = np.full(bag.shape, np.nan)
    for number, row in rows.items():
        charted[bag == number] = (row["lo_1"] + row["hi_1"]) / 2

    figure = Figure((15, 2.9), constrained_layout=True)
    image, *shares = figure.subplots(1, 3)
    image.imshow(hh[MARGINAL_ZONE], cmap="gray")
    for axes, ice in zip(shares, (charted, maps.probability("greenland", 0))):
        shown = axes.imshow(ice[MARGINAL_ZONE], cmap="Blues_r", vmin=0, vmax=1)
    figure.colorbar(shown, ax=shares, label="Share of ice", shrink=0.75, pad=0.01)
    titles = "Sentinel-1 HH, Greenland, 24 January 2018", "DMI's chart", "Floewise"
    for axes, title in zip((image, *shares), titles):
        axes.set(title=title, xticks=[], yticks=[], facecolor="#8c8577")
    figure.savefig(ROOT / "docs" / "images" / "greenland.png", dpi=120, bbox_inches="tight")
