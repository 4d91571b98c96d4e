"""As much of CuPy as the back end uses, over the emulator, so that the code for real GPUs runs too.

A stream does nothing until the host waits for it, so a missing wait gives wrong results here as it may there.
"""

import ctypes
import threading
import weakref
from collections import defaultdict, deque
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np

from pagekin.kernels.cuda.table import KERNELS
from tests.backends.cuda.emulator import emulate

_current = threading.local()
_running = threading.RLock()
_pinned = weakref.WeakValueDictionary()  # By address.


class CUDARuntimeError(RuntimeError):
    pass


class CUDADriverError(RuntimeError):
    pass


class Array:
    def __init__(self, values):
        self.values, self.dtype, self.size, self.device = values, values.dtype, values.size, _current.device
        self.data = SimpleNamespace(ptr=values.ctypes.data)

    def __getitem__(self, part):
        return Array(self.values[part])

    def set(self, values, stream):
        self._copy(stream, self.values, PinnedPool.memory_of(values))

    def get(self, stream, out, blocking):
        assert not blocking
        self._copy(stream, PinnedPool.memory_of(out), self.values)

    def _copy(self, stream, target, source):
        assert (source.dtype, source.shape) == (target.dtype, target.shape)
        assert self.device == _current.device == stream.device
        stream.waiting.append(lambda: np.copyto(target, source))


class PinnedPool:
    """Like CuPy's, it hands a block out again as soon as the host has dropped it."""

    def __init__(self):
        self.free, self.made, self.lent = defaultdict(list), [], 0

    def allocate(self, size):
        size = 1 << max(9, (size - 1).bit_length())
        with _running:
            if not self.free[size]:
                self.made.append(block := np.full(size, 0x5A, np.uint8))
                _pinned[block.ctypes.data] = block
                self.free[size].append(block)
            block = self.free[size].pop()
        self.lent += 1
        pointer = (ctypes.c_byte * size).from_buffer(block)
        weakref.finalize(pointer, self.free[size].append, block)
        return pointer

    @staticmethod
    def memory_of(values):
        """The same memory, which must be pinned, without keeping it from the pool."""
        return _pinned[values.ctypes.data][: values.nbytes].view(values.dtype)


class Event:
    def __init__(self, stream):
        self.stream, self.done = stream, False
        stream.waiting.append(lambda: setattr(self, "done", True))

    def synchronize(self):
        with _running:
            while not self.done:
                self.stream.waiting.popleft()()


class Stream:
    def __init__(self, non_blocking):
        self.device, self.waiting = _current.device, deque()

    def __enter__(self):
        assert self.device == _current.device
        _current.stream = self
        return self

    def __exit__(self, *_):
        _current.stream = None

    def record(self):
        return Event(self)

    def wait_event(self, event):
        self.waiting.append(event.synchronize)

    def synchronize(self):
        self.record().synchronize()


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
            _current.stream.waiting.append(lambda: emulate(kernel, *grid, arguments))

        return launch


def fake_cupy(gpus=2):
    allocated = []  # Launches that wait have only the addresses.

    def empty(count, kind):
        allocated.append(np.empty(count, kind))
        return Array(allocated[-1])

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
        alloc_pinned_memory=PinnedPool().allocate,
        Stream=Stream,
        Module=type("Module", (Module,), {"loaded": []}),
        get_current_stream=lambda: _current.stream,
    )
    return SimpleNamespace(
        __spec__=SimpleNamespace(),
        cuda=cuda,
        asnumpy=np.asarray,
        empty=empty,
        get_default_memory_pool=lambda: SimpleNamespace(free_all_blocks=lambda: None),
    )
