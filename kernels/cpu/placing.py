"""Puts a device's scores into the result, in less time than NumPy's copies take."""

from pagekin.kernels.arrays import Floats, Int64s
from pagekin.kernels.compiling import loop_kernel

MIRRORED = 32  # A square of this side, and its mirror image, stay in the first-level cache.


@loop_kernel
def place_rows(found: Floats, down: Int64s, across: Int64s, scores: Floats) -> None:
    """`down` and `across` are the places of the rows and the columns, and `across` is ascending."""
    for row in range(len(found)):
        source, target = found[row], scores[down[row]]
        if len(across) == len(target):
            for column in range(len(target)):
                target[column] = source[column]
        else:
            for column in range(len(across)):
                target[across[column]] = source[column]


@loop_kernel
def mirror_rows(scores: Floats, start: int, stop: int) -> None:
    """Gives these rows' cells right of the diagonal, and their mirror images, the greater of the two."""
    for first in range(start, len(scores), MIRRORED):
        for row in range(start, stop):
            for column in range(max(row, first), min(len(scores), first + MIRRORED)):
                scores[row, column] = scores[column, row] = max(scores[row, column], scores[column, row])
