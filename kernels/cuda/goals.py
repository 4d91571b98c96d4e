"""What a pair of neighbours changes: a count, a label, or a lock-free union-find forest.

State only ever moves one way, so a thread that reads a stale value does spare work and nothing worse.
"""

from pagekin.kernels.arrays import Int64s
from pagekin.kernels.cuda.bounds import both_sizes, length_of, score
from pagekin.kernels.cuda.intrinsics import as_int, atomic_add, atomic_min, compare_and_swap
from pagekin.kernels.cuda.launching import step
from pagekin.kernels.cuda.layout import (
    COUNT,
    JOIN,
    REACH,
    RUN_COUNT,
    RUN_FIELDS,
    RUN_LEFT,
    RUN_SOURCE,
    RUN_TARGET,
    SCORE,
    Batch,
    Goal,
    Pages,
)


@step
def find_root(parent: Int64s, page: int) -> int:
    """Shortens the path on the way. Any store here is of a lower page of the same tree, so races are safe."""
    above = parent[page]
    while above != page:
        top = parent[above]
        if top != above:
            parent[page] = top
        page, above = above, top
    return page


@step
def unite(parent: Int64s, a: int, b: int) -> None:
    """The higher root goes under the lower, so no cycle can form."""
    a, b = find_root(parent, a), find_root(parent, b)
    while a != b:
        low, high = min(a, b), max(a, b)
        found = compare_and_swap(parent, high, high, low)
        a, b = low, low if found == high else find_root(parent, found)


@step
def is_wanted(goal: Goal, a: int, b: int) -> bool:
    """Whether it would still change anything to know that `b` is a neighbour of `a`."""
    if goal.mode == JOIN:
        return find_root(goal.state, a) != find_root(goal.state, b)
    if goal.mode == SCORE:
        return True
    return bool(goal.state[a] > (goal.mark[b] if goal.mode == REACH else 0))


@step
def link(goal: Goal, a: int, b: int) -> None:
    if goal.mode == JOIN:
        unite(goal.state, a, b)
    elif goal.mode == COUNT:
        atomic_add(goal.state, a, -goal.mark[b])
    elif goal.mode == REACH:
        atomic_min(goal.state, a, goal.mark[b])


@step
def link_if_near(pages: Pages, goal: Goal, a: int, b: int, overlap: int, lcs: int) -> bool:
    if goal.mode == SCORE:
        return False
    lengths = length_of(pages, a) + length_of(pages, b)
    near = score(goal.weight, overlap, both_sizes(pages, a, b), lcs, lengths) >= goal.cutoff
    if near:
        link(goal, a, b)
    return near


@step
def read_run(batch: Batch, run: int) -> tuple[int, int, int, int]:
    """The left page, where the right ones start, their number, and where the results go."""
    at = run * RUN_FIELDS
    left, source = as_int(batch.runs[at + RUN_LEFT]), as_int(batch.runs[at + RUN_SOURCE])
    count, target = as_int(batch.runs[at + RUN_COUNT]), as_int(batch.runs[at + RUN_TARGET])
    return left, source, count, target


@step
def tally(batch: Batch, counter: int, amount: int) -> None:
    if amount:
        atomic_add(batch.counters, counter, amount)
