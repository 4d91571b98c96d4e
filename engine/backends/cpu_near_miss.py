"""Two large groups that no summary separates, without trying each of their pairs.

With pivots P and Q, and any distance d that obeys the triangle inequality,

    2 d(a, b) >= (d(a, Q) - d(a, P)) + (d(b, P) - d(b, Q)).

Each bracket, a page's *margin*, depends on one page only. So with both groups sorted by margin, the pairs that
are left form a staircase, which for two templates that just miss is small or empty.
"""

import numpy as np

from pagekin.engine.backends.cpu_blend import CpuBlendScorer
from pagekin.kernels.arrays import Floats, Int32s
from pagekin.kernels.cpu.groups import LENGTH, SET_RADIUS, SIZE, TAG_RADIUS, Groups
from pagekin.kernels.cpu.pairs import Rule
from pagekin.kernels.cpu.sweep import link_staircase
from pagekin.kernels.cpu.union_find import roots_of
from pagekin.kernels.threads import run_ranges

SLACK = 1e-6  # Rounding may only ever widen the staircase.


class _Side:
    """A group's members that may still have a neighbour in the other group."""

    def __init__(self, groups: Groups, group: int, other: int) -> None:
        rows = slice(groups.offsets[group], groups.offsets[group + 1])
        self.pages, self.traits = groups.members[rows], groups.traits[rows].astype(np.int64)
        self.far_pivot = groups.pivots[other]
        self.set_margins = np.zeros(len(self.pages))
        self.keys = np.zeros(len(self.pages))

    def pivots(self) -> Int32s:
        return np.full(len(self.pages), self.far_pivot, np.int32)

    def keep_below(self, limit: float) -> None:
        """Keep the members whose key is at most `limit`, in order of key."""
        kept = np.argsort(self.keys)[: np.count_nonzero(self.keys <= limit + SLACK)]
        self.pages, self.traits, self.keys = self.pages[kept], self.traits[kept], self.keys[kept]
        self.set_margins = self.set_margins[kept]


def link_large_groups(scorer: CpuBlendScorer, groups: Groups, one: int, two: int, rule: Rule, parents: Int32s) -> None:
    if len(set(roots_of(parents, groups.members[groups.offsets[[one, two]]]).tolist())) == 1:
        return
    sides = _Side(groups, one, two), _Side(groups, two, one)
    if rule.weight < 1:
        least_jaccard = max(0.0, (rule.floor - rule.weight) / (1 - rule.weight))
        for side in sides:
            far = side.traits[:, SIZE] + scorer.pages.set_sizes[side.far_pivot]
            side.set_margins = far - 2.0 * scorer.overlaps(side.pages, side.pivots()) - side.traits[:, SET_RADIUS]
            side.keys = side.set_margins - 2 * _share_apart(least_jaccard) * side.traits[:, SIZE]
        if not _narrow(sides):
            return
    if rule.weight > 0:
        least_structure = (rule.floor - (1 - rule.weight) * _best_jaccard(sides)) / rule.weight
        for side in sides:
            lcs = scorer.pair_parts(side.pages, side.pivots(), 0.0)[1]
            far = side.traits[:, LENGTH] + scorer.lengths[side.far_pivot] - 2.0 * lcs
            side.keys = far - side.traits[:, TAG_RADIUS] - 2 * (1 - least_structure) * side.traits[:, LENGTH]
        if not _narrow(sides):
            return
    rows, columns = sides
    widths = np.searchsorted(columns.keys, SLACK - rows.keys, "right")
    scorer.work["ruled out by pivot"] += int(np.prod(np.diff(groups.offsets)[[one, two]]) - widths.sum())

    def link(start: int, stop: int) -> None:
        with scorer.scratch() as scratch:
            piece = slice(start, stop)
            link_staircase(scorer.pages, rows.pages[piece], widths[piece], columns.pages, rule, parents, scratch)

    run_ranges(link, len(rows.pages), scorer.jobs)


def _share_apart(jaccard: float) -> float:
    """The symmetric difference over the two sizes, at a Jaccard; and, by symmetry, the other way round."""
    return (1 - jaccard) / (1 + jaccard)


def _best_jaccard(sides: tuple[_Side, _Side]) -> float:
    """Every pair's sets are at least this share apart: the largest for which no two keys sum below zero."""
    low, high = 0.0, 1.0
    for _ in range(16):
        share = (low + high) / 2
        keys: list[Floats] = [side.set_margins - 2 * share * side.traits[:, SIZE] for side in sides]
        low, high = (share, high) if keys[0].min() + keys[1].min() > SLACK else (low, share)
    return _share_apart(low)


def _narrow(sides: tuple[_Side, _Side]) -> bool:
    """Two pages can be neighbours only if their keys sum to at most zero. Says whether any do."""
    least = [side.keys.min() for side in sides]
    for side, others_least in zip(sides, reversed(least), strict=True):
        side.keep_below(-others_least)
    return all(len(side.pages) for side in sides)
