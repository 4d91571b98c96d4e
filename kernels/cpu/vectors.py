"""Scores of PageToVec arrays, each held as two bit planes.

`planes` is [n, 2 * PLANE_WORDS]: the cells that are 1, then those that are -1. No cell is in both.
"""

from pagekin.kernels.arrays import Floats, Int32s, UInt64s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.intrinsics import popcount

PLANE_WORDS = 8
COLUMNS_A_TILE = 192  # Their planes fill 24 KiB, and so stay in the first cache while the rows go by.


@inline
def _score(planes: UInt64s, a: int, b: int) -> float:
    equal = either = 0
    for word in range(PLANE_WORDS):
        a_up, a_down = planes[a, word], planes[a, word + PLANE_WORDS]
        b_up, b_down = planes[b, word], planes[b, word + PLANE_WORDS]
        equal += popcount((a_up & b_up) | (a_down & b_down))
        either += popcount(a_up | a_down | b_up | b_down)
    return equal / either if either else 1.0


@kernel
def score_pairs(planes: UInt64s, left: Int32s, right: Int32s, scores: Floats) -> None:
    for pair in range(len(left)):
        scores[pair] = _score(planes, left[pair], right[pair])


@kernel
def score_block(planes: UInt64s, rows: Int32s, columns: Int32s, scores: Floats) -> None:
    """`scores` is [rows, columns]."""
    for first in range(0, len(columns), COLUMNS_A_TILE):
        for row in range(len(rows)):
            for column in range(first, min(first + COLUMNS_A_TILE, len(columns))):
                scores[row, column] = _score(planes, rows[row], columns[column])
