"""The cheap bounds, cheapest first, on one tile of pairs."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, UInt64s
from pagekin.kernels.cuda.bounds import box_gaps, count_gap, lone_items, may_pass, trait_gap
from pagekin.kernels.cuda.intrinsics import (
    as_int,
    atomic_add,
    popcount,
    registers,
    thread_index,
)
from pagekin.kernels.cuda.launching import step
from pagekin.kernels.cuda.layout import (
    BY_COUNTS,
    BY_LENGTHS,
    BY_PIVOTS,
    BY_TILES,
    JOIN,
    LENGTH,
    PARTITION,
    SIZE,
    SLACK,
    TILE,
    Goal,
    Pages,
    Side,
    Traits,
)
from pagekin.kernels.pages import SET_WORDS

PATCH = 4  # A thread holds PATCH x PATCH pairs in registers, from every GRID-th row and column.
GRID = TILE // PATCH
THREADS, PATCH_PAIRS, TILE_PAIRS = GRID * GRID, PATCH * PATCH, TILE * TILE
STRIDE = SET_WORDS + 1  # The padding puts a warp's pages in different banks.
TILE_WORDS = TILE * STRIDE
NO_PAGE = -(1 << 30)  # The slack of a place past the last page, which no other slack can make up for.
KEPT, UNWANTED = -1, -2


class Tile(NamedTuple):
    rows: Side
    down: int
    columns: Side
    across: int


@step
def judge_tile(goal: Goal, tile: Tile, width: int) -> int:
    """`KEPT`, `UNWANTED`, or `BY_TILES` if no pair of the two can pass."""
    rows, row_tile, columns, column_tile = tile
    row_low, row_high = rows.key_range[2 * row_tile], rows.key_range[2 * row_tile + 1]
    column_low, column_high = columns.key_range[2 * column_tile], columns.key_range[2 * column_tile + 1]
    if column_low >= row_high and (goal.mode != JOIN or row_low >= column_high):
        return UNWANTED
    a, b = row_tile * width, column_tile * width
    if trait_gap(rows.low, rows.high, a + PARTITION, columns.low, columns.high, b + PARTITION) > 0:
        return UNWANTED
    set_gap, tag_gap = box_gaps(rows.low, rows.high, a, columns.low, columns.high, b, width)
    sizes = rows.high[a + SIZE] + columns.high[b + SIZE]
    lengths = rows.high[a + LENGTH] + columns.high[b + LENGTH]
    return KEPT if may_pass(goal, sizes, set_gap, lengths, tag_gap) else BY_TILES


@step
def load_tile(pages: Pages, traits: Traits, side: Side, tile: int, bits: UInt64s, slack: Int32s) -> None:
    thread = thread_index()
    for part in range(TILE * SET_WORDS // THREADS):
        place, word = (part * THREADS + thread) // SET_WORDS, thread % SET_WORDS
        page = as_int(side.pages[min(tile * TILE + place, side.size - 1)])
        bits[place * STRIDE + word] = pages.bits[page * SET_WORDS + word]
    if thread < TILE:
        at = tile * TILE + thread
        slack[thread] = traits.table[side.pages[at] * traits.width + SLACK] if at < side.size else NO_PAGE


@step
def compare_bits(
    row_bits: UInt64s, row_slack: Int32s, column_bits: UInt64s, column_slack: Int32s, words: int, gaps: Array
) -> int:
    """A bit for each of this thread's pairs whose bitsets differ by no more than its two slacks."""
    thread = thread_index()
    row, column = thread // GRID, thread % GRID
    differing = registers(np.int32, PATCH_PAIRS)
    for pair in range(PATCH_PAIRS):
        differing[pair] = 0
    for word in range(words):
        for i in range(PATCH):
            ours = row_bits[(row + i * GRID) * STRIDE + word]
            for j in range(PATCH):
                differing[i * PATCH + j] += popcount(ours ^ column_bits[(column + j * GRID) * STRIDE + word])
    close = 0
    for i in range(PATCH):
        for j in range(PATCH):
            if differing[i * PATCH + j] <= np.int32(
                row_slack[row + i * GRID] + column_slack[column + j * GRID]
            ):
                close |= 1 << (i * PATCH + j)
    if close:  # To shared memory, where an index need not be a constant.
        for pair in range(PATCH_PAIRS):
            gaps[pair * THREADS + thread] = differing[pair]
    return close


@step
def _judge(pages: Pages, goal: Goal, traits: Traits, a: int, b: int, differing: int) -> int:
    """`KEPT`, `UNWANTED`, or the counter of the bound that rules the pair out."""
    table, at_a, at_b = traits.table, a * traits.width, b * traits.width
    if a == b or table[at_a + PARTITION] != table[at_b + PARTITION]:
        return UNWANTED
    if goal.mode == JOIN and goal.mark[a] > goal.mark[b]:
        return UNWANTED
    sizes, lengths = table[at_a + SIZE] + table[at_b + SIZE], table[at_a + LENGTH] + table[at_b + LENGTH]
    set_gap = differing + lone_items(pages, a) + lone_items(pages, b) if traits.bits_are_sets else 0
    set_gap = max(set_gap, abs(table[at_a + SIZE] - table[at_b + SIZE]))
    if not may_pass(goal, sizes, set_gap, lengths, abs(table[at_a + LENGTH] - table[at_b + LENGTH])):
        return BY_LENGTHS
    pivot_set_gap, tag_gap = box_gaps(table, table, at_a, table, table, at_b, traits.width)
    set_gap = max(set_gap, pivot_set_gap)
    if not may_pass(goal, sizes, set_gap, lengths, tag_gap):
        return BY_PIVOTS
    return KEPT if may_pass(goal, sizes, set_gap, lengths, count_gap(pages, a, b)) else BY_COUNTS


@step
def judge_close(
    pages: Pages, goal: Goal, traits: Traits, tile: Tile, close: int, gaps: Array, kept: Array, counts: Int32s
) -> tuple[bool, int, int, int]:
    """Notes the columns that each row keeps. Returns whether any is kept, and what three bounds removed."""
    thread, rows, columns = thread_index(), tile.rows, tile.columns
    any_kept, by_lengths, by_pivots, by_counts = False, 0, 0, 0
    while close:
        pair = popcount((close & -close) - 1)
        close &= close - 1
        row, column = thread // GRID + pair // PATCH * GRID, thread % GRID + pair % PATCH * GRID
        row_at, column_at = tile.down * TILE + row, tile.across * TILE + column
        row_key, column_key = rows.keys[row_at], columns.keys[column_at]
        if column_key < row_key or (goal.mode == JOIN and column_key != row_key):
            a, b = as_int(rows.pages[row_at]), as_int(columns.pages[column_at])
            verdict = _judge(pages, goal, traits, a, b, as_int(gaps[pair * THREADS + thread]))
            if verdict == KEPT:
                kept[atomic_add(counts, row, 1) * TILE + row] = column
                any_kept = True
            by_lengths += verdict == BY_LENGTHS
            by_pivots += verdict == BY_PIVOTS
            by_counts += verdict == BY_COUNTS
    return any_kept, by_lengths, by_pivots, by_counts
