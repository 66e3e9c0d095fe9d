import numpy as np
import pytest
from qgis.core import QgsApplication

from floewise.plugin.bridge.engine import Engine
from floewise.plugin.bridge.settings import find_interpreter
from floewise.plugin.core import protocol
from floewise.plugin.core.errors import UserError
from floewise.plugin.core.reporting import Silent
from floewise.tests.paths import FIXTURES


@pytest.fixture(scope="module")
def engine(plugin):
    with Engine(find_interpreter()) as engine:
        yield engine


def test_results_may_be_collected_in_any_order(engine):
    model = engine.send(protocol.OpenModel(str(FIXTURES / "v1" / "unet.floewise")))
    status = engine.send(protocol.CheckStatus())
    assert "torch" in status.result(Silent()).facts
    assert model.result(Silent()).classes == {0: "water", 1: "ice"}


def test_a_bug_reaches_the_message_log_with_its_traceback_and_versions(engine):
    logged = []
    QgsApplication.messageLog().messageReceived.connect(lambda *entry: logged.append(entry))
    with pytest.raises(UserError, match=r"IndexError.*Log Messages"):
        engine.call(protocol.Snap(7, protocol.View(np.zeros(1), 0, 0)), Silent())
    ((text, tab, _),) = logged
    assert tab == "Floewise"
    assert all(part in text for part in ("Traceback", "jobs.py", "torch: ", "Device: ", "QGIS 3"))
