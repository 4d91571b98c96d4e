"""Scores of PageToVec arrays, each held as two bit planes.

`planes` is [n, 2 * PLANE_WORDS]: the cells that are 1, then those that are -1. No cell is in both.
"""

import numpy as np

from pagekin.kernels.arrays import Floats, Int32s, UInt64s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.intrinsics import popcount

PLANE_WORDS = 8
TILE = 128  # Columns, whose planes fill 16 KiB and so stay in the first cache while the rows go by.


@inline
def _score(a: UInt64s, b: UInt64s, first: int, stride: int) -> float:
    """Word `i` of the second page is `b[first + i * stride]`."""
    equal = either = 0
    for word in range(PLANE_WORDS):
        a_up, a_down = a[word], a[word + PLANE_WORDS]
        b_up, b_down = b[first + word * stride], b[first + (word + PLANE_WORDS) * stride]
        equal += popcount((a_up & b_up) | (a_down & b_down))
        either += popcount(a_up | a_down | b_up | b_down)
    return (equal + (either == 0)) / max(either, 1)


@kernel
def score_pairs(planes: UInt64s, left: Int32s, right: Int32s, scores: Floats) -> None:
    for pair in range(len(left)):
        scores[pair] = _score(planes[left[pair]], planes[right[pair]], 0, 1)


@kernel
def score_block(planes: UInt64s, rows: Int32s, columns: Int32s, scores: Floats) -> None:
    """`scores` is [rows, columns]. A tile is laid out word by word, so each vector lane takes a column."""
    tile = np.empty(2 * PLANE_WORDS * TILE, np.uint64)
    for first in range(0, len(columns), TILE):
        width = min(TILE, len(columns) - first)
        for column in range(width):
            for word in range(2 * PLANE_WORDS):
                tile[column + word * TILE] = planes[columns[first + column], word]
        for row in range(len(rows)):
            page, found = planes[rows[row]], scores[row, first:]
            for column in range(width):
                found[column] = _score(page, tile, column, TILE)
