"""Whether the engine works, and what it runs on."""

from __future__ import annotations

from ..bridge import private_engine
from ..bridge.engine import Engine
from ..bridge.interpreter import Interpreter
from ..bridge.machine import CPU, nvidia_card
from ..bridge.plan import Plan
from ..bridge.settings import find_interpreter
from ..core.i18n import tr
from ..core.protocol import CheckStatus
from ..core.reporting import Reporter


def engine_status(reporter: Reporter, python: Interpreter | None = None) -> str:
    """Prove that the engine runs, and describe it."""
    with Engine(python or find_interpreter()) as engine:
        status = engine.call(CheckStatus(), reporter)
    lines = [f"{name}: {value}" for name, value in status.facts.items()]
    card = nvidia_card()
    if card and not status.uses_gpu:
        repair = tr("To use the {card}, repair the engine with its full build.", card=card.name)
        lines.append(card.why_unused() if card.build == CPU else repair)
    return "\n".join(lines)


def install_engine(reporter: Reporter, *, small: bool) -> None:
    plan = Plan.for_this_machine(small=small)
    private_engine.install(plan, reporter, lambda python: engine_status(reporter, python))
