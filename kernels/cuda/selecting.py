"""Picks the results out of a scored block, so that only they are copied to the host."""

import numpy as np

from pagekin.kernels.arrays import Floats, Int32s, Int64s
from pagekin.kernels.cuda.cells import THREADS, least_fraction, may_reach, score_at
from pagekin.kernels.cuda.intrinsics import (
    as_int,
    atomic_add,
    ballot,
    count_in_block,
    popcount,
    shared,
    thread_index,
)
from pagekin.kernels.cuda.launching import cuda, kernel, step
from pagekin.kernels.cuda.layout import WARP, Batch, Block, Goal, Pages
from pagekin.kernels.pages import RULED_OUT

GROUP = 16  # A block is this many groups of this many threads.
PLACES = THREADS + GROUP
WORD_CELLS = WARP
WARPS = THREADS // WARP
ABOVE_ALL = 2.0


@step
def _beats(value: float, position: int, other_value: float, other_position: int) -> bool:
    return value > other_value or (value == other_value and position < other_position)


@step
def _best_of(values: Floats, positions: Int32s, first: int) -> int:
    best = first
    for at in range(first + 1, first + GROUP):
        if _beats(values[at], positions[at], values[best], positions[best]):
            best = at
    return best


@step
def _best_in_block(value: float, position: int, values: Floats, positions: Int32s) -> tuple[float, int]:
    """The best of what the threads offer, for each of them."""
    thread = thread_index()
    values[thread], positions[thread] = value, position
    count_in_block(True)
    if thread < GROUP:
        best = _best_of(values, positions, thread * GROUP)
        values[THREADS + thread], positions[THREADS + thread] = values[best], positions[best]
    count_in_block(True)
    # The next call writes these places only after its first barrier, by when all have read them.
    best = _best_of(values, positions, THREADS)
    return values[best], as_int(positions[best])


@step
def _best_after(
    pages: Pages,
    goal: Goal,
    block: Block,
    batch: Batch,
    row: int,
    walk: tuple[int, int],
    last: tuple[float, int],
) -> tuple[float, int]:
    """The best cell that `last` beats, of those from a first column on at a stride."""
    best, best_position = float(RULED_OUT), -1
    page, (column, stride) = as_int(block.rows[row]), walk
    size, least = as_int(pages.sizes[page]), least_fraction(goal, goal.cutoff)
    while column < block.width:
        if may_reach(block, batch, row, page, size, column, least):
            value, position = (
                score_at(pages, goal, block, batch, row, column),
                as_int(block.positions[column]),
            )
            if _beats(value, position, best, best_position) and _beats(last[0], last[1], value, position):
                best, best_position, least = value, position, least_fraction(goal, value)
        column += stride
    return best, best_position


@kernel(threads=THREADS, blocks=2)
def select_top(
    pages: Pages, goal: Goal, block: Block, batch: Batch, top: int, found: Int32s, scores: Floats
) -> None:
    """Each row's best positions and scores, [height, top]: best first, ties by position, padded with -1.

    Each thread holds the best of its own columns. When that is taken, all of them look for its successor.
    """
    values, positions = shared(np.float64, PLACES), shared(np.int32, PLACES)
    thread, winner = as_int(cuda.threadIdx.x), shared(np.int32, 1)
    for row in range(cuda.blockIdx.x, block.height, cuda.gridDim.x):
        held = _best_after(pages, goal, block, batch, row, (thread, THREADS), (ABOVE_ALL, 0))
        for rank in range(top):
            taken = _best_in_block(held[0], held[1], values, positions)
            if thread == 0:
                scores[row * top + rank], found[row * top + rank] = taken
            if taken[1] < 0 or rank == top - 1:
                continue
            if held[1] == taken[1]:
                winner[0] = thread
            cuda.syncthreads()
            walk = winner[0] + thread * THREADS, THREADS * THREADS
            offer = _best_after(pages, goal, block, batch, row, walk, taken)
            successor = _best_in_block(offer[0], offer[1], values, positions)
            if held[1] == taken[1]:
                held = successor


@step
def _near_word(pages: Pages, goal: Goal, block: Block, batch: Batch, row: int, first: int, least: int) -> int:
    """In each turn the block reads `THREADS` cells in a row, and lane `turn` keeps its warp's 32 verdicts."""
    thread, page, near = as_int(thread_index()), as_int(block.rows[row]), 0
    size = as_int(pages.sizes[page])
    for turn in range(min(WARP, (block.width - first + THREADS - 1) // THREADS)):
        column, passes = first + turn * THREADS + thread, False
        if column < block.width and may_reach(block, batch, row, page, size, column, least):
            passes = score_at(pages, goal, block, batch, row, column) != RULED_OUT
        verdicts = as_int(ballot(passes))
        near = verdicts if turn == thread & (WARP - 1) else near
    return near


@kernel(threads=THREADS, blocks=2)
def list_near(
    pages: Pages,
    goal: Goal,
    block: Block,
    batch: Batch,
    as_bits: int,
    room: int,
    total: Int64s,
    entries: Int64s,
    scores: Floats,
) -> None:
    """Lists the cells that pass, in no order. `total` counts the entries, even those that find no room.

    An entry is `row * width + position`, with a score. With `as_bits` it is 32 cells of which any passes:
    their number among such words of the block, above a bit for each.
    """
    words, least = block.stride // WORD_CELLS, least_fraction(goal, goal.cutoff)
    own_word = cuda.threadIdx.x % WARP * WARPS + cuda.threadIdx.x // WARP
    for row in range(cuda.blockIdx.x, block.height, cuda.gridDim.x):
        for start in range(0, block.width, THREADS * WORD_CELLS):
            near, word = (
                _near_word(pages, goal, block, batch, row, start, least),
                start // WORD_CELLS + own_word,
            )
            first = word * WORD_CELLS
            count = as_int(near != 0 if as_bits else popcount(near))
            at = atomic_add(total, 0, count) if count else 0
            if count == 0 or at + count > room:
                continue
            if as_bits:
                entries[at] = (row * words + word) << WORD_CELLS | near
                continue
            for place in range(at, at + count):
                column = first + popcount((near & -near) - 1)
                near &= near - 1
                entries[place] = row * block.width + block.positions[column]
                scores[place] = score_at(pages, goal, block, batch, row, column)
