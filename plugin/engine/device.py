"""Where networks run, and in what precision."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import torch

from ..core.enums import DeviceChoice
from ..core.errors import UserError
from ..core.i18n import tr

_STEPS_BEFORE_CAPTURE = 3


@dataclass(frozen=True)
class Device:
    where: torch.device
    training_dtype: torch.dtype
    mapping_dtype: torch.dtype
    explanation: str = ""

    @property
    def is_cpu(self) -> bool:
        return self.where.type == "cpu"

    @property
    def is_cuda(self) -> bool:
        return self.where.type == "cuda"

    def autocast(self) -> AbstractContextManager[object]:
        if self.training_dtype == torch.float32:
            return nullcontext()
        # A CUDA graph cannot hold autocast's cache of converted weights.
        return torch.autocast(self.where.type, self.training_dtype, cache_enabled=False)

    def repeated(self, step: Callable[[], None]) -> Callable[[], None]:
        """Prepare `step` to run many times. It may change tensors in place but not read them back.

        Small networks leave a GPU waiting for Python, so on CUDA the step is replayed as a graph.
        """
        return _CudaGraphStep(step) if self.is_cuda else step


class _CudaGraphStep:
    def __init__(self, step: Callable[[], None]) -> None:
        self._step = step
        self._graph = torch.cuda.CUDAGraph()
        self._stream = torch.cuda.Stream()
        self._calls = 0

    def __call__(self) -> None:
        self._calls += 1
        if self._calls <= _STEPS_BEFORE_CAPTURE:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._step()
            torch.cuda.current_stream().wait_stream(self._stream)
            return
        if self._calls == _STEPS_BEFORE_CAPTURE + 1:
            with torch.cuda.graph(self._graph):
                self._step()
        self._graph.replay()


def choose_device(choice: int = DeviceChoice.AUTOMATIC, *, reduced: bool = True) -> Device:
    """CUDA when present, else Apple's MPS, else the CPU. `reduced` allows 16-bit arithmetic."""
    full = torch.float32
    if choice in (DeviceChoice.AUTOMATIC, DeviceChoice.CUDA) and torch.cuda.is_available():
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = reduced
        has_bfloat16 = torch.cuda.get_device_capability()[0] >= 8
        return Device(
            torch.device("cuda"),
            torch.bfloat16 if reduced and has_bfloat16 else full,
            torch.float16 if reduced else full,
            tr("Running on {gpu}, a CUDA GPU.", gpu=torch.cuda.get_device_name()),
        )
    if choice in (DeviceChoice.AUTOMATIC, DeviceChoice.MPS) and torch.backends.mps.is_available():
        return Device(torch.device("mps"), full, full, tr("Running on the Apple GPU (MPS)."))
    if choice in (DeviceChoice.CUDA, DeviceChoice.MPS):
        raise UserError(
            tr("That device cannot be used: {why}. Set Device to Automatic.", why=_why_no_gpu())
        )
    dtype = torch.bfloat16 if reduced and _cpu_has_bfloat16() else full
    explanation = tr(
        "Running on the CPU ({threads} threads, {bits}-bit): {why}.",
        threads=torch.get_num_threads(),
        bits=torch.finfo(dtype).bits,
        why=tr("it was asked for") if choice == DeviceChoice.CPU else _why_no_gpu(),
    )
    return Device(torch.device("cpu"), dtype, dtype, explanation)


def plain_cpu() -> Device:
    why = tr("Running on the CPU, as this method always does.")
    return Device(torch.device("cpu"), torch.float32, torch.float32, why)


def _why_no_gpu() -> str:
    if torch.version.cuda is None:
        return tr("this build of PyTorch has no CUDA, and there is no Apple GPU")
    return tr("PyTorch finds no NVIDIA GPU with a working driver")


def _cpu_has_bfloat16() -> bool:
    """Elsewhere bfloat16 is emulated, and slower than float32."""
    return bool(torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported())
