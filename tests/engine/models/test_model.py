import json
import pickle
import resource
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch

from floewise.plugin.core.errors import UserError
from floewise.plugin.engine.models.model import load_model
from floewise.tests.arrays import classify


@pytest.fixture
def saved(unet, tmp_path):
    unet.save(str(tmp_path / "ice.floewise"))
    return tmp_path / "ice.floewise"


@pytest.fixture
def memory_cap():
    """On Linux, no more than 200 MB may be allocated beyond what the process holds."""
    if sys.platform != "linux":
        yield
        return
    held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (held + 200 * 2**20, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, limits)


def test_a_saved_model_maps_the_same(model, scenes, cpu, tmp_path):
    model.save(str(tmp_path / "glacé.floewise"))
    loaded, image = load_model(str(tmp_path / "glacé.floewise")), scenes.images[0, :, :128, :128]
    assert (loaded.method, loaded.classes, loaded.summary) == (
        model.method,
        model.classes,
        model.summary,
    )
    assert np.array_equal(classify(loaded, image, cpu)[0], classify(model, image, cpu)[0])


@pytest.mark.parametrize("kept", [0, 5, 200, -1])
def test_a_truncated_model_is_refused(saved, memory_cap, kept):
    saved.write_bytes(saved.read_bytes()[:kept])
    with pytest.raises(UserError, match="not a whole Floewise model"):
        load_model(str(saved))


def test_a_pickle_is_never_run(saved, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    saved.write_bytes(pickle.dumps(Touch()))
    with pytest.raises(UserError, match="not a whole Floewise model"):
        load_model(str(saved))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header: header.update(version=99), "newer Floewise"),
        (lambda header: header.update(classes=["c"] * 100_000), "not a whole"),
        (lambda header: header.update(values=10**12), "not a whole"),
        (lambda header: header.update(values=[1, 1]), "not a whole"),
        (lambda header: header["imagery"].update(pixel_size="200"), "not a whole"),
        (lambda header: header["imagery"].update(pixel_size=0), "not a whole"),
        (lambda header: header["imagery"].update(pixel_sides=[200, 0]), "not a whole"),
        (lambda header: header["imagery"].update(band_names=[1, 2]), "not a whole"),
        (lambda header: header.update(method=17), "not a whole"),
        (lambda header: header["imagery"].update(band_names=[""] * 100_000), "not a whole"),
        (lambda header: header["imagery"].update(spread=[0, "x"]), "not a whole"),
        (lambda header: header.pop("learnt"), "not a whole"),
    ],
)
def test_a_header_that_cannot_be_right_is_refused(saved, memory_cap, change, cause):
    with safetensors.safe_open(saved, "pt") as file:
        header = json.loads(file.metadata()["floewise"])
    change(header)
    arrays = safetensors.torch.load(saved.read_bytes())
    saved.write_bytes(safetensors.torch.save(arrays, {"floewise": json.dumps(header)}))
    with pytest.raises(UserError, match=cause) as refusal:
        load_model(str(saved))
    assert "allocate" not in str(refusal.value.__cause__)


@pytest.mark.parametrize(
    "declared",
    [
        {"dtype": "F32", "shape": [10**6, 10**6], "data_offsets": [0, 4 * 10**12]},
        {"dtype": "F32", "shape": [10**6, 10**6], "data_offsets": [0, 0]},
    ],
)
def test_absurd_array_sizes_are_refused_unallocated(saved, memory_cap, declared):
    with safetensors.safe_open(saved, "pt") as file:
        header = json.dumps({"__metadata__": file.metadata(), "blocks": declared}).encode()
    saved.write_bytes(len(header).to_bytes(8, "little") + header)
    with pytest.raises(UserError, match="not a whole") as refusal:
        load_model(str(saved))
    assert isinstance(refusal.value.__cause__, safetensors.SafetensorError)


def test_an_absurd_header_or_file_is_refused_unread(saved, memory_cap):
    saved.write_bytes((2**40).to_bytes(8, "little") + saved.read_bytes()[8:])
    with pytest.raises(UserError, match="not a whole"):
        load_model(str(saved))
    with saved.open("r+b") as file:
        file.truncate(2**32)  # sparse
    with pytest.raises(UserError, match="not a whole"):
        load_model(str(saved))
