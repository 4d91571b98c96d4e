"""As much of CuPy as the back end uses, over the emulator, so that the code for real GPUs runs too."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np

from pagekin.kernels.cuda.table import KERNELS
from tests.backends.cuda.emulator import emulate

_current = threading.local()


class CUDARuntimeError(RuntimeError):
    pass


class CUDADriverError(RuntimeError):
    pass


class Array:
    def __init__(self, values):
        self.values, self.dtype, self.device = values, values.dtype, _current.device
        self.data = SimpleNamespace(ptr=values.ctypes.data)

    def __getitem__(self, part):
        return Array(self.values[part])

    def set(self, values, stream):
        assert (values.dtype, values.shape) == (self.dtype, self.values.shape)
        assert self.device == _current.device == stream.device
        self.values[:] = values

    def get(self):
        return self.values.copy()


class Stream:
    def __init__(self, non_blocking):
        self.device = _current.device

    def __enter__(self):
        assert self.device == _current.device
        _current.stream = self
        return self

    def __exit__(self, *_):
        _current.stream = None

    def synchronize(self):
        pass


@contextmanager
def _device(number):
    before, _current.device = getattr(_current, "device", None), number
    try:
        yield
    finally:
        _current.device = before


class Module:
    def load(self, cubin):
        assert cubin.startswith(b"\x7fELF")
        self.cubin = cubin

    def get_function(self, name):
        assert name.encode() in self.cubin
        (kernel,) = (kernel for kernel in KERNELS if f"{len(kernel.name)}{kernel.name}B" in name)
        self.loaded.append(kernel.name)

        def launch(grid, block, arguments):
            assert block == (kernel.threads,) and _current.stream
            emulate(kernel, *grid, arguments)

        return launch


def fake_cupy(gpus=2):
    properties = {"name": b"Made-up GPU", "major": 9, "minor": 0, "multiProcessorCount": 1}
    runtime = SimpleNamespace(
        CUDARuntimeError=CUDARuntimeError,
        getDeviceCount=lambda: gpus,
        getDeviceProperties=lambda number: properties,
        memGetInfo=lambda: (1 << 30, 1 << 31),
    )
    cuda = SimpleNamespace(
        runtime=runtime,
        driver=SimpleNamespace(CUDADriverError=CUDADriverError),
        Device=_device,
        Stream=Stream,
        Module=type("Module", (Module,), {"loaded": []}),
        get_current_stream=lambda: _current.stream,
    )
    return SimpleNamespace(
        __spec__=SimpleNamespace(),
        cuda=cuda,
        asnumpy=np.asarray,
        empty=lambda count, kind: Array(np.empty(count, kind)),
        get_default_memory_pool=lambda: SimpleNamespace(free_all_blocks=lambda: None),
    )
