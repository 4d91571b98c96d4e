"""Each page's best columns that reach a floor, which rises once enough have been found.

A page walks the lists of its bundles, rarest first. A column that is first met with `left` of the page's
items to go, and that has `rarer` items of its own behind it, has a Jaccard of at most
`left / (size + rarer)`. So each list, and the walk, ends early. A walk that grows too long gives way to a
dense scan of all columns.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Floats, Int32s, Int64s, UInt64s
from pagekin.kernels.compiling import inline, kernel, loop, step
from pagekin.kernels.cpu.casts import flag, wide
from pagekin.kernels.cpu.column_index import COLUMN, RARER, ColumnIndex
from pagekin.kernels.cpu.dense import (
    LAST_COLUMN,
    Plan,
    flag_tile,
    least_overlap,
    lowest_bit,
    plan_rows,
    share_for,
)
from pagekin.kernels.cpu.dense_search import FIRST, OWN
from pagekin.kernels.cpu.heaps import comes_first, push, replace_top
from pagekin.kernels.cpu.lcs import STRIP, clear_masks, set_masks, strip_lcs
from pagekin.kernels.cpu.lcs_block import align_lanes, new_masks
from pagekin.kernels.cpu.lcs_intrinsics import LANES
from pagekin.kernels.cpu.lines import LINE_BITS, LINE_WORDS, read_counters
from pagekin.kernels.cpu.pairs import (
    ALIGNED,
    BY_INDEX,
    BY_JACCARD,
    CELLS,
    SCORED,
    Rule,
    Scratch,
    lcs_bound,
    lcs_if_near,
    length_of,
    may_reach,
    score,
)
from pagekin.kernels.cpu.postings import Sets
from pagekin.kernels.pages import RULED_OUT, PageArrays

# Costs, in entries of a list.
CANDIDATE_COST = 16
ROW_ITEM_COST = 2
ALIGNMENT_COST = 1024
PLAN_COST = 256
TILE_COST = 16  # Of a scan, which also pays one for each item.
UNBOUNDED_COLUMN_COST = 4  # Of a scan that no overlap can rule a column out of.

NARROW_BAND = 0.15  # The share of their tags in which two pages may still differ.
BEST, WAITING, VISIT, SPENT = range(4)


class Finder(NamedTuple):
    """One thread's working memory. Its arrays have an entry a column, unless they say otherwise."""

    counts: Int64s  # [4]: the sizes of the two heaps, the number of the page's visit, and the costs so far
    floor: Floats  # [1]
    best_scores: Floats  # A heap, with the worst on top.
    best: Int32s
    negated_bounds: Floats  # A heap of the columns that wait to be aligned, with the likeliest on top.
    waiting: Int32s
    overlaps: Int32s  # Of those that wait.
    visits: Int64s  # The last visit that met the column.
    held: Int32s  # [bundles]: the weights of the page's, and else 0
    lanes: Int32s  # [2, LANES + 1]: the columns that are aligned together, and their pages
    lane_masks: UInt64s


class Query(NamedTuple):
    pages: PageArrays
    columns: ColumnIndex
    rule: Rule
    top: int


def new_finder(index: ColumnIndex, symbols: int) -> Finder:
    columns = len(index.pages)
    best, waiting, overlaps = np.zeros((3, columns), np.int32)
    counts, floor = np.zeros(16, np.int64), np.zeros(16)  # Padded, so that threads share no cache line.
    heaps = np.zeros(columns), best, np.zeros(columns), waiting
    held = np.zeros(len(index.bundles.weights), np.int32)
    lanes = np.zeros((2, LANES + 1), np.int32), new_masks(symbols)
    return Finder(counts, floor, *heaps, overlaps, np.zeros(columns, np.int64), held, *lanes)


@inline
def _offer(finder: Finder, top: int, value: float, column: int) -> None:
    size = finder.counts[BEST]
    if size < top:
        push(finder.best_scores, finder.best, size, value, column)
        finder.counts[BEST] += 1
    elif comes_first(finder.best_scores[0], finder.best[0], value, column):
        replace_top(finder.best_scores, finder.best, size, value, column)
    if finder.counts[BEST] == top:
        finder.floor[0] = finder.best_scores[0]


@inline
def _consider(query: Query, page: int, column: int, overlap: int, finder: Finder, work: Int64s) -> None:
    """Takes a column whose overlap is known. If that leaves its score open, it waits."""
    pages, other = query.pages, wide(query.columns.pages[column])
    sizes = wide(pages.set_sizes[page]) + query.columns.sizes[column]
    most = lcs_bound(pages, page, other)
    bound = score(query.rule.weight, overlap, sizes, most, length_of(pages, page) + length_of(pages, other))
    if bound < finder.floor[0]:
        work[BY_JACCARD if most else SCORED] += 1
    elif most:
        finder.overlaps[column] = overlap
        push(finder.negated_bounds, finder.waiting, finder.counts[WAITING], -bound, column)
        finder.counts[WAITING] += 1
    else:
        work[SCORED] += 1
        _offer(finder, query.top, bound, column)


