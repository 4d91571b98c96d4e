"""Class names as `layout` reads them, with `*` for each number and hash."""

import numpy as np

from pagekin.engine.encoding.scanner.class_names import write_shape
from pagekin.engine.encoding.scanner.rules import BUILD_HASHES, GENERATED_NAMES
from pagekin.engine.pages.features import Tokens
from pagekin.kernels.arrays import Bytes, Int64s
from pagekin.kernels.compiling import kernel

_SPACE = ord(" ")  # Which no class name holds.


def shapes_of(classes: Tokens) -> tuple[Int64s, list[str]]:
    """For each name of the table, the number of its shape; and the shapes."""
    text = np.empty(len(classes.name_bytes) + len(classes.hashes), np.uint8)
    names = np.array(classes.name_offsets), np.array(classes.name_bytes)
    length = _write_shapes(*names, GENERATED_NAMES | BUILD_HASHES, text)
    numbers: dict[str, int] = {}
    shapes = text[:length].tobytes().decode(errors="replace").split(" ")[:-1]
    return np.array([numbers.setdefault(shape, len(numbers)) for shape in shapes], np.int64), list(numbers)


@kernel
def _write_shapes(offsets: Int64s, names: Bytes, rules: int, out: Bytes) -> int:
    length = offsets[0]
    for name in range(len(offsets) - 1):
        length = write_shape(names, offsets[name], offsets[name + 1], rules, out, length)
        out[length] = _SPACE
        length += 1
    return int(length)
