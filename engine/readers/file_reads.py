"""Reads many small files in one call. From Python, each would take and give up the GIL three times."""

import os

from numba import types

from pagekin.kernels.arrays import Bools, Bytes, Int64s
from pagekin.kernels.compiling import kernel

_FLAGS = os.O_RDONLY | os.O_CLOEXEC | os.O_NONBLOCK
_open = types.ExternalFunction("open", types.intc(types.uintp, types.intc))
_read = types.ExternalFunction("read", types.intp(types.intc, types.uintp, types.intp))
_close = types.ExternalFunction("close", types.intc(types.intc))


@kernel
def read_files(paths: Bytes, offsets: Int64s, buffer: Bytes, whole: Bools) -> None:
    """Reads file i into `buffer[offsets[i]:offsets[i + 1]]`, and notes whether it was exactly that long.

    `paths` holds each file's path and a NUL. `buffer` has a byte to spare, to notice a file that has grown.
    """
    path = 0
    for file in range(len(whole)):
        size = offsets[file + 1] - offsets[file]
        descriptor = _open(paths[path:].ctypes.data, _FLAGS)
        whole[file] = (
            descriptor >= 0 and _read(descriptor, buffer[offsets[file] :].ctypes.data, size + 1) == size
        )
        if descriptor >= 0:
            _close(descriptor)
        while paths[path] != 0:
            path += 1
        path += 1
