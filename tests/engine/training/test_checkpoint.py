from dataclasses import replace

import pytest
import torch

from floewise.plugin.core.enums import Effort, Method
from floewise.plugin.core.errors import Canceled
from floewise.plugin.core.protocol import Settings
from floewise.plugin.engine.training.checkpoint import Checkpoint
from floewise.plugin.engine.training.train import train
from floewise.tests.recording import Recording


@pytest.fixture
def run(scenes, cpu, briefly, tmp_path, monkeypatch):
    """Trains up to the checkpoint numbered `stop`. Returns weights, curve and rounds run."""
    keep = Checkpoint.keep

    def run(method=Method.UNET, stop=None, scenes=scenes, seed=0):
        kept, log = [], Recording()

        def keep_and_stop(*state, **facts):
            kept.append(keep(*state, **facts))
            if len(kept) == stop:
                raise Canceled

        monkeypatch.setattr(Checkpoint, "keep", keep_and_stop)
        data, settings = (
            (scenes.chips(), scenes.bounds, scenes.classes),
            Settings(method, Effort.QUICK, seed),
        )
        try:
            model, record = train(*data, settings, cpu, log, checkpoints=(str(tmp_path), 0))
        except Canceled:
            return None
        weights = torch.cat([array.flatten() for array in model.network.parameters()])
        return weights, list(map(list, record.curve)), len(kept)

    return run


@pytest.mark.parametrize(
    ("method", "stop"), [(Method.UNET, 1), (Method.UNET, 3), (Method.PUBLISHED, 21)]
)
def test_a_resumed_training_ends_as_an_unbroken_one(run, tmp_path, method, stop):
    weights, curve, rounds = run(method)
    run(method, stop)
    resumed = run(method)
    assert torch.equal(resumed[0], weights)
    assert resumed[1:] == (curve, rounds - stop)
    assert not list(tmp_path.iterdir())


def test_only_the_same_training_resumes(run, scenes):
    run(stop=3)
    assert run(seed=1)[2] == run(scenes=replace(scenes, shares=scenes.shares[::-1]))[2] == 4
    assert run()[2] == 1


def test_a_damaged_checkpoint_is_passed_over(run, tmp_path):
    run(stop=3)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-9])
    assert run()[2] == 4


def test_few_are_kept_and_an_unwritable_folder_does_no_harm(tmp_path):
    for number in range(9):
        Checkpoint(str(tmp_path), 0, [number]).keep([])
    assert len(list(tmp_path.iterdir())) == 5
    blocked = Checkpoint(str(next(tmp_path.iterdir()) / "below a file"))
    blocked.keep([], done=1)
    assert not blocked.resume([], Recording())
