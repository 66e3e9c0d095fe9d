"""One progress bar over several steps, with the time left in each."""

from __future__ import annotations

import time

from qgis.core import QgsProcessingFeedback

from ..core.errors import Canceled
from ..core.i18n import tr

_SECONDS_BETWEEN_ESTIMATES = 5.0


class Progress:
    """A reporter over Processing's feedback."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback = feedback
        self._span, self._end = 100.0, 100.0
        self._part = (0.0, 100.0)
        self._title = ""
        self._first: tuple[float, float] | None = None
        self._next_estimate = 0.0
        self._begun = False

    def quiet(self) -> Progress:
        """Make one for a small piece of the work. It says nothing, but hears Cancel."""
        feedback = QgsProcessingFeedback(False)
        own = Progress(feedback)
        own.check_canceled = self.check_canceled  # type: ignore[method-assign]
        return own

    def part(self, start: float, end: float) -> None:
        """The steps that follow share this stretch of the bar, in percent."""
        self._part = (start, end)
        self._begun = False

    def step(self, title: str, until: float) -> None:
        """Begin a step that ends `until` of the way, from 0 to 1, through the present part."""
        low, high = self._part
        start = self._end if self._begun else low
        self._end, self._begun = low + until * (high - low), True
        self._span, self._title, self._first = self._end - start, title, None
        self._feedback.setProgressText(title)
        self.progress(0)

    def info(self, message: str) -> None:
        self._feedback.pushInfo(message)

    def warn(self, message: str) -> None:
        self._feedback.pushWarning(message)

    def check_canceled(self) -> None:
        if self._feedback.isCanceled():
            raise Canceled

    def progress(self, fraction: float) -> None:
        self.check_canceled()
        percent = self._end - (1 - fraction) * self._span
        self._feedback.setProgress(max(percent, self._feedback.progress()))
        now = time.monotonic()
        if self._first is None:
            if fraction > 0:  # timed from here, so that starting up does not count
                self._first, self._next_estimate = (now, fraction), now + 1
        elif now >= self._next_estimate and self._first[1] < fraction < 1:
            started, done = self._first
            left = (now - started) * (1 - fraction) / (fraction - done)
            self._next_estimate = now + max(_SECONDS_BETWEEN_ESTIMATES, left / 10)
            self._feedback.setProgressText(
                tr("{step}: about {time} left", step=self._title, time=_duration(left))
            )


def _duration(seconds: float) -> str:
    if seconds < 90:
        return tr("{count} s", count=max(round(seconds), 1))
    return tr("{count} min", count=round(seconds / 60))
