"""The vector measure, on two bit planes a page."""

from pagekin.kernels.cuda.goals import is_wanted, link, read_run, tally
from pagekin.kernels.cuda.intrinsics import as_int, popcount
from pagekin.kernels.cuda.launching import cuda, kernel
from pagekin.kernels.cuda.layout import RUNS, SCORED, TILE, Batch, Goal, Pages
from pagekin.kernels.pages import SET_WORDS

PLANE_WORDS = SET_WORDS // 2


@kernel(threads=TILE)
def compare_vectors(pages: Pages, goal: Goal, batch: Batch) -> None:
    """Each pair's equal cells go in `overlap`, and the cells that either page uses in `lcs`."""
    thread = cuda.threadIdx.x
    scored = 0
    for run in range(cuda.blockIdx.x, batch.counters[RUNS], cuda.gridDim.x):
        a, source, count, target = read_run(batch, run)
        b = as_int(batch.right[source + thread]) if thread < count else a
        if thread < count and is_wanted(goal, a, b):
            equal = used = 0
            for word in range(PLANE_WORDS):
                ours, theirs = a * SET_WORDS + word, b * SET_WORDS + word
                plus_a, minus_a = pages.bits[ours], pages.bits[ours + PLANE_WORDS]
                plus_b, minus_b = pages.bits[theirs], pages.bits[theirs + PLANE_WORDS]
                equal += popcount((plus_a & plus_b) | (minus_a & minus_b))
                used += popcount(plus_a | plus_b | minus_a | minus_b)
            batch.overlap[target + thread], batch.lcs[target + thread] = equal, used
            scored += 1
            if (equal / used if used else 1.0) >= goal.cutoff:
                link(goal, a, b)
    tally(batch, SCORED, scored)