@inline
def _next_waiting(finder: Finder, work: Int64s) -> int:
    """The likeliest column, or -1 once none can reach the floor."""
    bounds, waiting, last = finder.negated_bounds, finder.waiting, finder.counts[WAITING] - 1
    if last < 0 or -bounds[0] < finder.floor[0]:
        work[BY_JACCARD] += last + 1
        finder.counts[WAITING] = 0
        return -1
    column = wide(waiting[0])
    replace_top(bounds, waiting, last, bounds[last], wide(waiting[last]))
    finder.counts[WAITING] = last
    return column


@inline
def _offer_aligned(query: Query, page: int, column: int, lcs: int, finder: Finder) -> None:
    pages, other = query.pages, wide(query.columns.pages[column])
    sizes = wide(pages.set_sizes[page]) + pages.set_sizes[other]
    lengths = length_of(pages, page) + length_of(pages, other)
    value = score(query.rule.weight, wide(finder.overlaps[column]), sizes, lcs, lengths)
    if value >= finder.floor[0]:
        _offer(finder, query.top, value, column)


@loop
def _align_likeliest(query: Query, page: int, finder: Finder, scratch: Scratch) -> None:
    column = _next_waiting(finder, scratch.work)
    if column >= 0:
        other, overlap = wide(query.columns.pages[column]), wide(finder.overlaps[column])
        rule = Rule(query.rule.weight, finder.floor[0])
        lcs = lcs_if_near(query.pages, page, other, overlap, rule, flag(True), scratch)
        if lcs != RULED_OUT:
            _offer_aligned(query, page, column, lcs, finder)


@inline
def _align_to_one_strip(query: Query, page: int, finder: Finder, scratch: Scratch) -> None:
    """A short page's masks are set once for all that wait, and putting those in order would not pay."""
    pages, masks, carries = query.pages, scratch.masks, scratch.carries
    pattern = pages.tags[pages.tag_offsets[page] : pages.tag_offsets[page + 1]]
    set_masks(pattern, masks)
    for at in range(finder.counts[WAITING]):
        if -finder.negated_bounds[at] < finder.floor[0]:
            scratch.work[BY_JACCARD] += 1
            continue
        column = wide(finder.waiting[at])
        other = query.columns.pages[column]
        text = pages.tags[pages.tag_offsets[other] : pages.tag_offsets[other + 1]]
        _offer_aligned(query, page, column, strip_lcs(masks, text, carries), finder)
        scratch.work[SCORED] += 1
        scratch.work[ALIGNED] += 1
        scratch.work[CELLS] += len(pattern) * len(text)
    clear_masks(pattern, masks)
    finder.counts[WAITING] = 0


@step
def _align_waiting(query: Query, page: int, finder: Finder, scratch: Scratch) -> None:
    """Under a low floor a pair's band saves little, so many go at once, in the lanes of a vector."""
    pages, columns, others = query.pages, finder.lanes[0], finder.lanes[1]
    if length_of(pages, page) <= STRIP:
        _align_to_one_strip(query, page, finder, scratch)
    while finder.counts[WAITING] >= 2 * LANES and 1 - finder.floor[0] > NARROW_BAND * query.rule.weight:
        count = 0
        for _ in range(LANES):
            column = _next_waiting(finder, scratch.work)
            if column < 0:
                break
            columns[count], others[count] = column, query.columns.pages[column]
            scratch.work[CELLS] += length_of(pages, page) * length_of(pages, wide(others[count]))
            count += 1
        others[LANES] = page
        lcs = align_lanes(pages.tag_offsets, pages.tags, others[:count], others[LANES:], finder.lane_masks)
        for lane in range(count):
            _offer_aligned(query, page, wide(columns[lane]), wide(lcs[lane, 0]), finder)
        scratch.work[SCORED] += count
        scratch.work[ALIGNED] += count
    while finder.counts[WAITING]:
        _align_likeliest(query, page, finder, scratch)


@inline
def _is_hopeless(weight: float, left: int, size: int, rarer: int, floor: float) -> bool:
    return score(weight, left, size + rarer + left, 0, 0) < floor


