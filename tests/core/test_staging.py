from pathlib import Path

import pytest

from floewise.plugin.core.errors import UserError
from floewise.plugin.core.staging import Staging


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_success_replaces_the_file_and_its_stale_companions(tmp_path):
    for name in ("map.tif", "map.tif.ovr", "other.tif"):
        (tmp_path / name).write_text("old")
    with Staging() as staging:
        staged = Path(staging.stage(str(tmp_path / "map.tif")))
        staged.write_text("new")
        staged.with_suffix(".qml").write_text("style")
        assert (tmp_path / "map.tif").read_text() == "old"
    assert contents(tmp_path) == {"map.tif": "new", "map.qml": "style", "other.tif": "old"}


def test_failure_changes_nothing(tmp_path):
    (tmp_path / "map.tif").write_text("old")

    def fail():
        with Staging() as staging:
            Path(staging.stage(str(tmp_path / "map.tif"))).write_text("half")
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert contents(tmp_path) == {"map.tif": "old"}


def test_an_input_is_refused_under_any_name(tmp_path):
    (tmp_path / "link.tif").symlink_to(tmp_path / "scene.tif")
    with pytest.raises(UserError, match="one of the inputs"):
        Staging([str(tmp_path / "scene.tif")]).stage(str(tmp_path / "link.tif"))
