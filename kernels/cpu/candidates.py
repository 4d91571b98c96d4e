"""The groups that one group could have neighbours in.

A page that needs `k` items in common with a neighbour has one among *any* `size - k + 1` of its items, so the
lists of its rarest items name every candidate. Where those would be long, a pass over all groups is cheaper.
"""

import math
from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Int32s, Int64s, UInt64s
from pagekin.kernels.compiling import inline, loop
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.groups import LENGTH, SIZE, Groups, jaccard_bound, structure_bound
from pagekin.kernels.cpu.pairs import Rule
from pagekin.kernels.cpu.postings import IN_TAIL, Postings, set_bit
from pagekin.kernels.cpu.row_intrinsics import common_bits
from pagekin.kernels.intrinsics import bit_length
from pagekin.kernels.pages import SET_WORDS, PageArrays

HEAD_LEVEL = 32  # A tail item's level is the bit length of its list's length.
LARGEST_PREFIXED = 64  # Larger groups are few, so they can afford the pass over all.
FEW_GROUPS = 4


class Probe(NamedTuple):
    """One thread's working memory, and the result of `find_candidates`."""

    found: Int32s  # [groups + 1]
    overlaps: Int32s  # [groups]: for each of `found`, the most that two members can have in common.
    hits: Int32s  # [groups], all zero between uses
    head: UInt64s  # [1, SET_WORDS]
    by_level: Int64s  # [HEAD_LEVEL + 1]


def new_probe(groups: int) -> Probe:
    found, overlaps, hits = np.zeros((3, groups + 1), np.int32)
    return Probe(
        found, overlaps, hits, np.zeros((1, SET_WORDS), np.uint64), np.zeros(HEAD_LEVEL + 1, np.int64)
    )


@inline
def _level(index: Postings, item: int) -> int:
    if index.head_bit[item] != IN_TAIL:
        return HEAD_LEVEL
    level: int = bit_length(index.offsets[item + 1] - index.offsets[item])
    return level


@inline
def _first_from(ascending: Int32s, value: int) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def _needed_level(pages: PageArrays, members: Int32s, index: Postings, rule: Rule, by_level: Int64s) -> int:
    """The level up to which items must be looked up for no member to miss a neighbour."""
    if rule.floor <= rule.weight or len(members) > LARGEST_PREFIXED:
        return HEAD_LEVEL
    jaccard, needed = (rule.floor - rule.weight) / (1 - rule.weight), 0
    for page in members:
        items = pages.set_items[pages.set_offsets[page] : pages.set_offsets[page + 1]]
        overlap = math.ceil(jaccard * pages.set_sizes[page] - 1e-4)
        if overlap <= 0:
            return HEAD_LEVEL
        for level in range(HEAD_LEVEL + 1):
            by_level[level] = 0
        for item in items:
            by_level[_level(index, item)] += 1
        level, unseen = 0, len(items) - by_level[0]
        while unseen >= overlap:
            level += 1
            unseen -= by_level[level]
        needed = max(needed, level)
    return needed


@loop
def find_candidates(
    pages: PageArrays,
    queries: Groups,
    query: int,
    targets: Groups,
    index: Postings,
    span: tuple[int, int],
    rule: Rule,
    probe: Probe,
) -> int:
    """List in `probe` the targets in `span` that sizes and the unions' overlap allow. Returns how many."""
    start, stop = span
    if stop - start <= FEW_GROUPS:
        for target in range(start, stop):
            probe.found[target - start], probe.overlaps[target - start] = target, queries.most[query, SIZE]
        return max(0, stop - start)
    members = queries.members[queries.offsets[query] : queries.offsets[query + 1]]
    union = queries.union_items[queries.union_offsets[query] : queries.union_offsets[query + 1]]
    needed = _needed_level(pages, members, index, rule, probe.by_level)
    for word in range(SET_WORDS):
        probe.head[0, word] = 0
    # Lists a little longer than the needed ones cost little more, and tighten the bound.
    looked_up, touched, unseen = max(needed + 2, 6), 0, 0
    for item in union:
        level = _level(index, item)
        if level == HEAD_LEVEL:
            set_bit(probe.head, 0, wide(index.head_bit[item]))
        elif level > looked_up:
            unseen += 1
        else:
            holders = index.holders[index.offsets[item] : index.offsets[item + 1]]
            for target in holders[_first_from(holders, start) :]:
                if target >= stop:
                    break
                probe.found[touched] = target
                touched += probe.hits[target] == 0
                probe.hits[target] += 1
    count, least, most = 0, queries.least[query], queries.most[query]
    for at in range(stop - start if needed == HEAD_LEVEL else touched):
        target = start + at if needed == HEAD_LEVEL else wide(probe.found[at])
        overlap = min(probe.hits[target] + unseen, index.tail_sizes[target])
        overlap += common_bits(probe.head, 0, index.heads, target)
        probe.hits[target] = 0
        low, high = targets.least[target], targets.most[target]
        bound = (1 - rule.weight) * jaccard_bound(overlap, 0, least[SIZE], most[SIZE], low[SIZE], high[SIZE])
        if bound + rule.weight < rule.floor:
            continue
        structure = structure_bound(0, least[LENGTH], most[LENGTH], low[LENGTH], high[LENGTH])
        if bound + rule.weight * structure >= rule.floor:
            probe.found[count], probe.overlaps[count] = target, overlap
            count += 1
    return count
