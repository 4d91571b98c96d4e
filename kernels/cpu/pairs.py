"""Scoring one pair, cheapest test first.

Every test puts an upper bound on the overlap or the LCS into the same `score`. Floating-point `+`, `*` and
`/` are monotone, so a bound under the floor proves that the score is, to the last bit.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Bytes, Int32s, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import inline, kernel, loop
from pagekin.kernels.cpu.casts import flag, wide
from pagekin.kernels.cpu.lcs import lcs_length
from pagekin.kernels.cpu.lcs_intrinsics import STRIP_WORDS
from pagekin.kernels.cpu.row_intrinsics import count_distance, differing_bits
from pagekin.kernels.pages import RULED_OUT, PageArrays

WORK = (
    "ruled out by index",
    "ruled out by group",
    "ruled out by pivot",
    "ruled out by length",
    "ruled out by bitset",
    "ruled out by tag counts",
    "ruled out by Jaccard",
    "proved by pivot",
    "pairs scored",
    "pairs aligned",
    "cells aligned",
)
BY_INDEX, BY_GROUP, BY_PIVOT, BY_LENGTH, BY_BITS, BY_COUNTS, BY_JACCARD, PROVED, SCORED, ALIGNED, CELLS = (
    range(11)
)
IN_PAGE, IN_GROUP = 1, 2


class Rule(NamedTuple):
    weight: float
    floor: float  # The threshold, less the tolerance.


class Scratch(NamedTuple):
    """One thread's working memory."""

    marks: Bytes  # [items]: IN_PAGE and IN_GROUP flags, all clear between uses
    masks: UInt64s
    carries: Bytes
    work: Int64s  # A count for each of WORK.


def least_overlap_share(rule: Rule) -> float:
    """Neighbours' overlap is at least this share of their two sizes, even if their sequences are equal."""
    jaccard = max(0.0, (rule.floor - rule.weight) / (1 - rule.weight) - 1e-6) if rule.weight < 1 else 0.0
    return jaccard / (1 + jaccard)


def new_scratch(pages: PageArrays, longest: int) -> Scratch:
    return Scratch(
        np.zeros(len(pages.item_weights), np.uint8),
        np.zeros((pages.symbol_count, STRIP_WORDS), np.uint64),
        np.zeros(longest, np.uint8),
        np.zeros(len(WORK) + 16, np.int64),  # Padded, so that two threads' counters share no cache line.
    )


@inline
def length_of(pages: PageArrays, page: int) -> int:
    return int(pages.tag_offsets[page + 1] - pages.tag_offsets[page])


@inline
def ratio(part: int, whole: int) -> float:
    return part / whole if whole else 1.0


@inline
def score(weight: float, overlap: int, sizes: int, lcs: int, lengths: int) -> float:
    """`sizes` and `lengths` are the two pages' added together."""
    return weight * ratio(2 * lcs, lengths) + (1 - weight) * ratio(overlap, sizes - overlap)


@inline
def lcs_bound(pages: PageArrays, a: int, b: int) -> int:
    length_a, length_b = length_of(pages, a), length_of(pages, b)
    if length_a == 0 or length_b == 0:
        return 0
    unmatched: int = count_distance(pages.tag_counts, a, pages.tag_counts, b)
    return min(length_a, length_b, (length_a + length_b - unmatched) >> 1)


@inline
def overlap_bound(pages: PageArrays, a: int, b: int) -> int:
    listed_a, listed_b = pages.set_listed[a], pages.set_listed[b]
    differing = differing_bits(pages.set_bits, a, pages.set_bits, b)
    return int(min(listed_a, listed_b, (listed_a + listed_b - differing) >> 1))


