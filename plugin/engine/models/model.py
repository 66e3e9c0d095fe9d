"""A trained model, and its `.floewise` file: safetensors arrays with one JSON header."""

from __future__ import annotations

import json
import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Union

import safetensors.torch
import torch
from torch import Tensor

from ...core.classes import MAX_BANDS, MAX_CLASSES, NO_DATA
from ...core.enums import NETWORK_METHODS, Method
from ...core.errors import UserError
from ...core.i18n import tr
from ..imagery.blocks import REMEMBERED_BLOCKS
from ..imagery.radiometry import Radiometry
from .patch_network import PatchNetwork
from .svm_classifier import ARRAYS, LabelMachine
from .svm_features import Features
from .texture import PER_BAND, TextureMachine
from .unet import UNet

FORMAT_VERSION = 3
_LARGEST_FILE = 256 * 2**20
_DAMAGE = (
    safetensors.SafetensorError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
)
_WEIGHTS, _HOME = "network.", "home."

Network = Union[UNet, PatchNetwork, TextureMachine, LabelMachine]


def new_network(method: Method, bands: int, classes: int) -> UNet | PatchNetwork:
    network = UNet(bands, classes) if method == Method.UNET else PatchNetwork(bands, classes)
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


@dataclass(frozen=True)
class Model:
    method: Method
    network: Network
    classes: list[str]  # names, in the order of the network's outputs
    values: list[int]  # what a map holds for each
    learnt: list[bool]  # the classes that it may predict
    radiometry: Radiometry
    summary: dict[str, Any] = field(default_factory=dict)
    # By scene id, the WKT in pixels of the labels that it learnt from, which cannot test it.
    labels: dict[str, list[str]] = field(default_factory=dict)
    # A second network also knows where pixels lie, and so maps only the summary's `scene`.
    home: Network | None = None

    def for_scene(self, ids: Collection[str]) -> Model:
        is_home = self.summary.get("scene") in ids
        return replace(self, network=self.home) if self.home and is_home else self

    def with_origin(self, labels: dict[str, list[str]], *, at_sea: bool) -> Model:
        """Note where it learnt, and from which labels, so that they are never used to test it."""
        scenes = sorted(self.labels.keys() | labels.keys())
        merged = {scene: self.labels.get(scene, []) + labels.get(scene, []) for scene in scenes}
        return replace(self, labels=merged, summary=self.summary | {"at_sea": at_sea})

    def to_build_on(self) -> UNet | PatchNetwork:
        if not isinstance(self.network, (UNet, PatchNetwork)):
            raise UserError(tr("Only an Alter-CNN model can be built on. Choose one, or none."))
        return self.network

    def save(self, path: str) -> None:
        imagery = dict(vars(self.radiometry))
        arrays = {_WEIGHTS + name: array for name, array in self.network.state_dict().items()}
        if self.home:  # Safetensors refuses arrays that share their memory.
            arrays |= {_HOME + name: own.clone() for name, own in self.home.state_dict().items()}
        arrays["blocks"] = imagery.pop("blocks")
        header = {
            "version": FORMAT_VERSION,
            "method": int(self.method),
            "classes": self.classes,
            "values": self.values,
            "learnt": self.learnt,
            "imagery": imagery,
            "summary": self.summary,
            "labels": self.labels,
        }
        arrays = {name: array.cpu().contiguous() for name, array in arrays.items()}
        Path(path).write_bytes(safetensors.torch.save(arrays, {"floewise": json.dumps(header)}))


def load_model(path: str) -> Model:
    try:
        return _read(path)
    except _DAMAGE as error:
        raise UserError(
            tr(
                "{path} is not a whole Floewise model: it may be cut short, or another kind of "
                "file. Copy it again from its source, or train again.",
                path=path,
            )
        ) from error


def _read(path: str) -> Model:
    if not Path(path).is_file():
        raise UserError(tr("There is no model at {path}. Choose a .floewise file.", path=path))
    _require(Path(path).stat().st_size <= _LARGEST_FILE)
    with safetensors.safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["floewise"])
        if header["version"] > FORMAT_VERSION:
            raise UserError(
                tr("{path} was made by a newer Floewise. Update the plugin to use it.", path=path)
            )
        arrays = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    _require(all(array.isfinite().all() for array in arrays.values()))

    imagery = Radiometry(**header["imagery"], blocks=arrays.pop("blocks"))
    bands, classes = len(imagery.band_names), [str(name) for name in header["classes"]]
    values, learnt = (
        [int(value) for value in header["values"]],
        [bool(flag) for flag in header["learnt"]],
    )
    per_band = (imagery.units, imagery.decibels, imagery.centre, imagery.spread)
    _require(0 < bands <= MAX_BANDS and all(len(row) == bands for row in per_band))
    _require(1 < len(classes) == len(values) == len(learnt) <= MAX_CLASSES)
    _require(len(set(values)) == len(values))
    _require(all(0 <= value < NO_DATA for value in values) and any(learnt))
    _require(bool(torch.tensor(per_band).isfinite().all()) and min(imagery.spread) > 0)
    _require(imagery.pixel_size is None or 0 < imagery.pixel_size < math.inf)
    _require(all(isinstance(name, str) for name in imagery.band_names))
    _require(imagery.blocks.shape[1:] == (2 * bands,) and len(imagery.blocks) <= REMEMBERED_BLOCKS)

    method = Method(header["method"])
    network = _network(method, bands, len(classes), _under(_WEIGHTS, arrays))
    labels = {str(scene): list(map(str, shapes)) for scene, shapes in header["labels"].items()}
    own = _under(_HOME, arrays)
    home = _network(Method.LABELS, bands, len(classes), own, is_placed=True) if own else None
    return Model(method, network, classes, values, learnt, imagery, header["summary"], labels, home)


def _network(
    method: Method, bands: int, classes: int, arrays: dict[str, Tensor], *, is_placed: bool = False
) -> Network:
    if method != Method.LABELS:
        network: Network
        if method in NETWORK_METHODS:
            network = new_network(method, bands, classes)
        else:
            sets = {bands * count: features for features, count in PER_BAND.items()}
            network = TextureMachine(bands, classes, sets[arrays["linear.weight"].shape[1]])
        network.load_state_dict(arrays)
        return network.eval()
    prior, own = None, _under("features.network.", arrays)
    if own:
        is_unet = "head.bias" in own
        outputs = len(own["head.bias"]) // 4 if is_unet else max(len(own["output.bias"]), 2)
        _require(outputs <= MAX_CLASSES)
        prior = new_network(Method.UNET if is_unet else Method.PUBLISHED, bands, outputs).eval()
        prior.load_state_dict(own)
    _require(len(arrays["features.projection"]) <= bands and len(arrays["vectors"]) > 0)
    features = Features(
        arrays["features.projection"], prior, arrays.get("features.denoising"), is_placed=is_placed
    )
    machine = LabelMachine(features, **{name: arrays[name] for name in ARRAYS})
    side = 8 + 2 * machine.halo
    _require(len(machine.decide(torch.zeros(bands + 2 * is_placed, side, side))) == classes)
    return machine


def _under(prefix: str, arrays: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): array for k, array in arrays.items() if k.startswith(prefix)}


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("inconsistent model file")
