"""All pairs of rows and columns, a tile at a time, down to those that no cheap bound rules out.

A task walks one tile of rows along tiles of columns and keeps its place. It pauses when the batch is full,
and whenever it has doubled the pairs that it has listed, as their scores may make the rest needless.
"""

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt64s
from pagekin.kernels.cuda.bounds import box_gaps, count_gap, lone_items, may_pass, trait_gap
from pagekin.kernels.cuda.goals import find_root, tally
from pagekin.kernels.cuda.intrinsics import as_int, atomic_add, count_in_block, popcount, registers, shared
from pagekin.kernels.cuda.launching import cuda, kernel, step
from pagekin.kernels.cuda.layout import (
    BY_BITSETS,
    BY_COUNTS,
    BY_LENGTHS,
    BY_PIVOTS,
    CURSOR,
    FIRST,
    JOIN,
    LENGTH,
    LISTED,
    PARTITION,
    PAUSED,
    REACH,
    ROW_TILE,
    RUN_COUNT,
    RUN_FIELDS,
    RUN_LEFT,
    RUN_SOURCE,
    RUN_TARGET,
    RUNS,
    SHIFT,
    SIFTED,
    SIZE,
    SLACK,
    SLOTS,
    SPAN,
    STOP,
    TASK_FIELDS,
    TILE,
    WARP,
    Batch,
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


@kernel(threads=WARP)
def survey(goal: Goal, side: Side, is_columns: int) -> None:
    """Notes each page's key. A pair is wanted if its keys differ (JOIN), or if its column's is the lower."""
    tile = cuda.blockIdx.x * WARP + cuda.threadIdx.x
    low, high = 1 << 62, -(1 << 62)
    for at in range(tile * TILE, min(side.size, (tile + 1) * TILE)):
        page = as_int(side.pages[at])
        if goal.mode == JOIN:
            key = find_root(goal.state, page)
        elif is_columns:
            key = goal.mark[page] if goal.mode == REACH else 0
        else:
            key = goal.state[page]
        side.keys[at] = key
        low, high = min(low, key), max(high, key)
    if tile * TILE < side.size:
        side.key_range[2 * tile], side.key_range[2 * tile + 1] = low, high


@step
def _tile_matters(goal: Goal, rows: Side, row_tile: int, columns: Side, column_tile: int, width: int) -> bool:
    row_low, row_high = rows.key_range[2 * row_tile], rows.key_range[2 * row_tile + 1]
    column_low, column_high = columns.key_range[2 * column_tile], columns.key_range[2 * column_tile + 1]
    if column_low >= row_high and (goal.mode != JOIN or row_low >= column_high):
        return False
    a, b = row_tile * width, column_tile * width
    if trait_gap(rows.low, rows.high, a + PARTITION, columns.low, columns.high, b + PARTITION) > 0:
        return False
    set_gap, tag_gap = box_gaps(rows.low, rows.high, a, columns.low, columns.high, b, width)
    sizes = rows.high[a + SIZE] + columns.high[b + SIZE]
    return may_pass(goal, sizes, set_gap, rows.high[a + LENGTH] + columns.high[b + LENGTH], tag_gap)


@step
def _load_tile(pages: Pages, traits: Traits, side: Side, tile: int, bits: UInt64s, slack: Int32s) -> None:
    thread = cuda.threadIdx.x
    for part in range(TILE * SET_WORDS // THREADS):
        place, word = (part * THREADS + thread) // SET_WORDS, thread % SET_WORDS
        page = as_int(side.pages[min(tile * TILE + place, side.size - 1)])
        bits[place * STRIDE + word] = pages.bits[page * SET_WORDS + word]
    if thread < TILE:
        at = tile * TILE + thread
        slack[thread] = traits.table[side.pages[at] * traits.width + SLACK] if at < side.size else NO_PAGE


@step
def _compare_bits(
    row_bits: UInt64s, row_slack: Int32s, column_bits: UInt64s, column_slack: Int32s, words: int, gaps: Array
) -> int:
    """A bit for each of this thread's pairs whose bitsets differ by no more than its two slacks."""
    thread = cuda.threadIdx.x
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
def _list_tile(
    batch: Batch,
    room: int,
    rows: Side,
    row_tile: int,
    columns: Side,
    column_tile: int,
    kept: Array,
    counts: Int32s,
) -> int:
    """Adds a run to the batch for each row that kept a column, and returns the pairs; 0 if all do not fit.

    A tile goes in whole or not at all, so an overflow neither loses a pair nor lists one twice.
    """
    totals, starts = shared(np.int32, 2), shared(np.int64, 2)
    thread = cuda.threadIdx.x
    count = counts[thread] if thread < TILE else 0
    if thread < 2:
        totals[thread] = 0
    cuda.syncthreads()
    slot = atomic_add(totals, 0, count) if count else 0
    run = atomic_add(totals, 1, 1) if count else 0
    cuda.syncthreads()
    pairs = as_int(totals[0])
    if thread == 0:
        starts[0] = atomic_add(batch.counters, SLOTS, pairs)
        if starts[0] + pairs <= room:
            starts[1] = atomic_add(batch.counters, RUNS, totals[1])
    cuda.syncthreads()
    if starts[0] + pairs > room:
        return 0
    if count:
        at, first = (starts[1] + run) * RUN_FIELDS, starts[0] + slot
        batch.runs[at + RUN_LEFT] = rows.pages[row_tile * TILE + thread]
        batch.runs[at + RUN_SOURCE] = batch.runs[at + RUN_TARGET] = first
        batch.runs[at + RUN_COUNT] = count
        for place in range(count):
            batch.right[first + place] = columns.pages[
                column_tile * TILE + as_int(kept[place * TILE + thread])
            ]
    return pairs


@kernel(threads=THREADS, blocks=2)
def sift(
    pages: Pages,
    goal: Goal,
    traits: Traits,
    rows: Side,
    columns: Side,
    tasks: Int64s,
    batch: Batch,
    room: int,
    most_tiles: int,
) -> None:
    """A block takes a task. The batch gets at most `room` pairs, which is no less than a tile's."""
    row_bits, row_slack = shared(np.uint64, TILE_WORDS), shared(np.int32, TILE)
    column_bits, column_slack = shared(np.uint64, TILE_WORDS), shared(np.int32, TILE)
    gaps, kept, counts = shared(np.int16, TILE_PAIRS), shared(np.uint8, TILE_PAIRS), shared(np.int32, TILE)
    thread, task = cuda.threadIdx.x, cuda.blockIdx.x * TASK_FIELDS
    row_tile, cursor, stop = tasks[task + ROW_TILE], tasks[task + CURSOR], tasks[task + STOP]
    quota = max(TILE, tasks[task + LISTED])
    if goal.mode != JOIN and rows.key_range[2 * row_tile + 1] <= 0:  # No key is below 0: the rows are done.
        return
    if cursor == stop:
        return
    if count_in_block(thread == 0 and batch.counters[SLOTS] > room):
        quota = 0
    else:
        _load_tile(pages, traits, rows, row_tile, row_bits, row_slack)

    listed = tiles = sifted = by_bitsets = by_lengths = by_pivots = by_counts = 0
    while cursor < stop and listed < quota and tiles < most_tiles:
        turned = tasks[task + SHIFT] + cursor
        column_tile = (
            tasks[task + FIRST] + turned - (tasks[task + SPAN] if turned >= tasks[task + SPAN] else 0)
        )
        if not _tile_matters(goal, rows, row_tile, columns, column_tile, traits.width):
            cursor += 1
            continue
        _load_tile(pages, traits, columns, column_tile, column_bits, column_slack)
        if thread < TILE:
            counts[thread] = 0
        cuda.syncthreads()
        close = _compare_bits(row_bits, row_slack, column_bits, column_slack, traits.bit_words, gaps)
        any_kept = False
        tile_close, tile_lengths, tile_pivots, tile_counts = popcount(close), 0, 0, 0
        while close:
            pair = popcount((close & -close) - 1)
            close &= close - 1
            row, column = thread // GRID + pair // PATCH * GRID, thread % GRID + pair % PATCH * GRID
            row_at, column_at = row_tile * TILE + row, column_tile * TILE + column
            row_key, column_key = rows.keys[row_at], columns.keys[column_at]
            if column_key < row_key or (goal.mode == JOIN and column_key != row_key):
                a, b = as_int(rows.pages[row_at]), as_int(columns.pages[column_at])
                verdict = _judge(pages, goal, traits, a, b, as_int(gaps[pair * THREADS + thread]))
                if verdict == KEPT:
                    kept[atomic_add(counts, row, 1) * TILE + row] = column
                    any_kept = True
                tile_lengths += verdict == BY_LENGTHS
                tile_pivots += verdict == BY_PIVOTS
                tile_counts += verdict == BY_COUNTS
        if count_in_block(any_kept):
            added = _list_tile(batch, room, rows, row_tile, columns, column_tile, kept, counts)
            if not added:
                break
            listed += added
        if thread == 0:
            pairs = min(TILE, rows.size - row_tile * TILE) * min(TILE, columns.size - column_tile * TILE)
            sifted += pairs
            by_bitsets += pairs
        by_bitsets -= tile_close
        by_lengths, by_pivots, by_counts = (
            by_lengths + tile_lengths,
            by_pivots + tile_pivots,
            by_counts + tile_counts,
        )
        cursor, tiles = cursor + 1, tiles + 1

    if thread == 0:
        tasks[task + CURSOR] = cursor
        tasks[task + LISTED] += listed
        tally(batch, PAUSED, 1 if cursor < stop else 0)
    tally(batch, SIFTED, sifted)
    tally(batch, BY_BITSETS, by_bitsets)
    tally(batch, BY_LENGTHS, by_lengths)
    tally(batch, BY_PIVOTS, by_pivots)
    tally(batch, BY_COUNTS, by_counts)
