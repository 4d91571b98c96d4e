"""The seam between the host code and a GPU: memory, copies and launches, and nothing else."""

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Protocol, TypeAlias

import numpy as np

from pagekin.engine.settings.errors import PagekinError
from pagekin.kernels.arrays import Array
from pagekin.kernels.cuda.building import build
from pagekin.kernels.cuda.launching import Kernel, cuda

DeviceArray: TypeAlias = Any  # Flat. The host code only slices it, and hands it back to its device.

BLOCKS_A_MULTIPROCESSOR = 32


class Device(Protocol):
    name: str
    capability: tuple[int, int]
    blocks: int  # Enough small blocks to fill it.

    def active(self, uploading: bool = False) -> AbstractContextManager[object]:
        """Every call below is made inside this, which ends when its work has. Uploads run beside the rest."""

    def free_bytes(self) -> int: ...

    def empty(self, count: int, kind: type) -> DeviceArray:
        """Raises `MemoryError` if there is no room."""

    def write(self, target: DeviceArray, values: Array) -> None: ...

    def read(self, source: DeviceArray) -> Array: ...

    def launch(self, kernel: Kernel, blocks: int, *arguments: Any) -> None: ...


def upload(device: Device, kind: type, *parts: Array) -> DeviceArray:
    """The parts, end to end."""
    target, start = device.empty(sum(part.size for part in parts), kind), 0
    for part in parts:
        if part.size:
            device.write(target[start : start + part.size], np.ascontiguousarray(part, kind).reshape(-1))
        start += part.size
    return target


class CupyDevice:
    """A real GPU. CuPy owns its memory, and loads and launches the kernels that Numba compiled."""

    def __init__(self, number: int) -> None:
        import cupy

        self.cupy, self.number = cupy, number
        properties = cupy.cuda.runtime.getDeviceProperties(number)
        self.name = properties["name"].decode(errors="replace")
        self.capability = properties["major"], properties["minor"]
        self.multiprocessors = properties["multiProcessorCount"]
        self.blocks = BLOCKS_A_MULTIPROCESSOR * self.multiprocessors
        self._functions: dict[Kernel, Any] = {}
        with cupy.cuda.Device(number):
            self._streams = [cupy.cuda.Stream(non_blocking=True) for _ in ("working", "uploading")]

    @contextmanager
    def active(self, uploading: bool = False) -> Iterator[None]:
        cupy = self.cupy
        try:
            with cupy.cuda.Device(self.number), self._streams[uploading] as stream:
                try:
                    yield
                finally:
                    stream.synchronize()
        except (cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as error:
            if "out of memory" in str(error):
                raise MemoryError(str(error)) from error
            raise PagekinError(f"GPU {self.number} failed ({error}); try --backend cpu") from error

    def free_bytes(self) -> int:
        self.cupy.get_default_memory_pool().free_all_blocks()
        return int(self.cupy.cuda.runtime.memGetInfo()[0])

    def empty(self, count: int, kind: type) -> DeviceArray:
        return self.cupy.empty(int(count), kind)

    def write(self, target: DeviceArray, values: Array) -> None:
        stream = self.cupy.cuda.get_current_stream()
        target.set(values, stream)
        stream.synchronize()  # `values` may be a temporary.

    def read(self, source: DeviceArray) -> Array:
        self.cupy.cuda.get_current_stream().synchronize()
        values: Array = source.get()
        return values

    def launch(self, kernel: Kernel, blocks: int, *arguments: Any) -> None:
        if kernel not in self._functions:
            built, module = build(kernel, self.capability), self.cupy.cuda.Module()
            module.load(built.cubin)
            self._functions[kernel] = module.get_function(built.entry)
        packed = kernel.pack(arguments, lambda array: array.data.ptr)
        self._functions[kernel]((int(blocks),), (kernel.threads,), packed)


class SimulatedDevice:
    """Numba's simulator: the kernels run as plain Python, with a thread for each of theirs."""

    name = "Numba's simulator"
    capability = 0, 0
    blocks = 1
    _one_launch = threading.Lock()

    def active(self, uploading: bool = False) -> AbstractContextManager[object]:
        return nullcontext()

    def free_bytes(self) -> int:
        return 1 << 30

    def empty(self, count: int, kind: type) -> DeviceArray:
        return np.empty(count, kind)

    def write(self, target: DeviceArray, values: Array) -> None:
        target[:] = values

    def read(self, source: DeviceArray) -> Array:
        return np.array(source)

    def launch(self, kernel: Kernel, blocks: int, *arguments: Any) -> None:
        with self._one_launch:
            # The simulator polls for barriers while holding the GIL, so each thread waits out an interval.
            interval = sys.getswitchinterval()
            sys.setswitchinterval(2e-4)
            try:
                cuda.jit(kernel.function)[int(blocks), kernel.threads](*arguments)
            finally:
                sys.setswitchinterval(interval)
