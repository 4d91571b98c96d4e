"""A block's scores, or bounds on them, from its Jaccards."""

from pagekin.kernels.arrays import Floats, Int32s, Int64s
from pagekin.kernels.compiling import kernel
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.pairs import lcs_bound, length_of, ratio
from pagekin.kernels.pages import PageArrays


@kernel
def blend_bounds(pages: PageArrays, rows: Int32s, columns: Int32s, weight: float, jaccards: Floats) -> None:
    """Turn Jaccards into upper bounds on the score, in place."""
    for row in range(len(rows)):
        for column in range(len(columns)):
            a, b = wide(rows[row]), wide(columns[column])
            structure = ratio(2 * lcs_bound(pages, a, b), length_of(pages, a) + length_of(pages, b))
            jaccards[row, column] = weight * structure + (1 - weight) * jaccards[row, column]


@kernel
def blend_tile(
    lcs: Int32s,
    lengths: tuple[Int64s, Int64s],
    weight: float,
    places: tuple[Int64s, Int64s],
    past_diagonal: int,
    jaccards: Floats,
) -> None:
    """Turn the Jaccards at the rows and columns `places` into scores, in place.

    For a symmetric matrix, `past_diagonal` is how far right of the diagonal the tile starts, else -1. Cells
    are then mirrored, and those left of the diagonal skipped, so that none is blended twice.
    """
    rows, columns = places
    for j in range(len(columns)):
        for i in range(len(rows) if past_diagonal < 0 else min(len(rows), past_diagonal + j + 1)):
            structure = ratio(2 * lcs[i, j], lengths[0][i] + lengths[1][j])
            blended = weight * structure + (1 - weight) * jaccards[rows[i], columns[j]]
            jaccards[rows[i], columns[j]] = blended
            if past_diagonal >= 0:
                jaccards[columns[j], rows[i]] = blended
