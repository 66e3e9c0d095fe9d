"""Failures, and the one way that they become messages for users."""

from __future__ import annotations

import errno
import logging
from pathlib import Path

from .i18n import tr

log = logging.getLogger("floewise")  # QGIS shows it in its Log Messages panel.


class UserError(Exception):
    """A failure whose message names the cause and the remedy, and is shown as it stands."""


class Canceled(Exception):
    """The user pressed Cancel."""


def message_for(error: Exception) -> str:
    """Say what went wrong and what to do. The traceback of a bug goes to the log."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, Canceled):
        return tr("Canceled. Nothing was written.")
    if isinstance(error, OSError):
        return _refusal(error)
    if isinstance(error, MemoryError) or "out of memory" in str(error):
        return tr("Floewise ran out of memory. Close other programs, or set Device to CPU.")
    log.error("Unexpected failure", exc_info=error)
    return tr(
        "Floewise failed: {reason}. Please report this, with the Floewise tab of the Log Messages "
        "panel.",
        reason=f"{type(error).__name__}: {error}",
    )


def _refusal(error: OSError) -> str:
    """Put a file system's refusal in a user's terms."""
    place = str(Path(error.filename).parent) if error.filename else tr("the temporary folder")
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return tr(
            "Cannot write in {place}: {reason}. Choose another folder, or close the file.",
            place=place,
            reason=error.strerror,
        )
    return tr(
        "Reading or writing failed in {place}: {reason}. Check that the disk has free space.",
        place=place,
        reason=error.strerror or error,
    )
