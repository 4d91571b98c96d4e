"""Asks about the files of a folder in one call. From Python, each would give up the GIL and wait for it."""

import ctypes
import os
import stat
import sys
from collections.abc import Collection

import numpy as np
from numba import types

from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import loop_kernel

# Linux's `struct statx`, which unlike `struct stat` is the same on every processor.
_FACTS = np.dtype(
    {
        "names": ["given", "mode", "inode", "size", "seconds", "nanoseconds"],
        "formats": ["u4", "u2", "u8", "i8", "i8", "u4"],
        "offsets": [0, 28, 32, 40, 112, 120],
        "itemsize": 256,
    }
)
_WANTED = 0x1 | 0x40 | 0x100 | 0x200  # STATX_TYPE, STATX_MTIME, STATX_INO and STATX_SIZE.
_NOT_FOLLOWING_LINKS = 0x100
_statx = types.ExternalFunction(
    "statx", types.intc(types.intc, types.uintp, types.intc, types.uintc, types.uintp)
)
_IS_AVAILABLE = sys.platform == "linux" and hasattr(ctypes.CDLL(None), "statx")


def plain_files(folder: str, names: list[str], avoided: Collection[int]) -> tuple[list[int], list[int]]:
    """Each one's size and time in nanoseconds.

    The size is -1 for what is not a regular file, has an `avoided` inode, or cannot be told this way.
    """
    facts = np.zeros(len(names), _FACTS)
    if _IS_AVAILABLE:
        descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
        try:
            listed = np.frombuffer(os.fsencode("\0".join(names) + "\0"), np.uint8)
            _ask(descriptor, listed, facts.view(np.uint8).reshape(len(names), -1))
        finally:
            os.close(descriptor)
    is_plain = (facts["given"] & _WANTED == _WANTED) & (facts["mode"] & 0o170000 == stat.S_IFREG)
    is_plain &= np.abs(facts["seconds"]) < 1 << 33  # Or its nanoseconds would overflow.
    for inode in avoided:
        is_plain &= facts["inode"] != inode
    return np.where(is_plain, facts["size"], -1).tolist(), (
        facts["seconds"] * 10**9 + facts["nanoseconds"]
    ).tolist()


@loop_kernel
def _ask(folder: int, names: Bytes, facts: Bytes) -> None:
    """`names` each end in a NUL. A call that fails leaves its row of `facts` as it was."""
    at = 0
    for file in range(len(facts)):
        _statx(folder, names[at:].ctypes.data, _NOT_FOLLOWING_LINKS, _WANTED, facts[file].ctypes.data)
        while names[at] != 0:
            at += 1
        at += 1
