"""Scores, and lower bounds on the two distances that they fall with.

A pair's *set gap* is the size of its sets' symmetric difference, and its *tag gap* is its Indel distance.
"""

import numpy as np

from pagekin.kernels.arrays import Int32s
from pagekin.kernels.cuda.intrinsics import as_int, popcount, rounded_product
from pagekin.kernels.cuda.launching import step
from pagekin.kernels.cuda.layout import FIRST_PIVOT, HOME, LENGTH, SIZE, Goal, Pages
from pagekin.kernels.pages import SET_WORDS

ROUNDING_MARGIN = 1e-12


@step
def length_of(pages: Pages, page: int) -> int:
    return as_int(pages.tag_offsets[page + 1] - pages.tag_offsets[page])


@step
def lone_items(pages: Pages, page: int) -> int:
    return as_int(pages.sizes[page] - (pages.set_offsets[page + 1] - pages.set_offsets[page]))


@step
def both_sizes(pages: Pages, a: int, b: int) -> int:
    return as_int(pages.sizes[a] + pages.sizes[b])


@step
def score(weight: float, overlap: int, sizes: int, lcs: int, lengths: int) -> float:
    style = overlap / (sizes - overlap) if sizes else 1.0
    structure = 2.0 * lcs / lengths if lengths else 1.0
    return rounded_product(weight, structure) + rounded_product(1 - weight, style)


@step
def may_pass(goal: Goal, sizes: int, set_gap: int, lengths: int, tag_gap: int) -> bool:
    """Whether pages with at most these summed sizes and lengths, and at least these gaps, can pass.

    The score is multiplied out, as a GPU divides slowly.
    """
    items, tags = float(sizes if sizes else 1), float(lengths if lengths else 1)
    structure = goal.weight * (tags - tag_gap) * (items + set_gap)
    style = (1 - goal.weight) * (items - set_gap) * tags
    return structure + style >= (goal.cutoff - ROUNDING_MARGIN) * tags * (items + set_gap)


@step
def bitset_gap(pages: Pages, a: int, b: int) -> int:
    if a == b:
        return 0
    gap = lone_items(pages, a) + lone_items(pages, b)
    for word in range(SET_WORDS):
        gap += popcount(pages.bits[a * SET_WORDS + word] ^ pages.bits[b * SET_WORDS + word])
    return max(gap, abs(as_int(pages.sizes[a] - pages.sizes[b])))


@step
def count_gap(pages: Pages, a: int, b: int) -> int:
    gap = np.int32(0)
    for word in range(pages.count_words):
        ours, theirs = pages.counts[a * pages.count_words + word], pages.counts[b * pages.count_words + word]
        low = np.int32(np.int32(ours & 0xFFFF) - np.int32(theirs & 0xFFFF))
        high = np.int32(np.int32(ours >> 16) - np.int32(theirs >> 16))
        gap = np.int32(gap + abs(low) + abs(high))
    return max(as_int(gap), abs(length_of(pages, a) - length_of(pages, b)))


@step
def trait_gap(low_a: Int32s, high_a: Int32s, a: int, low_b: Int32s, high_b: Int32s, b: int) -> int:
    """The distance between two ranges of a trait; negative if they overlap."""
    return as_int(max(low_a[a] - high_b[b], low_b[b] - high_a[a]))


@step
def box_gaps(
    low_a: Int32s, high_a: Int32s, a: int, low_b: Int32s, high_b: Int32s, b: int, width: int
) -> tuple[int, int]:
    """Both gaps between two boxes of traits, which start at `a` and `b`. A page is a box of one point.

    Either gap is a metric, so it is at least the difference of two distances to any third page: the empty
    page, which gives sizes and lengths, or a pivot. The pivots that tell most are the boxes' own.
    """
    set_gap = max(0, trait_gap(low_a, high_a, a + SIZE, low_b, high_b, b + SIZE))
    tag_gap = max(0, trait_gap(low_a, high_a, a + LENGTH, low_b, high_b, b + LENGTH))
    if width > FIRST_PIVOT:
        for side in range(2):
            at = FIRST_PIVOT + 2 * (low_b[b + HOME] if side else low_a[a + HOME])
            set_gap = max(set_gap, trait_gap(low_a, high_a, a + at, low_b, high_b, b + at))
            tag_gap = max(tag_gap, trait_gap(low_a, high_a, a + at + 1, low_b, high_b, b + at + 1))
    return set_gap, tag_gap
