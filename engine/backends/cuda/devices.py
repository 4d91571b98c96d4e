"""The seam between the host code and a GPU: memory, copies and launches, and nothing else."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Protocol, TypeAlias

import numpy as np

from pagekin.engine.settings.errors import PagekinError
from pagekin.kernels.arrays import Array
from pagekin.kernels.cuda.building import build
from pagekin.kernels.cuda.launching import Kernel, cuda
from pagekin.kernels.threads import stop_if_asked

DeviceArray: TypeAlias = Any  # Flat. The host code only slices it, and hands it back to its device.

BLOCKS_A_MULTIPROCESSOR = 32
STAGED_BYTES = 1 << 24  # A larger upload goes in pieces, each copied while the host stages the next.
MOST_STAGED_BYTES = 1 << 28


class Device(Protocol):
    name: str
    capability: tuple[int, int]
    blocks: int  # Enough small blocks to fill it.
    multiplier: Kernel | None  # The faster kernel for products, once that is known.

    def active(self, uploading: bool = False) -> AbstractContextManager[object]:
        """Every call below is made inside this, which ends when its work has. Uploads run beside the rest."""

    def free_bytes(self) -> int: ...

    def empty(self, count: int, kind: type) -> DeviceArray:
        """Raises `MemoryError` if there is no room."""

    def write(self, target: DeviceArray, values: Array) -> None:
        """Does not wait for the device, though `values` may be changed at once."""

    def read(self, source: DeviceArray) -> Array: ...

    def start_read(self, source: DeviceArray) -> Callable[[], Array]:
        """Copies beside later launches, which must not write to `source`. The result waits for the copy.

        Its array is in pinned memory, which is scarce, and is used again once the array is dropped.
        """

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
        self.multiplier: Kernel | None = None
        # Each copy's event, its pinned array and its source, which must not be used again before it ends.
        self._copies: deque[tuple[Any, Array, DeviceArray]] = deque()
        self._staged_bytes, self._staging = 0, threading.Lock()
        with cupy.cuda.Device(number):
            self._returning = cupy.cuda.Stream(non_blocking=True)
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
                    if not uploading:
                        self._returning.synchronize()
                    self._release()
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
        stream, step = self.cupy.cuda.get_current_stream(), STAGED_BYTES // values.itemsize
        for start in range(0, len(values), step):
            piece = slice(start, start + step)
            staged = self._pinned(len(values[piece]), values.dtype)
            staged[:] = values[piece]
            target[piece].set(staged, stream)
            self._hold(stream.record(), staged, None)

    def read(self, source: DeviceArray) -> Array:
        return self._start_copy(source, self.cupy.cuda.get_current_stream())().copy()

    def start_read(self, source: DeviceArray) -> Callable[[], Array]:
        self._returning.wait_event(self.cupy.cuda.get_current_stream().record())
        return self._start_copy(source, self._returning)

    def _start_copy(self, source: DeviceArray, stream: Any) -> Callable[[], Array]:
        staged = self._pinned(source.size, source.dtype)
        if source.size:
            source.get(stream=stream, out=staged, blocking=False)
        self._hold(copied := stream.record(), staged, source)

        def result() -> Array:
            copied.synchronize()
            self._release()
            return staged

        return result

    def _pinned(self, count: int, kind: Any) -> Array:
        """From CuPy's pool, to which it goes back when the array is dropped."""
        return np.frombuffer(self.cupy.cuda.alloc_pinned_memory(max(1, count) * kind.itemsize), kind, count)

    def _hold(self, event: Any, staged: Array, source: DeviceArray) -> None:
        with self._staging:
            self._copies.append((event, staged, source))
            self._staged_bytes += staged.nbytes
        self._release()

    def _release(self) -> None:
        """Drops the copies that have ended. A host that is far ahead of the device waits here."""
        with self._staging:
            while self._copies and (self._staged_bytes > MOST_STAGED_BYTES or self._copies[0][0].done):
                self._copies[0][0].synchronize()
                self._staged_bytes -= self._copies.popleft()[1].nbytes

    def launch(self, kernel: Kernel, blocks: int, *arguments: Any) -> None:
        if kernel not in self._functions:
            stop_if_asked()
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
    multiplier: Kernel | None = None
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

    def start_read(self, source: DeviceArray) -> Callable[[], Array]:
        return lambda: self.read(source)

    def launch(self, kernel: Kernel, blocks: int, *arguments: Any) -> None:
        with self._one_launch:
            # The simulator polls for barriers while holding the GIL, so each thread waits out an interval.
            interval = sys.getswitchinterval()
            sys.setswitchinterval(2e-4)
            try:
                cuda.jit(kernel.function)[int(blocks), kernel.threads](*arguments)
            finally:
                sys.setswitchinterval(interval)
