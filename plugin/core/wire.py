"""Messages between QGIS and the engine: JSON lines, with arrays in files of a scratch folder."""

from __future__ import annotations

import json
import uuid
from dataclasses import is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from . import enums, protocol

# Nothing but these can be made from a message.
_TYPES: dict[str, Any] = {
    **{name: kind for name, kind in vars(protocol).items() if is_dataclass(kind)},
    **{name: kind for name, kind in vars(enums).items() if isinstance(kind, type(Enum))},
}


def encode(message: object, scratch: Path) -> bytes:
    def plain(value: object) -> object:
        if isinstance(value, np.ndarray):
            name = f"{uuid.uuid4().hex}.npy"
            np.save(scratch / name, value, allow_pickle=False)
            return {"$array": name}
        if isinstance(value, np.generic):
            return value.item()
        fields = {name: _tagged(item) for name, item in vars(value).items()}
        return {"$type": _TYPES[type(value).__name__].__name__, **fields}

    return json.dumps(message, default=plain).encode() + b"\n"


def decode(line: bytes, scratch: Path, *, keep: bool = False) -> object:
    """Read a message, and remove its files unless asked to `keep` them."""

    def revive(fields: dict[str, Any]) -> object:
        if "$array" in fields:
            path = scratch / fields["$array"]
            array = np.load(path, allow_pickle=False)
            if not keep:
                path.unlink()
            return array
        return _TYPES[fields.pop("$type")](**fields) if "$type" in fields else fields

    return json.loads(line, object_hook=revive)


def _tagged(value: object) -> object:
    """Keep the type of an enum, which JSON would write as a bare number."""
    if isinstance(value, list) and value and isinstance(value[0], Enum):
        return [_tagged(item) for item in value]
    return (
        {"$type": type(value).__name__, "value": value.value} if isinstance(value, Enum) else value
    )
