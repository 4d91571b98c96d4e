"""Two large groups that no summary separates, without trying each of their pairs.

Each page gets a *margin*, such that any two pages of different groups are at least their two margins apart.
With both groups sorted by it, the pairs that are left form a staircase, which is mostly small.

For sets, give each item a sign: + if it is typical of one group, - if of the other. The symmetric difference
of a and b is at least the sum of a's signs less the sum of b's. For sequences, with pivots P and Q, the
triangle inequality makes `d(a, b)` at least `d(b, P) - d(a, P)`, `d(a, Q) - d(b, Q)`, and any mean of such.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from pagekin.engine.backends.cpu.pair_scorer import PairScorer
from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s
from pagekin.kernels.cpu.groups import LENGTH, SIZE, TAG_RADIUS, Groups
from pagekin.kernels.cpu.pairs import Rule
from pagekin.kernels.cpu.row_intrinsics import PIVOTS
from pagekin.kernels.cpu.staircase import Side, link_staircase, sum_signs
from pagekin.kernels.cpu.union_find import roots_of
from pagekin.kernels.threads import run_ranges, stop_if_asked

SLACK = 1e-6  # Rounding may only ever widen a staircase.
SAMPLE = 64  # Pages of each group, from which items get their signs. Any signs give a true bound.
BANDS = 4  # Pages whose sets are further apart need closer sequences, so each band has its own staircase.
MORE_PIVOTS_FROM = 100  # Pairs left for each page, from which aligning it with PIVOTS pages pays.
FARTHEST = np.iinfo(np.uint16).max  # Capping two distances never widens their gap.

Staircase = tuple[Side, Int64s, Side]


def link_large_groups(
    scorer: PairScorer, groups: Groups, one: int, two: int, rule: Rule, parents: Int32s
) -> None:
    """Group `one` is the larger, as the sweep gives them. Only speed depends on that."""
    pair = [one, two]
    if len(set(roots_of(parents, groups.members[groups.offsets[pair]]).tolist())) == 1:
        return
    sides = [_side(groups, group, number) for number, group in enumerate(pair)]
    all_pairs = len(sides[0].pages) * len(sides[1].pages)
    if rule.weight < 1:
        unions = [groups.union_items[groups.union_offsets[g] : groups.union_offsets[g + 1]] for g in pair]
        _find_set_margins(scorer, sides, unions)
    stairs = _staircases(sides, rule)
    if rule.weight > 0:
        stairs = _with_own_pivots(scorer, sides, groups.pivots[pair], rule, stairs)
        stairs = stairs and _with_more_pivots(scorer, sides, rule, stairs)
    scorer.work["ruled out by pivot"] += all_pairs - _area(stairs)
    for staircase in stairs:
        _link(scorer, staircase, rule, parents)


def _side(groups: Groups, group: int, number: int) -> Side:
    span = slice(groups.offsets[group], groups.offsets[group + 1])
    pages, traits = groups.members[span], groups.traits[span]
    margins = np.zeros((2, len(pages)))
    distances = np.zeros((len(pages), PIVOTS), np.uint16)
    distances[:, number] = np.minimum(traits[:, TAG_RADIUS], FARTHEST)
    return Side(pages, traits[:, SIZE].copy(), traits[:, LENGTH].copy(), margins[0], margins[1], distances)


def _take(side: Side, places: Array) -> Side:
    return Side._make(array[places] for array in side)


def _spread(side: Side, count: int) -> Int32s:
    """Members from the pivot outwards, short of the outliers at the far end."""
    return np.take(side.pages, np.linspace(0, 0.9 * len(side.pages), count).astype(np.int64))


def _find_set_margins(scorer: PairScorer, sides: Sequence[Side], unions: Sequence[Array]) -> None:
    offsets, items = scorer.pages.set_offsets, scorer.pages.set_items
    signs = np.zeros(len(scorer.pages.item_weights), np.int8)
    signs[unions[0]] += 1
    signs[unions[1]] -= 1
    held = [
        np.concatenate([items[offsets[p] : offsets[p + 1]] for p in _spread(side, SAMPLE)]) for side in sides
    ]
    seen, places = np.unique(np.concatenate(held), return_inverse=True)
    lead = np.bincount(places, np.repeat([1, -1], [len(each) for each in held]), len(seen))
    typical = np.abs(lead) > SAMPLE / 3
    signs[seen[typical]] = np.sign(lead[typical])
    for side, sign in zip(sides, (1, -1), strict=True):
        lone = side.sizes - scorer.pages.set_listed[side.pages]
        side.set_margins[:] = lone + sign * _signed_sizes(scorer, side.pages, signs)


def _signed_sizes(scorer: PairScorer, rows: Int32s, signs: Array) -> Floats:
    sums = np.empty(len(rows))

    def add_up(start: int, stop: int) -> None:
        sum_signs(scorer.pages, rows[start:stop], signs, sums[start:stop])

    run_ranges(add_up, len(rows), scorer.jobs, 2048)
    return sums


def _distances(scorer: PairScorer, pivots: Int32s, pages: Int32s) -> Int64s:
    """Insertions and deletions, shaped [pages, pivots]."""
    lengths: Int64s = scorer.lengths[pages, None] + scorer.lengths[pivots]
    return lengths - 2 * scorer.lcs_block(pivots, pages).T


def _open_pages(sides: Sequence[Side], stairs: list[Staircase]) -> list[Side]:
    """The pages that are still in some pair."""
    rows, _, columns = zip(*stairs, strict=True)
    still_open = [np.concatenate([band.pages for band in bands]) for bands in (rows, columns)]
    return [_take(side, np.isin(side.pages, pages)) for side, pages in zip(sides, still_open, strict=True)]


def _with_own_pivots(
    scorer: PairScorer, sides: Sequence[Side], pivots: Int32s, rule: Rule, stairs: list[Staircase]
) -> list[Staircase]:
    """The smaller group is aligned with the larger's pivot first, which may spare most of the larger."""
    first_pivots_bound, mean_of_both = np.array([1.0, 0.0]), np.array([0.5, -0.5])
    for pivot, shares in enumerate((first_pivots_bound, mean_of_both)):
        if not stairs:
            break
        sides = _open_pages(sides, stairs)
        far = _distances(scorer, pivots[[pivot]], sides[1 - pivot].pages)[:, 0]
        sides[1 - pivot].distances[:, pivot] = np.minimum(far, FARTHEST)
        for side, sign in zip(sides, (-1, 1), strict=True):
            side.tag_margins[:] = sign * (side.distances[:, :2] @ shares)
        stairs = _staircases(sides, rule)
    return stairs


