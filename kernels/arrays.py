"""Names for the array types that kernels take."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Int32s: TypeAlias = NDArray[np.int32]
Int64s: TypeAlias = NDArray[np.int64]
UInt32s: TypeAlias = NDArray[np.uint32]
UInt64s: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.float64]
BYTE, INT64, FLOAT32, FLOAT64 = map(np.dtype, ("u1", "i8", "f4", "f8"))


def zeroed(rows: int, dtype: np.dtype[Any], columns: int = 0) -> Array:
    """For work on one page. `np.zeros` hands the GIL to another thread, which takes longer than it does."""
    shape = (rows, columns) if columns else rows
    return np.ndarray(shape, dtype, bytearray(rows * (columns or 1) * dtype.itemsize))


def offsets_of(lengths: Array) -> Int64s:
    """Where each of several runs starts when they are laid end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths  # Summing narrower numbers directly would make a wide copy of them.
    return np.cumsum(offsets, out=offsets)
