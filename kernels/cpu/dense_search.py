"""Jaccard of rows against tiles: the best of each row, bits for the near pairs, or every score.

A tile stays in the cache while all the rows go by. Only an overlap that passes a test on integers is divided.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Floats, Int32s, Int64s, UInt64s
from pagekin.kernels.compiling import inline, kernel, loop
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.dense import (
    FIRST_COLUMN,
    LAST_COLUMN,
    Plan,
    Tiles,
    count_tile,
    flag_tile,
    least_overlap,
    lowest_bit,
    plan_rows,
    share_for,
)
from pagekin.kernels.cpu.heaps import comes_first, push, replace_top
from pagekin.kernels.cpu.lines import LINE_BITS, LINE_WORDS, read_counters
from pagekin.kernels.cpu.postings import Sets

SIZE, OWN, FIRST, STOP = range(4)  # Of a row: its tokens, its own column or -1, and the columns it may have.
ONE = np.uint64(1)


class Best(NamedTuple):
    """Row `i` has room for `rooms[i]` columns and scores, from `starts[i]` on."""

    starts: Int64s
    rooms: Int64s
    counts: Int64s  # Of the columns that were offered, with or without room.
    columns: Int32s
    scores: Floats


@inline
def _jaccard(overlap: int, sizes: int) -> float:
    union = np.int32(sizes - overlap)
    return 1.0 if union == 0 else np.float64(overlap) / np.float64(union)


@inline
def _offer(best: Best, row: int, value: float, column: int) -> None:
    scores, columns = best.scores[best.starts[row] :], best.columns[best.starts[row] :]
    if best.counts[row] < best.rooms[row]:
        push(scores, columns, best.counts[row], value, column)
    elif comes_first(scores[0], columns[0], value, column):
        replace_top(scores, columns, best.rooms[row], value, column)
    best.counts[row] += 1


@loop
def _offer_word(
    tiles: Tiles, slot: int, plan: Plan, table: Int32s, row: int, floor: float, top: int, best: Best
) -> float:
    """Offers the flagged columns of the 64 from `slot` on. Returns the floor, which may have risen."""
    flags = plan.flags[slot % LINE_BITS >> 6]
    while flags:
        lane = lowest_bit(flags)
        flags &= flags - ONE
        value = _jaccard(wide(plan.counts[lane]), wide(table[row, SIZE]) + tiles.sizes[slot + lane])
        if value >= floor and value > 0:
            column = wide(tiles.columns[slot + lane])
            if table[row, FIRST] <= column < table[row, STOP] and column != table[row, OWN]:
                _offer(best, row, value, column)
                if best.rooms[row] == top <= best.counts[row]:
                    floor = best.scores[best.starts[row]]
    return floor


@loop
def _add_strangers(best: Best, row: int, first: int, stop: int, taken: Int32s) -> None:
    """Fills the row's room with the first columns that score 0."""
    held = min(best.counts[row], best.rooms[row])
    for column in best.columns[best.starts[row] : best.starts[row] + held]:
        taken[column] = row + 1
    for stranger in range(first, stop):
        if best.counts[row] >= best.rooms[row]:
            break
        if taken[stranger] != row + 1:
            _offer(best, row, 0.0, stranger)
    best.counts[row] = max(0, stop - first)


@kernel
def select_best(rows: Sets, table: Int32s, tiles: Tiles, floor: float, top: int, best: Best) -> None:
    """Each row's best columns that reach the floor: best first, ties by column.

    A row with room for fewer than `top` gets in `counts` the number of all that reach the floor.
    """
    plan, floors, shares = plan_rows(rows, tiles), np.empty(len(table)), np.empty(len(table))
    for row in range(len(table)):
        floors[row], shares[row], best.counts[row] = floor, share_for(floor), 0
        if table[row, FIRST] <= table[row, OWN] < table[row, STOP]:
            _offer(best, row, 1.0, wide(table[row, OWN]))
    _sweep(plan, table, tiles, floors, shares, top, best)
    taken = np.zeros(len(tiles.columns) if floor <= 0 else 0, np.int32)
    for row in range(len(table)):
        if floor <= 0:
            _add_strangers(best, row, wide(table[row, FIRST]), wide(table[row, STOP]), taken)
        scores, columns = best.scores[best.starts[row] :], best.columns[best.starts[row] :]
        for last in range(min(best.counts[row], best.rooms[row]) - 1, 0, -1):
            value, column = scores[last], wide(columns[last])
            scores[last], columns[last] = scores[0], columns[0]
            replace_top(scores, columns, last, value, column)


