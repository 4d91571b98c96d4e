"""Exact Jaccard for every pair of a block, and the block's scores or bounds from it."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Floats, Int32s, Int64s, UInt32s
from pagekin.kernels.compiling import kernel
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.pairs import lcs_bound, length_of, ratio
from pagekin.kernels.cpu.postings import HEAD_BITS, IN_TAIL, Postings, Sets, choose_head, index_sets, set_bits
from pagekin.kernels.intrinsics import popcount
from pagekin.kernels.pages import SET_WORDS, PageArrays

HEAD_SHARE = 32  # A bit is cheaper than a list once one column in this many holds the item.
HALF_WORDS = HEAD_BITS // 32


class Columns(NamedTuple):
    pages: Int32s
    sizes: Int32s
    postings: Postings
    heads: UInt32s  # [HALF_WORDS, columns], so that one vector instruction serves many columns.


def index_columns(pages: PageArrays, columns: Int32s) -> Columns:
    sets = Sets(pages.set_offsets, pages.set_items, columns, pages.item_weights)
    _, head_bit = choose_head(sets, max(2, len(columns) // HEAD_SHARE))
    index = index_sets(sets, head_bit, np.zeros(len(head_bit), np.uint8), np.zeros(len(columns), np.uint8))
    return Columns(columns, pages.set_sizes[columns], index, index.heads.view(np.uint32).T.copy())


@kernel
def jaccard_rows(pages: PageArrays, rows: Int32s, columns: Columns, out: Floats) -> None:
    index, sizes, numbers = columns.postings, columns.sizes, columns.pages
    overlaps = np.zeros(len(sizes), np.int32)
    head = np.zeros((1, SET_WORDS), np.uint64)
    for row in range(len(rows)):
        page = wide(rows[row])
        for item in pages.set_items[pages.set_offsets[page] : pages.set_offsets[page + 1]]:
            bit, weight = index.head_bit[item], pages.item_weights[item]
            if bit == IN_TAIL:
                for column in index.holders[index.offsets[item] : index.offsets[item + 1]]:
                    overlaps[np.uint32(column)] += weight
            else:
                set_bits(head, 0, wide(bit), wide(weight))
        for word in range(HALF_WORDS):
            mine, theirs = np.uint32(head[0, word >> 1]), columns.heads[word]
            head[0, word >> 1] >>= np.uint64(32)
            for column in range(len(sizes) if mine else 0):
                overlaps[column] += popcount(np.uint32(mine & theirs[column]))
        size, scores = pages.set_sizes[page], out[row]
        for column in range(len(sizes)):
            union = np.int32(size + sizes[column] - overlaps[column])
            jaccard = np.float64(overlaps[column]) / np.float64(union)
            scores[column] = 1.0 if (union == 0) | (numbers[column] == page) else jaccard
            overlaps[column] = 0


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
