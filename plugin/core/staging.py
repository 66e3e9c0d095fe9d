"""Outputs that appear under their final names whole, or not at all."""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from .text import UserError, tr

# What readers leave beside a file, and would apply to its replacement.
_STALE_ENDINGS = (".aux.xml", ".ovr", ".msk", "-wal", "-shm")
_STALE_SHAPEFILE_PARTS = (".qix", ".sbn", ".sbx", ".prj")


class Staging:
    """Files are written in a hidden folder beside their destination, and moved there on success."""

    def __init__(self, inputs: Iterable[str] = ()) -> None:
        self._inputs: set[str] = set()
        self._folders: dict[Path, Path] = {}
        self.protect(inputs)

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                self._publish()
        finally:
            for folder in self._folders.values():
                shutil.rmtree(folder, ignore_errors=True)

    @property
    def folders(self) -> list[str]:
        return [str(folder) for folder in self._folders.values()]

    def protect(self, inputs: Iterable[str]) -> None:
        """Refuse to overwrite these files."""
        self._inputs |= {os.path.normcase(os.path.realpath(path)) for path in inputs if path}
        for final in self._folders:
            self._check_is_no_input(final)

    def _check_is_no_input(self, final: Path) -> None:
        if os.path.normcase(final) in self._inputs:
            raise UserError(
                tr("{path} is one of the inputs. Choose another name for the output.", path=final)
            )

    def stage(self, destination: str) -> str:
        """Where to write `destination`. Call it before any work, so that a bad one fails early."""
        final = Path(os.path.realpath(destination))
        self._check_is_no_input(final)
        if final in self._folders or final.is_dir():
            raise UserError(
                tr("{path} is a folder or another output. Choose another name.", path=destination)
            )
        folder = final.with_name(f".{final.name}.partial")
        shutil.rmtree(folder, ignore_errors=True)  # left by a process that was killed
        folder.mkdir(parents=True)
        self._folders[final] = folder
        return str(folder / final.name)

    def _publish(self) -> None:
        for final, folder in self._folders.items():
            # The main file goes first: where another program holds it, nothing has changed yet.
            (folder / final.name).replace(final)
            stale = [final.with_name(final.name + ending) for ending in _STALE_ENDINGS]
            if final.suffix.lower() == ".shp":
                stale += [final.with_suffix(part) for part in _STALE_SHAPEFILE_PARTS]
            for path in stale:
                path.unlink(missing_ok=True)
            for sidecar in folder.iterdir():
                sidecar.replace(final.with_name(sidecar.name))


def explain(error: OSError) -> str:
    """A file system's refusal, in a user's terms."""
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