@loop
def _sweep(
    plan: Plan, table: Int32s, tiles: Tiles, floors: Floats, shares: Floats, top: int, best: Best
) -> None:
    for tile in range(len(tiles.lines)):
        first, last = tiles.extremes[tile, FIRST_COLUMN], tiles.extremes[tile, LAST_COLUMN]
        for row in range(len(table)):
            if last < table[row, FIRST] or first >= table[row, STOP]:
                continue
            size = wide(table[row, SIZE])
            # Sets that share nothing come last, in order, so they need not be found.
            needed = max(least_overlap(tiles, tile, size, shares[row]), min(size, 1))
            words, depth = flag_tile(tiles, tile, plan, row, needed)
            while words:
                word = lowest_bit(words)
                words &= words - ONE
                read_counters(plan.planes, word, depth, plan.counts)
                slot = tile * LINE_BITS + 64 * word
                floors[row] = _offer_word(tiles, slot, plan, table, row, floors[row], top, best)
                shares[row] = share_for(floors[row])


@kernel
def mark_near(rows: Sets, sizes: Int32s, tiles: Tiles, floor: float, bits: UInt64s) -> None:
    """Sets bit `slot` of `bits[row]`, which is zero, where the two reach the floor."""
    plan, share = plan_rows(rows, tiles), share_for(floor)
    for tile in range(len(tiles.lines)):
        for row in range(len(sizes)):
            size = wide(sizes[row])
            words, depth = flag_tile(tiles, tile, plan, row, least_overlap(tiles, tile, size, share))
            for word in range(min(LINE_WORDS, bits.shape[1] - tile * LINE_WORDS) if words else 0):
                if plan.flags[word]:
                    read_counters(plan.planes, word, depth, plan.counts)
                    slot = tile * LINE_BITS + 64 * word
                    bits[row, slot >> 6] = _near(
                        plan.counts, size, tiles.sizes[slot:], floor, tiles.columns[slot:]
                    )


@inline
def _near(overlaps: Int32s, size: int, sizes: Int32s, floor: float, columns: Int32s) -> np.uint64:
    near = np.uint64(0)
    for lane in range(len(overlaps)):
        passes = (_jaccard(wide(overlaps[lane]), size + sizes[lane]) >= floor) & (columns[lane] >= 0)
        near |= np.uint64(passes) << np.uint64(lane)
    return near


@inline
def _write_jaccards(
    overlaps: Int32s, size: int, sizes: Int32s, number: int, numbers: Int32s, scores: Floats
) -> None:
    for lane in range(len(scores)):
        value = _jaccard(wide(overlaps[lane]), size + sizes[lane])
        scores[lane] = 1.0 if numbers[lane] == number else value


@kernel
def jaccard_rows(rows: Sets, sizes: Int32s, tiles: Tiles, numbers: Int32s, scores: Floats) -> None:
    """`scores` is [rows, slots]. `numbers` names each slot's set as `rows` do, and indexes `sizes`."""
    plan, overlaps = plan_rows(rows, tiles), np.empty(LINE_BITS, np.int32)
    for tile in range(len(tiles.lines)):
        slots = slice(tile * LINE_BITS, (tile + 1) * LINE_BITS)
        for row in range(len(rows.chosen)):
            depth, number = count_tile(tiles, tile, plan, row), wide(rows.chosen[row])
            for word in range((len(numbers[slots]) + 63) >> 6):
                read_counters(plan.planes, word, depth, overlaps[64 * word :])
            _write_jaccards(
                overlaps, wide(sizes[number]), tiles.sizes[slots], number, numbers[slots], scores[row][slots]
            )