def _with_more_pivots(
    scorer: PairScorer, sides: Sequence[Side], rule: Rule, stairs: list[Staircase]
) -> list[Staircase]:
    """Narrower staircases, where these are wide enough to pay for the aligning."""
    pivots = np.concatenate([_spread(side, PIVOTS // 2) for side in sides])
    sides = _open_pages(sides, stairs)
    if _area(stairs) <= MORE_PIVOTS_FROM * (len(sides[0].pages) + len(sides[1].pages)):
        return stairs
    for side, sign in zip(sides, (1, -1), strict=True):
        distances = _distances(scorer, pivots, side.pages)
        side.distances[:] = np.minimum(distances, FARTHEST)
        side.tag_margins[:] = sign * distances @ np.repeat([-1, 1], PIVOTS // 2) / PIVOTS
    return _staircases(sides, rule)


def _staircases(sides: Sequence[Side], rule: Rule) -> list[Staircase]:
    """The pairs that the margins allow. The closest sets come first, as a link is likeliest there."""
    if rule.weight == 0:
        share = _share_apart(max(0.0, rule.floor))
        stairs = [_staircase(sides, [side.set_margins - share * side.sizes for side in sides])]
    else:
        bands = []
        for side in sides:
            order = np.argsort(side.set_margins / np.maximum(side.sizes, 1))
            count = min(len(order), BANDS if rule.weight < 1 else 1)
            bands.append([_take(side, band) for band in np.array_split(order, count)])
        stairs = []
        for pair in product(*bands):
            share = 1 - (rule.floor - (1 - rule.weight) * _best_jaccard(pair)) / rule.weight
            if share >= -SLACK:
                stairs.append(_staircase(pair, [side.tag_margins - share * side.lengths for side in pair]))
    return [staircase for staircase in stairs if len(staircase[1])]


def _staircase(sides: Sequence[Side], keys: Sequence[Floats]) -> Staircase:
    """The pairs whose keys sum to at most zero."""
    kept = [np.flatnonzero(mine + theirs.min() <= SLACK) for mine, theirs in (keys, keys[::-1])]
    rows, columns = (places[np.argsort(mine[places])] for places, mine in zip(kept, keys, strict=True))
    widths = np.searchsorted(keys[1][columns], SLACK - keys[0][rows], "right")
    return _take(sides[0], rows), widths, _take(sides[1], columns)


def _area(stairs: list[Staircase]) -> int:
    return sum(int(widths.sum()) for _, widths, _ in stairs)


def _share_apart(jaccard: float) -> float:
    """The symmetric difference over the two sizes, at a Jaccard; and, by symmetry, the other way round."""
    return (1 - jaccard) / (1 + jaccard)


def _best_jaccard(sides: Sequence[Side]) -> float:
    """Every pair's sets are at least this share apart: the largest for which no two keys sum below zero."""
    low, high = 0.0, 1.0
    for _ in range(10):
        share = (low + high) / 2
        least = sum((side.set_margins - share * side.sizes).min() for side in sides)
        low, high = (share, high) if least > SLACK else (low, share)
    return _share_apart(low)


def _link(scorer: PairScorer, staircase: Staircase, rule: Rule, parents: Int32s) -> None:
    rows, widths, columns = staircase

    def link(start: int, stop: int) -> None:
        stop_if_asked()
        with scorer.scratch() as scratch:
            link_staircase(scorer.pages, rows, widths, columns, (start, stop), rule, parents, scratch)

    run_ranges(link, len(widths), scorer.jobs, 8 if rule.weight else 64, most=256)
