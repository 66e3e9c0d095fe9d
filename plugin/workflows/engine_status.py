"""Whether the engine works, and what it runs on."""

from __future__ import annotations

from ..bridge import private_engine
from ..bridge.engine import Engine
from ..bridge.interpreter import Interpreter
from ..bridge.settings import find_interpreter
from ..core.protocol import CheckStatus
from ..core.reporting import Reporter


def engine_status(reporter: Reporter, python: Interpreter | None = None) -> str:
    """Prove that the engine runs, and describe it."""
    with Engine(python or find_interpreter()) as engine:
        facts = engine.call(CheckStatus(), reporter).facts
    return "\n".join(f"{name}: {value}" for name, value in facts.items())


def install_engine(reporter: Reporter) -> None:
    private_engine.install(reporter, lambda python: engine_status(reporter, python))
