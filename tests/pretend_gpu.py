"""A pretend CUDA GPU. Its tensors hold real values on the CPU, but obey a GPU's rules.

It refuses to mix devices, to hand its memory to numpy, and to talk to the host while a graph is
captured. It also refuses a captured step that would not repeat itself. It says nothing of real
kernels, streams or autocast.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from floewise.plugin.engine import device, device_choice
from floewise.plugin.engine.inference import classifier

CUDA, CPU = torch.device("cuda"), torch.device("cpu")
_COPIES = {"copy_", "__setitem__", "_has_compatible_shallow_copy_type", "__set__"}
_HOST_READS = {"item", "tolist", "cpu", "__bool__", "__float__", "__int__", "__index__"}
_HOST_READS |= {"nonzero", "unique", "bincount", "masked_select"}  # Their shapes need the values.


class Fault(AssertionError):
    """A real GPU would fail here."""


def _is_on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "is_on_gpu", False)


def _tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def _device_named(value):
    is_named = isinstance(value, torch.device) or (
        isinstance(value, str) and value in ("cuda", "cpu")
    )
    return torch.device(value) if is_named else None


class Rules(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.captured = None  # It lists the calls, while a graph is captured.

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        if name in ("device", "_parse_to"):
            return function(*args, **kwargs)
        given = _tensors((args, kwargs))
        on_gpu = any(map(_is_on_gpu, given))
        if name == "__get__" and function.__self__.__name__ == "device":
            return CUDA if on_gpu else CPU
        named = [*filter(None, map(_device_named, tree_leaves((args, kwargs))))]
        to_gpu = named[0].type == "cuda" if named else on_gpu and name != "cpu"
        if on_gpu or to_gpu:
            self._check(name, args, kwargs, given, to_gpu)
        args, kwargs = tree_map(lambda v: CPU if _device_named(v) else v, (args, kwargs))
        result = function(*args, **kwargs)
        if name in ("to", "cpu", "as_tensor") and to_gpu != on_gpu:
            result = result.clone()
        if to_gpu and name not in _COPIES:
            for tensor in _tensors(result):
                tensor.untyped_storage().is_on_gpu = True
        return result

    def _check(self, name, args, kwargs, given, to_gpu):
        on_host = [tensor for tensor in given if tensor.ndim and not _is_on_gpu(tensor)]
        is_indexing = name in ("__getitem__", "__setitem__")
        if name in ("numpy", "__array__"):
            raise Fault("numpy cannot read a GPU's memory")
        if is_indexing and not _is_on_gpu(args[0]) and any(map(_is_on_gpu, _tensors(args[1]))):
            raise Fault("a GPU's tensor cannot index the host's")
        if on_host and len(on_host) < len(given) and not (is_indexing or name in _COPIES):
            raise Fault(f"{name} mixes devices")
        if self.captured is not None:
            has_mask = is_indexing and any(t.dtype == torch.bool for t in _tensors(args[1]))
            uploads = name in ("tensor", "as_tensor") and not given
            if on_host or has_mask or uploads or not to_gpu or name in _HOST_READS:
                raise Fault(f"{name} talks to the host during capture")
            numbers = [v for v in tree_leaves((args, kwargs)) if isinstance(v, (int, float))]
            self.captured.append((name, numbers, [tensor.shape for tensor in given]))

    @contextmanager
    def capturing(self):
        self.captured = calls = []
        try:
            yield calls
        finally:
            self.captured = None


@contextmanager
def pretend_gpu():
    """Within it, the engine finds a GPU that has no bfloat16."""
    rules = Rules()

    class GraphStep(device._CudaGraphStep):
        def __init__(self, step):
            super().__init__(step)
            self._graph.replay, self._first = self._replay, None

        def _replay(self):
            with rules.capturing() as calls:
                self._step()
            self._first = self._first or calls
            if calls != self._first:
                raise Fault("the step changes from call to call, but a graph would not")

    class Pool(ThreadPoolExecutor):
        def map(self, work, items):
            return map(work, items)  # The rules hold only in this thread.

    cuda = {
        "is_available": lambda: True,
        "is_current_stream_capturing": lambda: rules.captured is not None,
        "get_device_capability": lambda: (7, 5),
        "get_device_name": lambda: "pretend GPU",
        "graph": lambda _: rules.capturing(),
        "stream": lambda _: nullcontext(),
        "_lazy_init": lambda: None,
    }
    cuda |= dict.fromkeys(("CUDAGraph", "Stream", "current_stream"), lambda: mock.Mock())
    with ExitStack() as stack:
        stack.enter_context(mock.patch.multiple(torch.cuda, **cuda))
        stack.enter_context(mock.patch.object(device, "_CudaGraphStep", GraphStep))
        stack.enter_context(mock.patch.object(classifier, "ThreadPoolExecutor", Pool))
        stack.callback(device_choice.choose_device.cache_clear)
        device_choice.choose_device.cache_clear()
        with rules:
            yield
