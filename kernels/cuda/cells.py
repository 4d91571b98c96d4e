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


@kernel(threads=TILE)
def lay_runs(block: Block, batch: Batch) -> None:
    """Makes the whole block the batch's runs."""
    across = block.stride // TILE
    for row in range(cuda.blockIdx.x, block.height, cuda.gridDim.x):
        for tile in range(cuda.threadIdx.x, across, TILE):
            run, first = skip(batch.runs, (row * across + tile) * RUN_FIELDS), tile * TILE
            run[RUN_LEFT], run[RUN_SOURCE] = block.rows[row], first
            run[RUN_COUNT], run[RUN_TARGET] = min(TILE, block.width - first), row * block.stride + first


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
def write_scores(pages: Pages, goal: Goal, block: Block, batch: Batch, scores: Floats) -> None:
    """`scores` is [height, width], with each column at its position."""
    for row in range(cuda.blockIdx.x, block.height, cuda.gridDim.x):
        for column in range(cuda.threadIdx.x, block.width, THREADS):
            scores[row * block.width + block.positions[column]] = score_at(
                pages, goal, block, batch, row, column
            )


@kernel(threads=THREADS, blocks=4)
def link_cells(pages: Pages, goal: Goal, block: Block, batch: Batch) -> None:
    """For sets alone, whose overlaps settle every pair."""
    for row in range(cuda.blockIdx.x, block.height, cuda.gridDim.x):
        a = as_int(block.rows[row])
        for column in range(cuda.threadIdx.x, block.width, THREADS):
            b = as_int(batch.right[column])
            if score_at(pages, goal, block, batch, row, column) != RULED_OUT and is_wanted(goal, a, b):
                link(goal, a, b)
