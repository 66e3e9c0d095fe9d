"""Models' files, which only the engine can read and write."""

from __future__ import annotations

from ..bridge.engine import Engine
from ..core.protocol import ModelInfo, OpenModel, SaveModel
from ..core.reporting import Reporter
from .land import are_of_sea_ice


def open_model(engine: Engine, path: str, reporter: Reporter) -> ModelInfo:
    return engine.call(OpenModel(path), reporter)


def open_optional_model(engine: Engine, path: str | None, reporter: Reporter) -> ModelInfo | None:
    return open_model(engine, path, reporter) if path else None


def save_model(engine: Engine, model: ModelInfo, path: str | None, reporter: Reporter) -> None:
    """Write the model's file, if one is wanted."""
    if path:
        engine.call(SaveModel(model.handle, path), reporter)


def is_for_sea(model: ModelInfo) -> bool:
    return are_of_sea_ice(model.names) if model.at_sea is None else model.at_sea
