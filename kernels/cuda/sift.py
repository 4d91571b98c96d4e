"""All pairs of rows and columns, a tile at a time, down to those that no cheap bound rules out.

A task walks one tile of rows along tiles of columns and keeps its place. It pauses when the batch is full,
and whenever it has doubled the pairs that it has listed, as their scores may make the rest needless.
"""

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s
from pagekin.kernels.cuda.goals import find_root, tally
from pagekin.kernels.cuda.intrinsics import as_int, atomic_add, count_in_block, popcount, shared
from pagekin.kernels.cuda.launching import cuda, kernel, step
from pagekin.kernels.cuda.layout import (
    BY_BITSETS,
    BY_COUNTS,
    BY_LENGTHS,
    BY_PIVOTS,
    BY_TILES,
    CURSOR,
    FIRST,
    JOIN,
    LISTED,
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
from pagekin.kernels.cuda.tiles import (
    KEPT,
    THREADS,
    TILE_PAIRS,
    TILE_WORDS,
    Tile,
    compare_bits,
    judge_close,
    judge_tile,
    load_tile,
)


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
def _list_tile(batch: Batch, room: int, tile: Tile, kept: Array, counts: Int32s) -> int:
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
        batch.runs[at + RUN_LEFT] = tile.rows.pages[tile.down * TILE + thread]
        batch.runs[at + RUN_SOURCE] = batch.runs[at + RUN_TARGET] = first
        batch.runs[at + RUN_COUNT] = count
        for place in range(count):
            batch.right[first + place] = tile.columns.pages[
                tile.across * TILE + as_int(kept[place * TILE + thread])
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
        load_tile(pages, traits, rows, row_tile, row_bits, row_slack)

    listed = tiles = sifted = by_tiles = close_pairs = by_lengths = by_pivots = by_counts = 0
    while cursor < stop and listed < quota and tiles < most_tiles:
        turned, span = tasks[task + SHIFT] + cursor, tasks[task + SPAN]
        column_tile = tasks[task + FIRST] + (turned - span if turned >= span else turned)
        pairs = min(TILE, rows.size - row_tile * TILE) * min(TILE, columns.size - column_tile * TILE)
        tile = Tile(rows, row_tile, columns, column_tile)
        verdict = judge_tile(goal, tile, traits.width)
        if verdict == KEPT:
            load_tile(pages, traits, columns, column_tile, column_bits, column_slack)
            if thread < TILE:
                counts[thread] = 0
            cuda.syncthreads()
            close = compare_bits(row_bits, row_slack, column_bits, column_slack, traits.bit_words, gaps)
            judged = judge_close(pages, goal, traits, tile, close, gaps, kept, counts)
            if count_in_block(judged[0]):
                added = _list_tile(batch, room, tile, kept, counts)
                if not added:
                    break
                listed += added
            tiles, sifted, close_pairs = tiles + 1, sifted + pairs, close_pairs + popcount(close)
            by_lengths, by_pivots, by_counts = (
                by_lengths + judged[1],
                by_pivots + judged[2],
                by_counts + judged[3],
            )
        elif verdict == BY_TILES:
            by_tiles += pairs
        cursor += 1

    if thread == 0:
        tasks[task + CURSOR] = cursor
        tasks[task + LISTED] += listed
        tally(batch, PAUSED, 1 if cursor < stop else 0)
        tally(batch, SIFTED, sifted)
        tally(batch, BY_TILES, by_tiles)
    tally(batch, BY_BITSETS, (sifted if thread == 0 else 0) - close_pairs)
    tally(batch, BY_LENGTHS, by_lengths)
    tally(batch, BY_PIVOTS, by_pivots)
    tally(batch, BY_COUNTS, by_counts)