@inline
def may_reach(pages: PageArrays, a: int, b: int, rule: Rule, work: Int64s) -> bool:
    """The tests that take a few nanoseconds, for two different pages."""
    size_a, size_b = int(pages.set_sizes[a]), int(pages.set_sizes[b])
    length_a, length_b = length_of(pages, a), length_of(pages, b)
    sizes, lengths, lcs = size_a + size_b, length_a + length_b, min(length_a, length_b)
    if score(rule.weight, min(size_a, size_b), sizes, lcs, lengths) < rule.floor:
        work[BY_LENGTH] += 1
        return False
    overlap = overlap_bound(pages, a, b)
    if score(rule.weight, overlap, sizes, lcs, lengths) < rule.floor:
        work[BY_BITS] += 1
        return False
    if lcs and score(rule.weight, overlap, sizes, lcs_bound(pages, a, b), lengths) < rule.floor:
        work[BY_COUNTS] += 1
        return False
    return True


@inline
def overlap_of(pages: PageArrays, a: int, b: int, marks: Bytes) -> int:
    if a == b:
        return int(pages.set_sizes[a])
    offsets, items = pages.set_offsets, pages.set_items
    items_a, items_b = items[offsets[a] : offsets[a + 1]], items[offsets[b] : offsets[b + 1]]
    return common_weight(items_a, items_b, pages.item_weights, marks)


@loop
def common_weight(a: UInt32s, b: UInt32s, weights: Int32s, marks: Bytes) -> int:
    for item in a:
        marks[item] |= IN_PAGE
    common = 0
    for item in b:
        common += weights[item] * (marks[item] & IN_PAGE)
    for item in a:
        marks[item] &= IN_GROUP
    return common


@inline
def align(pages: PageArrays, a: int, b: int, needed: int, exact: bool, scratch: Scratch) -> int:
    offsets = pages.tag_offsets
    tags_a, tags_b = pages.tags[offsets[a] : offsets[a + 1]], pages.tags[offsets[b] : offsets[b + 1]]
    scratch.work[ALIGNED] += 1
    scratch.work[CELLS] += len(tags_a) * len(tags_b)
    return lcs_length(tags_a, tags_b, needed, exact, scratch.masks, scratch.carries)


@inline
def lcs_if_near(
    pages: PageArrays, a: int, b: int, overlap: int, rule: Rule, exact: bool, scratch: Scratch
) -> int:
    """The LCS, or RULED_OUT. Unless `exact`, it is only shown to suffice."""
    sizes = int(pages.set_sizes[a]) + int(pages.set_sizes[b])
    lengths, most = length_of(pages, a) + length_of(pages, b), lcs_bound(pages, a, b)
    if score(rule.weight, overlap, sizes, most, lengths) < rule.floor:
        scratch.work[BY_JACCARD if most else SCORED] += 1
        return RULED_OUT
    scratch.work[SCORED] += 1
    if most == 0:
        return 0
    too_few, needed = -1, most
    while needed - too_few > 1:
        middle = (too_few + needed) >> 1
        if score(rule.weight, overlap, sizes, middle, lengths) < rule.floor:
            too_few = middle
        else:
            needed = middle
    lcs = align(pages, a, b, needed, exact, scratch)
    return lcs if lcs >= needed else RULED_OUT


@loop
def settle(pages: PageArrays, a: int, b: int, rule: Rule, exact: bool, scratch: Scratch) -> tuple[int, int]:
    """The overlap and the LCS, or RULED_OUT for both."""
    overlap = overlap_of(pages, a, b, scratch.marks)
    lcs = lcs_if_near(pages, a, b, overlap, rule, exact, scratch)
    return (RULED_OUT, RULED_OUT) if lcs == RULED_OUT else (overlap, lcs)


@kernel
def score_pairs(
    pages: PageArrays, left: Int32s, right: Int32s, rule: Rule, scratch: Scratch, overlap: Int32s, lcs: Int32s
) -> None:
    for i in range(len(left)):
        a, b = wide(left[i]), wide(right[i])
        if a == b:
            overlap[i], lcs[i] = pages.set_sizes[a], length_of(pages, a)
        elif may_reach(pages, a, b, rule, scratch.work):
            overlap[i], lcs[i] = settle(pages, a, b, rule, flag(True), scratch)
        else:
            overlap[i] = lcs[i] = RULED_OUT