@inline
def _scan_cost(query: Query, items: int, first: int) -> int:
    columns, (weight, floor) = len(query.columns.pages) - first, query.rule
    unbounded = UNBOUNDED_COLUMN_COST * columns if weight and floor <= weight else 0
    return (columns // LINE_BITS + 1) * (TILE_COST + items) + PLAN_COST + 4 * items + unbounded


@loop
def _walk(
    query: Query, page: int, first: int, budget: int, finder: Finder, scratch: Scratch
) -> tuple[bool, int, int]:
    """Whether the lists have settled every column from `first` on, how many they named, and at what cost."""
    pages, index, weight = query.pages, query.columns, query.rule.weight
    bundles, size, visit = index.bundles, wide(pages.set_sizes[page]), finder.counts[VISIT]
    left = wide(pages.set_listed[page])
    spent = aligned = met = 0
    for bundle in bundles.members[bundles.offsets[page] : bundles.offsets[page + 1]]:
        if _is_hopeless(weight, left, size, 0, finder.floor[0]):
            return True, met, spent
        for at in range(index.list_offsets[bundle], index.list_offsets[bundle + 1]):
            if _is_hopeless(weight, left, size, index.entries[at, RARER], finder.floor[0]):
                break
            spent += 1
            if spent > budget:
                return False, met, spent
            column = wide(index.entries[at, COLUMN])
            if column < first or finder.visits[column] == visit:
                continue
            finder.visits[column] = visit
            spent, met, other = spent + CANDIDATE_COST, met + 1, wide(index.pages[column])
            if may_reach(pages, page, other, Rule(weight, finder.floor[0]), scratch.work):
                overlap = 0
                spent += (bundles.offsets[other + 1] - bundles.offsets[other]) // 4
                for theirs in bundles.members[bundles.offsets[other] : bundles.offsets[other + 1]]:
                    overlap += finder.held[theirs]
                _consider(query, page, column, overlap, finder, scratch.work)
        left -= bundles.weights[bundle]
        # An alignment may raise the floor, so aligning keeps pace with the walk.
        while finder.counts[WAITING] and (
            finder.counts[BEST] < query.top or aligned * ALIGNMENT_COST < spent
        ):
            _align_likeliest(query, page, finder, scratch)
            aligned += 1
    return _is_hopeless(weight, 0, size, 0, finder.floor[0]), met, spent


@loop
def _scan(query: Query, page: int, first: int, plan: Plan, finder: Finder, scratch: Scratch) -> int:
    """Takes the columns that the walk has not met, and returns how many it ruled out by their overlap."""
    tiles, weight, size, taken = query.columns.tiles, query.rule.weight, wide(query.pages.set_sizes[page]), 0
    for tile in range(len(tiles.lines)):
        if tiles.extremes[tile, LAST_COLUMN] < first:
            continue
        jaccard = max(0.0, (finder.floor[0] - weight) / (1 - weight) - 1e-6) if weight < 1 else 0.0
        words, depth = flag_tile(tiles, tile, plan, 0, least_overlap(tiles, tile, size, share_for(jaccard)))
        for word in range(LINE_WORDS if words else 0):
            flags = plan.flags[word]
            read_counters(plan.planes, word, depth, plan.counts)
            while flags:
                lane = lowest_bit(flags)
                flags &= flags - np.uint64(1)
                column = wide(tiles.columns[tile * LINE_BITS + 64 * word + lane])
                if column >= first and finder.visits[column] != finder.counts[VISIT]:
                    _consider(query, page, column, wide(plan.counts[lane]), finder, scratch.work)
                    taken += 1
    return len(query.columns.pages) - first - taken


@kernel
def find_best(
    query: Query,
    rows: Int32s,
    table: Int32s,
    finder: Finder,
    scratch: Scratch,
    found: tuple[Int64s, Int32s, Floats],
) -> int:
    """`table` has each row's own column or -1, and the first column that it may have.

    `found` gets how many columns each row has and, end to end, those columns and their scores: best first,
    ties by column. Returns the rows that were done before it might have overflowed.
    """
    counts, columns, scores = found
    bundles, end = query.columns.bundles, 0
    for row in range(len(rows)):
        if end + query.top > len(columns):
            return row
        page, own, first = wide(rows[row]), wide(table[row, OWN]), wide(table[row, FIRST])
        finder.floor[0], finder.counts[BEST] = query.rule.floor, 0
        finder.counts[VISIT] += 1
        if own >= first:
            finder.visits[own] = finder.counts[VISIT]
            _offer(finder, query.top, score(query.rule.weight, 0, 0, 0, 0), own)
        mine = bundles.members[bundles.offsets[page] : bundles.offsets[page + 1]]
        for bundle in mine:
            finder.held[bundle] = bundles.weights[bundle]
        budget = _scan_cost(query, len(mine), first)
        settled, met, spent = _walk(query, page, first, budget, finder, scratch)
        finder.counts[SPENT] += spent + ROW_ITEM_COST * len(mine) + (0 if settled else budget)
        for bundle in mine:
            finder.held[bundle] = 0
        if settled:
            scratch.work[BY_INDEX] += len(query.columns.pages) - first - met
        else:
            sets = Sets(bundles.offsets, bundles.members, rows[row : row + 1], bundles.weights)
            plan = plan_rows(sets, query.columns.tiles)
            scratch.work[BY_JACCARD] += _scan(query, page, first, plan, finder, scratch) - met
        _align_waiting(query, page, finder, scratch)
        counts[row] = finder.counts[BEST]
        for last in range(counts[row] - 1, -1, -1):
            columns[end + last], scores[end + last] = finder.best[0], finder.best_scores[0]
            replace_top(
                finder.best_scores, finder.best, last, finder.best_scores[last], wide(finder.best[last])
            )
        end += counts[row]
    return len(rows)
