import numpy as np
import pytest

from floewise.plugin.core import wire
from floewise.plugin.core.chips import Bounds, SceneInfo
from floewise.plugin.core.enums import Heuristic, Variant
from floewise.plugin.core.protocol import Experiment


def test_a_message_arrives_whole_and_leaves_no_file(tmp_path):
    info = SceneInfo("glace\né", ["HH"], None)
    sent = [
        info,
        Bounds(np.eye(2), np.ones((2, 2))),
        Experiment([Heuristic.MS], Variant.MIXED, np.int64(3), 1, True, 0),
    ]
    line = wire.encode(sent, tmp_path)
    scene, bounds, experiment = wire.decode(line, tmp_path)
    assert line.count(b"\n") == 1
    assert (scene, experiment) == (info, sent[2])
    assert experiment.heuristics[0] is Heuristic.MS
    assert experiment.variant is Variant.MIXED
    assert np.array_equal(bounds.lower, np.eye(2))
    assert not list(tmp_path.iterdir())


def test_only_the_protocols_types_cross(tmp_path):
    with pytest.raises(KeyError):
        wire.decode(b'{"$type": "Path", "value": "x"}', tmp_path)
