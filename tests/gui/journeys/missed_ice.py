"""For the benchmarks: click on ice that the map has missed, and train again."""

from journeys.correcting import mapping_and_opening_the_dock, training
from journeys.screen import FACTS, canvas, click, pause, picture, press


def journey():
    _, control = yield from mapping_and_opening_the_dock()
    session, overlay = control.session, control.view.overlay

    def is_idle():
        return overlay.preview and not session.background.busy

    for pixel in FACTS["pixels"]:
        yield is_idle
        overlay.centre_on(pixel, zoom=False)
        yield pause()
        click(canvas.viewport(), overlay.on_screen(pixel).toPoint())
        yield lambda: session.region and is_idle()
        yield pause()
        picture("missed-ice")
        press("2")
    yield from training(control.dock)
