"""The exact overlap of each pair in a batch, and the lists of pairs that still need aligning."""

import numpy as np

from pagekin.kernels.arrays import Floats, Int32s, UInt32s
from pagekin.kernels.cuda.bounds import bitset_gap, both_sizes, count_gap, length_of, may_pass
from pagekin.kernels.cuda.cells import is_asked
from pagekin.kernels.cuda.goals import is_wanted, link_if_near, read_run, tally
from pagekin.kernels.cuda.intrinsics import as_int, atomic_add, compare_and_swap, count_in_block, shared
from pagekin.kernels.cuda.launching import cuda, kernel, step
from pagekin.kernels.cuda.layout import (
    BY_BITSETS,
    BY_COUNTS,
    BY_SETS,
    CROWDED_RUNS,
    LONG_PAGE,
    RUNS,
    SCORE,
    SCORED,
    SINGLES,
    TILE,
    Batch,
    Block,
    Goal,
    Pages,
)
from pagekin.kernels.pages import RULED_OUT

HASH_SLOTS = 2048
ITEMS_A_PASS = HASH_SLOTS // 2
VACANT = 0xFFFFFFFF
CROWD = 20  # With fewer pairs than this in a run, a warp for each executes fewer instructions.
PENDING = -1  # In place of an LCS that `align_runs` is to find.


@step
def _first_slot(item: int, slots: int) -> int:
    return (as_int(item) * 0x61C88647 >> 20) & (slots - 1)


@step
def _count_held(pages: Pages, page: int, table: UInt32s, slots: int, lane: int, lanes: int) -> int:
    held, at, end = 0, pages.set_offsets[page] + lane, pages.set_offsets[page + 1]
    while at < end:  # A range with a variable step would begin with a long division.
        item = pages.items[at]
        slot = _first_slot(item, slots)
        while table[slot] != item and table[slot] != VACANT:
            slot = (slot + 1) & (slots - 1)
        if table[slot] == item:
            held += 1
        at += lanes
    return held


@step
def _find_overlaps(pages: Pages, left: int, right: Int32s, count: int, overlaps: Int32s) -> None:
    """Hashes the left page's items, a part at a time, and looks up those of each right page but -1."""
    table = shared(np.uint32, HASH_SLOTS)
    thread = cuda.threadIdx.x
    team_bits = 3 if count > 4 else 5  # A team of threads reads one page, so its loads coalesce.
    end = pages.set_offsets[left + 1]
    for start in range(pages.set_offsets[left], end, ITEMS_A_PASS):
        stop = min(end, start + ITEMS_A_PASS)
        slots = TILE
        while slots < min(HASH_SLOTS, 4 * (stop - start)):
            slots *= 2
        for slot in range(thread, slots, TILE):
            table[slot] = VACANT
        cuda.syncthreads()
        for at in range(start + thread, stop, TILE):
            slot = _first_slot(pages.items[at], slots)
            while compare_and_swap(table, slot, VACANT, pages.items[at]) != VACANT:
                slot = (slot + 1) & (slots - 1)
        cuda.syncthreads()
        lanes = 1 << team_bits
        for place in range(thread >> team_bits, count, TILE >> team_bits):
            if right[place] >= 0:
                held = _count_held(pages, as_int(right[place]), table, slots, thread & (lanes - 1), lanes)
                atomic_add(overlaps, place, held)
        cuda.syncthreads()


@step
def _settle_or_queue(
    pages: Pages, goal: Goal, batch: Batch, run: int, b: int, overlap: int, alive: bool
) -> bool:
    """Writes this thread's pair, and lists it for aligning if need be. Returns whether it is scored."""
    thread = cuda.threadIdx.x
    a, _, count, target = read_run(batch, run)
    shorter, longer = (
        min(length_of(pages, a), length_of(pages, b)),
        max(length_of(pages, a), length_of(pages, b)),
    )
    lcs = shorter if a == b else 0
    to_align = alive and not link_if_near(pages, goal, a, b, overlap, lcs) and lcs < shorter
    short = to_align and longer <= LONG_PAGE
    crowded = count_in_block(short) >= CROWD
    if crowded and thread == 0:
        batch.crowded_runs[atomic_add(batch.counters, CROWDED_RUNS, 1)] = run
    if crowded and short:
        lcs = PENDING
    elif to_align:
        batch.singles[atomic_add(batch.counters, SINGLES, 1)] = run * TILE + thread
    if thread < count:
        batch.overlap[target + thread] = overlap if alive else RULED_OUT
        batch.lcs[target + thread] = lcs
    return alive and not to_align


