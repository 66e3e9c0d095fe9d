import numpy as np

from floewise.plugin.core import wire
from floewise.plugin.core.chips import Bounds, SceneInfo


def test_a_message_arrives_whole_and_leaves_no_file(tmp_path):
    info = SceneInfo("glace\né", ["HH"], None)
    sent = {"bounds": Bounds(np.eye(2), np.ones((2, 2))), "scenes": [info], "n": np.int64(3)}
    line = wire.encode(sent, tmp_path)
    received = wire.decode(line, tmp_path)
    assert line.count(b"\n") == 1
    assert (received["scenes"], received["n"]) == ([info], 3)
    assert np.array_equal(received["bounds"].lower, np.eye(2))
    assert not list(tmp_path.iterdir())
