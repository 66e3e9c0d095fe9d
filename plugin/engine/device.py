"""Where networks run, and in what precision."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import torch

from ..core.i18n import tr
from .processes import Processes

STEPS_BEFORE_CAPTURE = 3


@dataclass(frozen=True)
class Device:
    where: torch.device
    training_dtype: torch.dtype
    mapping_dtype: torch.dtype
    explanation: str = ""
    processes: Processes = field(default_factory=Processes)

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

        Small networks leave a GPU waiting for Python, so on CUDA the step is replayed as a graph,
        unless it must exchange gradients with other processes.
        """
        return _CudaGraphStep(step) if self.is_cuda and self.processes.count == 1 else step


class _CudaGraphStep:
    def __init__(self, step: Callable[[], None]) -> None:
        self._step = step
        self._graph = torch.cuda.CUDAGraph()
        self._stream = torch.cuda.Stream()
        self._calls = 0

    def __call__(self) -> None:
        self._calls += 1
        if self._calls <= STEPS_BEFORE_CAPTURE:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._step()
            torch.cuda.current_stream().wait_stream(self._stream)
            return
        if self._calls == STEPS_BEFORE_CAPTURE + 1:
            with torch.cuda.graph(self._graph):
                self._step()
        self._graph.replay()


def plain_cpu() -> Device:
    why = tr("Running on the CPU, as this method always does.")
    return Device(torch.device("cpu"), torch.float32, torch.float32, why)
