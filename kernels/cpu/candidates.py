"""The groups that one group could have neighbours in: those that its prefix hits often enough."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Bytes, Int32s, UInt32s, UInt64s
from pagekin.kernels.compiling import inline, loop
from pagekin.kernels.cpu.bundles import CHUNK, add_overlaps
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.groups import LENGTH, SIZE, Groups, jaccard_bound, structure_bound
from pagekin.kernels.cpu.pairs import Rule
from pagekin.kernels.cpu.postings import Postings, set_bits
from pagekin.kernels.cpu.prefixes import HEAD_LEVEL, LAST_LEVEL, LEAST_HITS, MOST_PAST
from pagekin.kernels.cpu.row_intrinsics import common_bits
from pagekin.kernels.pages import SET_WORDS

FEW_GROUPS = 4


class Whole(NamedTuple):
    """The groups whose prefix is their whole union. No list parts them, so they meet as rows of bits."""

    queries: Int32s  # Ascending.
    query_words: UInt32s  # [queries, words]
    query_needs: Int32s  # Neighbours' overlap is at least their two groups' needs together.
    query_stops: Int32s  # From this target on, all need more than the query has.
    targets: Int32s  # Ascending.
    target_words: UInt32s  # [words, targets]
    target_needs: Int32s
    word_weights: Int32s


class GroupIndex(NamedTuple):
    weights: Int32s  # [items]
    levels: Bytes  # [items]
    postings: Postings  # Of the targets' prefixes.
    query_prefixes: Int32s
    target_prefixes: Int32s
    whole: Whole


class Probe(NamedTuple):
    """One thread's working memory, and the result of `find_candidates`."""

    found: Int32s  # [groups + 1]
    overlaps: Int32s  # [groups]: for each of `found`, the most that two members can have in common.
    hits: Int32s  # [groups], all zero between uses
    head: UInt64s  # [1, SET_WORDS]
    spare: Int32s  # [CHUNK]: overlaps, less what is needed


def new_probe(groups: int) -> Probe:
    found, overlaps, hits = np.zeros((3, groups + 1), np.int32)
    return Probe(found, overlaps, hits, np.zeros((1, SET_WORDS), np.uint64), np.zeros(CHUNK, np.int32))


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
def _look_up(union: UInt32s, last_level: int, index: GroupIndex, start: int, stop: int, probe: Probe) -> int:
    """Fill in the probe's hits and head, and list the targets that the prefix can reach. Returns how many."""
    postings, touched = index.postings, 0
    for word in range(SET_WORDS):
        probe.head[0, word] = 0
    for item in union:
        if index.levels[item] == HEAD_LEVEL:
            set_bits(probe.head, 0, wide(postings.head_bit[item]), wide(index.weights[item]))
        elif index.levels[item] <= last_level:
            holders = postings.holders[postings.offsets[item] : postings.offsets[item + 1]]
            for target in holders[_first_from(holders, start) :]:
                if target >= stop:
                    break
                probe.found[touched] = target
                touched += probe.hits[target] == 0
                probe.hits[target] += index.weights[item]
    return touched


@inline
def _scan_whole(whole: Whole, query: int, start: int, stop: int, probe: Probe, touched: int) -> int:
    """Also lists the whole targets that the head alone brings near enough. Returns how many are listed."""
    row = _first_from(whole.queries, query)
    last = _first_from(whole.targets, min(stop, wide(whole.query_stops[row])))
    for first in range(_first_from(whole.targets, start), last, CHUNK):
        spare, needs, own = probe.spare[: last - first], whole.target_needs[first:], whole.query_needs[row]
        for at in range(len(spare)):
            spare[at] = -own - needs[at]
        add_overlaps(whole.query_words[row], whole.word_weights, whole.target_words, first, spare)
        signs = np.int32(-1)
        for at in range(len(spare)):
            signs = np.int32(signs & spare[at])
        for at in range(len(spare) if signs >= 0 else 0):
            if spare[at] >= 0 and probe.hits[whole.targets[first + at]] == 0:
                probe.found[touched] = whole.targets[first + at]
                touched += 1
    return touched


@loop
def find_candidates(
    queries: Groups,
    query: int,
    targets: Groups,
    index: GroupIndex,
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
    union = queries.union_items[queries.union_offsets[query] : queries.union_offsets[query + 1]]
    count, least, most, own = 0, queries.least[query], queries.most[query], index.query_prefixes[query]
    touched = _look_up(union, wide(own[LAST_LEVEL]), index, start, stop, probe)
    if own[LAST_LEVEL] == HEAD_LEVEL:
        touched = _scan_whole(index.whole, query, start, stop, probe, touched)
    for at in range(touched):
        target = wide(probe.found[at])
        hits, other = probe.hits[target], index.target_prefixes[target]
        probe.hits[target] = 0
        shorter = own if own[LAST_LEVEL] <= other[LAST_LEVEL] else other
        if hits < shorter[LEAST_HITS]:
            continue
        overlap = hits + shorter[MOST_PAST] + common_bits(probe.head, 0, index.postings.heads, target)
        low, high = targets.least[target], targets.most[target]
        bound = (1 - rule.weight) * jaccard_bound(overlap, 0, least[SIZE], most[SIZE], low[SIZE], high[SIZE])
        if bound + rule.weight < rule.floor:
            continue
        structure = structure_bound(0, least[LENGTH], most[LENGTH], low[LENGTH], high[LENGTH])
        if bound + rule.weight * structure >= rule.floor:
            probe.found[count], probe.overlaps[count] = target, overlap
            count += 1
    return count
