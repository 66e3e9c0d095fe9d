"""Messages between QGIS and the engine: JSON lines, with arrays in files of a scratch folder."""

from __future__ import annotations

import json
import uuid
from pathlib import Path
from typing import Any

import numpy as np

from .chips import Bounds, Chips, Patch, SceneInfo

_RECORDS = {record.__name__: record for record in (Bounds, Chips, Patch, SceneInfo)}


def encode(message: dict[str, Any], scratch: Path) -> bytes:
    def plain(value: object) -> object:
        if isinstance(value, np.ndarray):
            name = f"{uuid.uuid4().hex}.npy"
            np.save(scratch / name, value, allow_pickle=False)
            return {"$array": name}
        if isinstance(value, np.generic):
            return value.item()
        return {"$record": _RECORDS[type(value).__name__].__name__, **vars(value)}

    return json.dumps(message, default=plain).encode() + b"\n"


def decode(line: bytes, scratch: Path) -> dict[str, Any]:
    """Reading a message removes its files."""

    def revive(fields: dict[str, Any]) -> object:
        if "$array" in fields:
            path = scratch / fields["$array"]
            array = np.load(path, allow_pickle=False)
            path.unlink()
            return array
        return _RECORDS[fields.pop("$record")](**fields) if "$record" in fields else fields

    return json.loads(line, object_hook=revive)
