"""Passes over a `Block`, whose results lie in a batch as a matrix."""

from pagekin.kernels.arrays import Floats
from pagekin.kernels.cuda.bounds import both_sizes, count_gap, length_of, score
from pagekin.kernels.cuda.goals import is_wanted, link
from pagekin.kernels.cuda.intrinsics import as_int, skip
from pagekin.kernels.cuda.launching import cuda, kernel, step
from pagekin.kernels.cuda.layout import (
    JOIN,
    RUN_COUNT,
    RUN_FIELDS,
    RUN_LEFT,
    RUN_SOURCE,
    RUN_TARGET,
    SCORE,
    TILE,
    Batch,
    Block,
    Goal,
    Pages,
)
from pagekin.kernels.pages import RULED_OUT

THREADS = 256
FRACTION_BITS = 20


@step
def is_asked(goal: Goal, block: Block, a: int, b: int) -> bool:
    if goal.mode == SCORE:
        return b > a or not block.later_only
    return a != b and (goal.mode != JOIN or goal.mark[a] < goal.mark[b])


@step
def score_at(pages: Pages, goal: Goal, block: Block, batch: Batch, row: int, column: int) -> float:
    """The score of a cell, or `RULED_OUT` if it is under the cutoff or was not asked for."""
    a, b, cell = as_int(block.rows[row]), as_int(batch.right[column]), row * block.stride + column
    overlap = as_int(batch.overlap[cell])
    if overlap == RULED_OUT or not is_asked(goal, block, a, b):
        return float(RULED_OUT)
    if block.of_vectors:
        value = overlap / as_int(batch.lcs[cell]) if batch.lcs[cell] else 1.0
    else:
        overlap, sizes = as_int(pages.sizes[a]) if a == b else overlap, both_sizes(pages, a, b)
        if goal.weight == 0:
            value = overlap / (sizes - overlap) if sizes else 1.0
        else:
            lengths = length_of(pages, a) + length_of(pages, b)
            value = score(goal.weight, overlap, sizes, as_int(batch.lcs[cell]), lengths)
    return value if value >= goal.cutoff else float(RULED_OUT)


@step
def least_fraction(goal: Goal, floor: float) -> int:
    """A lower bound in fixed point on the Jaccard, or the vectors' score, of a pair that reaches `floor`."""
    if goal.weight == 0:
        return as_int(floor * (1 << FRACTION_BITS)) - 1
    if floor <= goal.weight or goal.weight > 1 - 1 / (1 << FRACTION_BITS):  # Or rounding would count.
        return 0
    return as_int((floor - goal.weight) / (1 - goal.weight) * (1 << FRACTION_BITS)) - 1


@step
def may_reach(block: Block, batch: Batch, row: int, page: int, size: int, column: int, least: int) -> bool:
    """A test on integers, which most cells fail. A warp's threads take neighbouring columns."""
    cell = row * block.stride + column
    overlap = as_int(batch.overlap[cell])
    whole = as_int(batch.lcs[cell]) if block.of_vectors else size + as_int(block.sizes[column]) - overlap
    # A page's overlap with itself leaves out its lone items.
    passes: bool = (overlap >= 0) & (
        (overlap << FRACTION_BITS >= least * whole) | (batch.right[column] == page)
    )
    return passes


@kernel(threads=TILE)
def lay_runs(block: Block, batch: Batch) -> None:
    """Makes the whole block the batch's runs."""
    across = block.stride // TILE
    for row in range(cuda.blockIdx.x, block.height, cuda.gridDim.x):
        for tile in range(cuda.threadIdx.x, across, TILE):
            run, first = skip(batch.runs, (row * across + tile) * RUN_FIELDS), tile * TILE
            run[RUN_LEFT], run[RUN_SOURCE] = block.rows[row], first
            run[RUN_COUNT], run[RUN_TARGET] = (
                max(0, min(TILE, block.width - first)),
                row * block.stride + first,
            )


@kernel(threads=THREADS, blocks=4)
def bound_lcs(pages: Pages, block: Block, batch: Batch, by_counts: int) -> None:
    """Gives each cell the most that its LCS can be, by lengths or, at more cost, by tag counts."""
    for row in range(cuda.blockIdx.x, block.height, cuda.gridDim.x):
        a = as_int(block.rows[row])
        for column in range(cuda.threadIdx.x, block.width, THREADS):
            b = as_int(batch.right[column])
            ours, theirs = length_of(pages, a), length_of(pages, b)
            gap = count_gap(pages, a, b) if by_counts else abs(ours - theirs)
            batch.lcs[row * block.stride + column] = (ours + theirs - gap) >> 1


@kernel(threads=THREADS, blocks=4)
def write_scores(pages: Pages, goal: Goal, block: Block, batch: Batch, columns: int, scores: Floats) -> None:
    """`scores` is [height, columns], with each column at its position. Past the width all are ruled out."""
    for row in range(cuda.blockIdx.x, block.height, cuda.gridDim.x):
        for column in range(cuda.threadIdx.x, columns, THREADS):
            value = (
                score_at(pages, goal, block, batch, row, column) if column < block.width else float(RULED_OUT)
            )
            scores[row * columns + block.positions[column]] = value


@kernel(threads=THREADS, blocks=4)
def link_cells(pages: Pages, goal: Goal, block: Block, batch: Batch) -> None:
    """For sets alone, whose overlaps settle every pair."""
    least = least_fraction(goal, goal.cutoff)
    for row in range(cuda.blockIdx.x, block.height, cuda.gridDim.x):
        a = as_int(block.rows[row])
        size = as_int(pages.sizes[a])
        for column in range(cuda.threadIdx.x, block.width, THREADS):
            if may_reach(block, batch, row, a, size, column, least):
                b = as_int(batch.right[column])
                if score_at(pages, goal, block, batch, row, column) != RULED_OUT and is_wanted(goal, a, b):
                    link(goal, a, b)
