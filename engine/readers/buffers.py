"""Batch buffers, used again once nothing refers to them: the system clears each fresh one, page by page."""

import mmap
import weakref

import numpy as np
from numpy.typing import DTypeLike

from pagekin.kernels.arrays import Array, Bytes


class BufferPool:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.free: list[mmap.mmap] = []

    def take(self, size: int) -> Bytes:
        """An uninitialised array. It may be kept for as long as anyone likes."""
        if not self.capacity // 16 <= size <= self.capacity:
            return np.empty(size, np.uint8)
        try:
            memory = self.free.pop()
        except IndexError:
            try:
                memory = mmap.mmap(-1, self.capacity, access=mmap.ACCESS_COPY)
            except OSError as error:  # Readers would take that for a fault of the file, and go on without it.
                raise MemoryError(error.strerror) from error
        array = np.frombuffer(memory, np.uint8, size)
        # Every view of the array has the array as its base, so this runs after the last of them has gone.
        weakref.finalize(array, self.free.append, memory).atexit = False
        return array

    def empty(self, count: int, dtype: DTypeLike) -> Array:
        """As `np.empty`."""
        return self.take(count * np.dtype(dtype).itemsize).view(dtype)