@kernel(threads=TILE, blocks=12)
def screen(pages: Pages, goal: Goal, batch: Batch) -> None:
    """A block takes a run, and a thread a pair. Every pair gets an overlap, or `RULED_OUT`."""
    right, overlaps = shared(np.int32, TILE), shared(np.int32, TILE)
    thread = cuda.threadIdx.x
    scored = by_bitsets = by_counts = by_sets = 0
    for run in range(cuda.blockIdx.x, batch.counters[RUNS], cuda.gridDim.x):
        a, source, count, _ = read_run(batch, run)
        b = as_int(batch.right[source + thread]) if thread < count else a
        sizes, lengths = both_sizes(pages, a, b), length_of(pages, a) + length_of(pages, b)
        alive = thread < count and is_wanted(goal, a, b)
        tag_gap = count_gap(pages, a, b) if alive and goal.cutoff > 0 else 0
        if alive and goal.cutoff > 0 and goal.mode == SCORE:  # Any other pair has come through `sift`.
            set_gap = bitset_gap(pages, a, b)
            alive = may_pass(goal, sizes, set_gap, lengths, tag_gap)
            if not may_pass(goal, sizes, set_gap, lengths, 0):
                by_bitsets += 1
            elif not alive:
                by_counts += 1
        right[thread], overlaps[thread] = b if alive else -1, 0
        if count_in_block(alive):
            _find_overlaps(pages, a, right, count, overlaps)

        overlap = as_int(pages.sizes[a] if a == b else overlaps[thread])
        if alive and not may_pass(goal, sizes, sizes - 2 * overlap, lengths, tag_gap):
            alive = False
            by_sets += 1
        scored += _settle_or_queue(pages, goal, batch, run, b, overlap, alive)
    tally(batch, SCORED, scored)
    tally(batch, BY_BITSETS, by_bitsets)
    tally(batch, BY_COUNTS, by_counts)
    tally(batch, BY_SETS, by_sets)


@kernel(threads=TILE, blocks=12)
def screen_block(pages: Pages, goal: Goal, block: Block, batch: Batch, floors: Floats) -> None:
    """`screen` for a block that has its overlaps. A pair must be able to reach the floor of its row."""
    thread = cuda.threadIdx.x
    scored = by_sets = by_counts = 0
    for run in range(cuda.blockIdx.x, batch.counters[RUNS], cuda.gridDim.x):
        a, source, count, target = read_run(batch, run)
        b = as_int(batch.right[source + thread]) if thread < count else a
        overlap = as_int(pages.sizes[a] if a == b else batch.overlap[target + thread])
        sizes, lengths = both_sizes(pages, a, b), length_of(pages, a) + length_of(pages, b)
        bar = Goal(goal.mode, goal.weight, floors[target // block.stride], goal.state, goal.mark)
        alive = thread < count and is_asked(goal, block, a, b)
        if alive and bar.cutoff > 0:
            set_gap = sizes - 2 * overlap
            if not may_pass(bar, sizes, set_gap, lengths, abs(length_of(pages, a) - length_of(pages, b))):
                alive, by_sets = False, by_sets + 1
            elif not may_pass(bar, sizes, set_gap, lengths, count_gap(pages, a, b)):
                alive, by_counts = False, by_counts + 1
        scored += _settle_or_queue(pages, goal, batch, run, b, overlap, alive and is_wanted(goal, a, b))
    tally(batch, SCORED, scored)
    tally(batch, BY_COUNTS, by_counts)
    tally(batch, BY_SETS, by_sets)


@kernel(threads=TILE, blocks=12)
def bound_parts(pages: Pages, batch: Batch) -> None:
    """Gives each pair the most that its overlap and its LCS can be."""
    thread = cuda.threadIdx.x
    for run in range(cuda.blockIdx.x, batch.counters[RUNS], cuda.gridDim.x):
        a, source, count, target = read_run(batch, run)
        if thread < count:
            b = as_int(batch.right[source + thread])
            lengths = length_of(pages, a) + length_of(pages, b)
            batch.overlap[target + thread] = (both_sizes(pages, a, b) - bitset_gap(pages, a, b)) >> 1
            batch.lcs[target + thread] = (lengths - count_gap(pages, a, b)) >> 1
