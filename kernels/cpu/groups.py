"""Groups of pages around one pivot, summarised so that a single test can rule out all their pairs."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s, UInt32s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.pairs import IN_GROUP, ratio
from pagekin.kernels.pages import PageArrays

# What is known of a member: its set's size, its length, and how far its set (by symmetric difference) and
# its sequence (by insertions and deletions) are from the pivot's. Both obey the triangle inequality.
SIZE, LENGTH, SET_RADIUS, TAG_RADIUS = range(4)


class Groups(NamedTuple):
    offsets: Int64s  # [groups + 1], into members
    members: Int32s  # Nearest the pivot first.
    traits: Int32s  # [members, 4]
    pivots: Int32s  # [groups]
    least: Int32s  # [groups, 4], over the members' traits
    most: Int32s
    least_counts: Array  # [groups, buckets], over the members' tag counts
    most_counts: Array
    union_offsets: Int64s
    union_items: UInt32s  # Each item that any member lists.


@kernel
def summarise_groups(pages: PageArrays, groups: Groups, start: int, stop: int, marks: Bytes) -> UInt32s:
    """Fill in the counts of the groups `start:stop`, and their unions' sizes. Returns the unions."""
    room = 0
    for page in groups.members[groups.offsets[start] : groups.offsets[stop]]:
        room += pages.set_offsets[page + 1] - pages.set_offsets[page]
    unions, end = np.empty(room + 1, np.uint32), 0
    for group in range(start, stop):
        first, least, most = end, groups.least_counts[group], groups.most_counts[group]
        for page in groups.members[groups.offsets[group] : groups.offsets[group + 1]]:
            for item in pages.set_items[pages.set_offsets[page] : pages.set_offsets[page + 1]]:
                unions[end] = item
                end += marks[item] == 0
                marks[item] = IN_GROUP
            counts = pages.tag_counts[page]
            for bucket in range(len(counts)):
                least[bucket] = min(least[bucket], counts[bucket])
                most[bucket] = max(most[bucket], counts[bucket])
        for item in unions[first:end]:
            marks[item] = 0
        groups.union_offsets[group + 1] = end - first
    return unions[:end]


@inline
def jaccard_bound(overlap: int, apart: int, least_a: int, most_a: int, least_b: int, most_b: int) -> float:
    """For sets with sizes in two ranges, at most `overlap` in common and at least `apart` not."""
    overlap = max(0, min(overlap, most_a, most_b, (most_a + most_b - apart) >> 1))
    if least_a + least_b == 0 and apart <= 0:
        return 1.0
    return overlap / max(max(least_a, overlap) + max(least_b, overlap) - overlap, overlap + apart)


@inline
def structure_bound(apart: int, least_a: int, most_a: int, least_b: int, most_b: int) -> float:
    """For sequences with lengths in two ranges, at least `apart` insertions and deletions from each other."""
    shorter = min(most_a, most_b)
    by_length = ratio(2 * shorter, shorter + max(shorter, least_a, least_b))
    return min(by_length, ratio(most_a + most_b - max(apart, 0), most_a + most_b))
