"""For the benchmarks: how long each action holds the window, and how long until it is done."""

import json
import time
from pathlib import Path

import qgis.utils
from osgeo import gdal
from qgis.utils import iface

from journeys.screen import (
    canvas,
    choose,
    pause,
    press,
)


def journey():
    rows = []

    def timed(title, action, done=lambda: True):
        started = time.perf_counter()
        action()
        held = time.perf_counter() - started
        if not done():
            yield done
        rows.append((title, round(1000 * held), round(1000 * (time.perf_counter() - started))))

    utils, truth = qgis.utils, gdal.Open("truth.tif").ReadAsArray().ravel()
    yield from timed(
        "Load the plugin", lambda: (utils.loadPlugin("floewise"), utils.startPlugin("floewise"))
    )
    plugin, raster = utils.plugins["floewise"], iface.addRasterLayer("scene.tif", "scene")
    yield pause()
    yield from timed("Open the dock", plugin.actions["label"].trigger)
    control, dock = plugin.labelling, plugin.labelling.dock

    def ready():
        return control.session.current is not None and not control.session.asking

    def label():
        press(str(truth[control.session.current] + 1))

    yield from timed("First candidates", lambda: choose(dock.raster, raster), ready)
    dock.classes.presets.menu().actions()[0].trigger()
    for _ in range(28):
        yield ready
        label()
    yield from timed("Label a pixel", label, lambda: control.session.closeup is not None)
    yield from timed("Label the last, and get the next batch", label, ready)
    overlay = control.view.overlay
    yield from timed("Preview", lambda: dock.preview.setCurrentIndex(1), lambda: overlay.preview)

    def until_previewed(title, action):
        yield lambda: ready() and not control.session.background.busy and not canvas.isDrawing()
        yield pause()
        before = overlay.preview
        yield from timed(title, action, lambda: overlay.preview is not before)

    yield from until_previewed("Label, and update the preview", label)
    yield from until_previewed("Preview the whole scene", canvas.zoomToFullExtent)
    yield from until_previewed("Label, and update that", label)
    yield from timed("Undo", lambda: press("z"), ready)
    Path("timings.json").write_text(json.dumps(rows))
