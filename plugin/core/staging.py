"""Outputs that appear under their final names whole, or not at all, and never over an input."""

from __future__ import annotations

import itertools
import os
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Protocol

from .errors import UserError
from .i18n import tr

STYLE = ".qml"
_SCRATCH = "scratch"
_NO_LAYERS = ("", STYLE, ".html", ".floewise", ".qgz", ".qgs")
# What readers leave beside a file, and would apply to its replacement.
_ENDINGS = (".aux.xml", ".ovr", ".msk", "-wal", "-shm")
_PARTS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx"),
    ".csv": (".csvt", ".prj"),
    ".tab": (".dat", ".id", ".map"),
    ".gml": (".xsd", ".gfs"),
}


def shares_projection(file: Path) -> bool:
    """Tell whether a CSV's .prj is that of another file, which cannot do without it."""
    others = (file.with_suffix(ending) for ending in (".shp", ".asc"))
    return file.suffix.lower() == ".csv" and any(other.exists() for other in others)


def with_sidecars(file: Path) -> list[Path]:
    """A file, and those that belong to it if they exist. Its style is not among them."""
    parts = [file.with_suffix(part) for part in _PARTS.get(file.suffix.lower(), ())]
    if shares_projection(file):
        parts.remove(file.with_suffix(".prj"))
    return [file, *(file.with_name(file.name + ending) for ending in _ENDINGS), *parts]


class Holders(Protocol):
    """Whatever may have an output's earlier file open."""

    def check(self, file: Path) -> None:
        """Raise if `file` could not be released."""

    def released(self, file: Path) -> AbstractContextManager[None]: ...


class Staging:
    """Files are written in a hidden folder beside their destination, and moved there on success."""

    def __init__(self, inputs: Iterable[str] = (), holders: Holders | None = None) -> None:
        self._holders = holders
        self._inputs: dict[Path, Path] = {}  # by each file, the input that it belongs to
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
        """Refuse to overwrite these files, or their sidecars."""
        for path in filter(None, inputs):
            for file in {Path(os.path.abspath(path)), Path(os.path.realpath(path))}:
                own = [*with_sidecars(file), file.with_suffix(STYLE)] if file.name else []
                self._inputs |= {Path(os.path.realpath(each)): file for each in own}
        for final in self._folders:
            self._check_is_no_input(final)

    def stage(self, destination: str) -> str:
        """Where to write `destination`. Call it before any work, so that a bad one fails early."""
        final = Path(os.path.realpath(destination))
        self._check_is_no_input(final)
        if (
            any(final in with_sidecars(o) or o in with_sidecars(final) for o in self._folders)
            or final.is_dir()
        ):
            raise UserError(
                tr("{path} is a folder or another output. Choose another name.", path=destination)
            )
        for file in with_sidecars(final):
            check_writable(file)
        if self._holders:
            self._holders.check(final)
        # GDAL would take a folder with .xlsx or .zip in its name for the archive itself.
        folder = final.with_name(f".{final.stem}_{final.suffix[1:]}.partial")
        shutil.rmtree(folder, ignore_errors=True)  # left by a process that was killed
        folder.mkdir(parents=True)
        self._folders[final] = folder
        return str(folder / final.name)

    def scratch(self, staged: str) -> str:
        """Name a working file on the same disk as a staged one. It is removed with the staging."""
        folder = Path(staged).parent / _SCRATCH
        folder.mkdir()
        return str(folder / Path(staged).name)

    def withdraw(self, destination: str) -> None:
        """Give up an output that was staged."""
        shutil.rmtree(self._folders.pop(Path(os.path.realpath(destination))))

    def shares_style(self, destination: str) -> bool:
        """Whether another layer's file, there already or yet to come, has the same stem."""
        final = Path(os.path.realpath(destination))
        others = {*self._folders, *final.parent.iterdir()} - set(with_sidecars(final))
        return any(
            other.with_suffix("") == final.with_suffix("") and other.suffix not in _NO_LAYERS
            for other in others
        )

    def _check_is_no_input(self, final: Path) -> None:
        for file in with_sidecars(final):
            if file == final or file.exists():
                owner = self._owner(file)
                if owner:
                    raise UserError(
                        tr(
                            "{path} would replace {name}, one of the inputs, or a part of it. "
                            "Choose another name for the output.",
                            path=final,
                            name=owner.name,
                        )
                    )

    def _owner(self, file: Path) -> Path | None:
        """Some file systems ignore case, so only they can tell whether two names are one file."""
        name = file.name.casefold()
        alike = (own for own in self._inputs if own.name.casefold() == name and own.exists())
        same = next((own for own in alike if file.exists() and own.samefile(file)), file)
        return self._inputs.get(same)

    def _publish(self) -> None:
        for final, folder in self._folders.items():
            with self._holders.released(final) if self._holders else nullcontext():
                self._move(folder, final)

    def _move(self, folder: Path, final: Path) -> None:
        # The main file goes first: where another program holds it, nothing has changed yet.
        (folder / final.name).replace(final)
        for stale in with_sidecars(final)[1:]:
            stale.unlink(missing_ok=True)
        for sidecar in set(folder.iterdir()) - {folder / _SCRATCH}:
            target = final.with_name(sidecar.name)
            if sidecar.suffix != STYLE or not self._is_anothers_style(target, sidecar):
                sidecar.replace(target)

    def _is_anothers_style(self, style: Path, new: Path) -> bool:
        """QGIS looks for the style of both day.tif and day.shp in day.qml."""
        if not style.exists():
            return False
        is_raster = [b"<rasterrenderer" in file.read_bytes() for file in (style, new)]
        return self._owner(style) is not None or is_raster[0] != is_raster[1]


def check_writable(file: Path) -> None:
    """Moving a file over a read-only one would succeed."""
    if file.exists() and not (file.stat().st_mode & 0o222 and os.access(file, os.W_OK)):
        raise UserError(
            tr("{path} is read-only. Choose another name, or make it writable.", path=file)
        )


def unused(path: Path) -> str:
    """Number a file's name until it is free, for nobody was asked whether it may be replaced."""
    names = (path.with_stem(f"{path.stem}_{n}") if n > 1 else path for n in itertools.count(1))
    return str(next(name for name in names if not name.exists()))
