"""The state of a long training, saved as it goes, so that running it again carries on."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from ...core.i18n import tr
from ...core.reporting import Reporter

_KEPT = 5


class Checkpoint:
    """It is named by a hash of `inputs`, so only the very same training finds it.

    With no `folder` it does nothing. Losing a checkpoint costs only time, so it never raises.
    """

    def __init__(self, folder: str = "", seconds: float = 0, inputs: Iterable[object] = ()) -> None:
        self._folder, self._seconds, self._inputs = folder, seconds, inputs
        self._saved_at = time.monotonic()

    def resume(self, state: list[Tensor], reporter: Reporter) -> dict[str, Any]:
        """Fill `state` in place, and return the facts saved with it. Empty if there are none."""
        if not self._exists():
            return {}
        try:
            with safetensors.safe_open(self._path, "pt") as file:
                facts = json.loads(file.metadata()["facts"])
                *saved, random_state = (file.get_tensor(str(n)) for n in range(len(state) + 1))
        except (OSError, safetensors.SafetensorError):
            return {}
        with torch.no_grad():
            for array, values in zip(state, saved):
                array.copy_(values)
        torch.set_rng_state(random_state.clone())
        reporter.info(tr("This training was interrupted before, and carries on from there."))
        return facts

    def keep(self, state: list[Tensor], **facts: object) -> None:
        """Save, if it is time to."""
        if not self._folder or time.monotonic() - self._saved_at < self._seconds:
            return
        numbered = enumerate([*state, torch.get_rng_state()])
        arrays = {str(n): array.detach().cpu().contiguous() for n, array in numbered}
        draft = self._path.with_suffix(f".{os.getpid()}")
        with suppress(OSError):
            draft.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(safetensors.torch.save(arrays, {"facts": json.dumps(facts)}))
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)
            for old in sorted(draft.parent.iterdir(), key=os.path.getmtime)[:-_KEPT]:
                old.unlink()
        self._saved_at = time.monotonic()

    def discard(self) -> None:
        if self._exists():
            with suppress(OSError):
                self._path.unlink()

    def _exists(self) -> bool:
        """The folder is usually empty, which spares the hashing."""
        return bool(self._folder) and any(Path(self._folder).glob("*")) and self._path.is_file()

    @cached_property
    def _path(self) -> Path:
        digest = hashlib.sha256()
        # An update to any of the engine's code may train otherwise.
        for module in sorted(Path(__file__).parents[1].rglob("*.py")):
            digest.update(module.read_bytes())
        for part in self._inputs:
            is_array = isinstance(part, np.ndarray)
            digest.update(np.ascontiguousarray(part).data if is_array else repr(part).encode())
        return Path(self._folder, f"{digest.hexdigest()[:32]}.safetensors")
