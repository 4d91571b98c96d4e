"""One page against the members of one group."""

from typing import NamedTuple

from pagekin.kernels.arrays import Int32s, Int64s
from pagekin.kernels.compiling import inline, loop
from pagekin.kernels.cpu.casts import flag, wide
from pagekin.kernels.cpu.groups import (
    LENGTH,
    SET_RADIUS,
    SIZE,
    TAG_RADIUS,
    Groups,
    jaccard_bound,
    structure_bound,
)
from pagekin.kernels.cpu.pairs import (
    ALIGNED,
    BY_GROUP,
    BY_PIVOT,
    PROVED,
    Rule,
    Scratch,
    align,
    length_of,
    may_reach,
    overlap_of,
    score,
    settle,
)
from pagekin.kernels.cpu.row_intrinsics import count_excess
from pagekin.kernels.intrinsics import prefetch
from pagekin.kernels.pages import RULED_OUT, SET_WORDS, PageArrays, Stars

UNKNOWN = -1
SET_PIVOT_FROM = 16  # Members, from which one exact overlap costs less than their bitset tests.
AHEAD = 8  # Members lie scattered in memory, so their summaries are asked for this many turns early.
TAG_PIVOT_AFTER = 2  # Alignments that fail, before one is spent on the pivot.


class Context(NamedTuple):
    """What stays the same through a sweep."""

    pages: PageArrays
    stars: Stars
    weights: Int64s
    rule: Rule


@inline
def _proved_near(context: Context, page: int, member: int, traits: Int32s, scratch: Scratch) -> bool:
    """Two pages of one star are no further apart than their two distances from its pivot."""
    pages, length = context.pages, length_of(context.pages, page)
    radius = length + length_of(pages, wide(context.stars.pivot[page])) - 2 * context.stars.lcs[page]
    lengths, sizes = length + traits[LENGTH], pages.set_sizes[page] + traits[SIZE]
    lcs = max(0, (lengths - radius - traits[TAG_RADIUS]) >> 1)
    overlap = overlap_of(pages, page, member, scratch.marks)
    return score(context.rule.weight, overlap, sizes, lcs, lengths) >= context.rule.floor


@inline
def _fetch_summaries(pages: PageArrays, page: int) -> None:
    prefetch(pages.set_sizes, page)
    prefetch(pages.set_listed, page)
    prefetch(pages.tag_offsets, page)
    for word in (0, SET_WORDS // 2, SET_WORDS - 1):
        prefetch(pages.set_bits, page * SET_WORDS + word)


@loop
def meet(
    context: Context, page: int, groups: Groups, group: int, overlap: int, wanted: int, scratch: Scratch
) -> tuple[int, bool]:
    """The weight of the page's neighbours in the group, itself left out, counted until it reaches `wanted`.

    No member has more than `overlap` in common with the page. Also says whether members had to be tried.
    """
    pages, rule, work = context.pages, context.rule, scratch.work
    start, stop, pivot = groups.offsets[group], groups.offsets[group + 1], wide(groups.pivots[group])
    size, length, least, most = (
        pages.set_sizes[page],
        length_of(pages, page),
        groups.least[group],
        groups.most[group],
    )
    set_far = tag_far = UNKNOWN
    if stop - start > 1:
        apart = 0
        if length:
            apart += count_excess(pages.tag_counts, page, groups.most_counts, group)
            apart += count_excess(groups.least_counts, group, pages.tag_counts, page)
        structure = rule.weight * structure_bound(apart, length, length, least[LENGTH], most[LENGTH])
        jaccard = jaccard_bound(overlap, 0, size, size, least[SIZE], most[SIZE])
        if structure + (1 - rule.weight) * jaccard >= rule.floor and stop - start >= SET_PIVOT_FROM and size:
            set_far = size + pages.set_sizes[pivot] - 2 * overlap_of(pages, page, pivot, scratch.marks)
            jaccard = jaccard_bound(overlap, set_far - most[SET_RADIUS], size, size, least[SIZE], most[SIZE])
        if structure + (1 - rule.weight) * jaccard < rule.floor:
            work[BY_GROUP] += stop - start
            return 0, False
    found = failed = 0
    is_own_star = context.stars.pivot[page] == pivot
    for left in range(stop - start, 0, -1):
        # A page of another star is far from this pivot, and so are its likeliest neighbours.
        at = stop - left if is_own_star else start + left - 1
        member, traits = wide(groups.members[at]), groups.traits[at]
        if member == page:
            continue
        if set_far != UNKNOWN or tag_far != UNKNOWN:
            sizes, lengths = size + traits[SIZE], length + traits[LENGTH]
            set_apart = 0 if set_far == UNKNOWN else abs(set_far - traits[SET_RADIUS])
            tag_apart = 0 if tag_far == UNKNOWN else abs(tag_far - traits[TAG_RADIUS])
            common = min(overlap, size, traits[SIZE], (sizes - set_apart) >> 1)
            if score(rule.weight, common, sizes, (lengths - tag_apart) >> 1, lengths) < rule.floor:
                work[BY_PIVOT] += 1
                continue
        if left > AHEAD:
            _fetch_summaries(pages, wide(groups.members[at + AHEAD if is_own_star else at - AHEAD]))
        if not may_reach(pages, page, member, rule, work):
            continue
        if length and is_own_star and _proved_near(context, page, member, traits, scratch):
            work[PROVED] += 1
        else:
            aligned = work[ALIGNED]
            if settle(pages, page, member, rule, flag(False), scratch)[0] == RULED_OUT:
                failed += work[ALIGNED] - aligned
                if failed >= TAG_PIVOT_AFTER and tag_far == UNKNOWN and left > 2 * TAG_PIVOT_AFTER:
                    lcs = align(pages, page, pivot, wide(0), flag(True), scratch)
                    tag_far = length + length_of(pages, pivot) - 2 * lcs
                continue
        found += context.weights[member]
        if found >= wanted:
            break
    return found, True
