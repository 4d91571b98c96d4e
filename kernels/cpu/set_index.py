"""The exact nearest sets by Jaccard, from an inverted index.

Nearly every set has the commonest items, so their lists would be as long as the index. They are kept as bits.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.intrinsics import popcount

COMMON_WORDS = 4
COMMON = 64 * COMMON_WORDS


class IndexArrays(NamedTuple):
    """Items are ranked from the commonest. Those ranked under `COMMON` are bits; the others have lists."""

    sizes: Int32s  # [sets]
    bits: UInt64s  # [sets, COMMON_WORDS]
    list_offsets: Int64s  # [items + 1]
    lists: UInt32s  # The sets that have each item.


@kernel
def fill_index(offsets: Int64s, items: UInt32s, ranks: Int32s, index: IndexArrays) -> None:
    """Fills `bits`, which is zero, and `lists` from the sets `items[offsets[i]:offsets[i + 1]]`."""
    ends = index.list_offsets.copy()
    for member in range(len(offsets) - 1):
        for position in range(offsets[member], offsets[member + 1]):
            rank = ranks[items[position]]
            if rank < COMMON:
                index.bits[member, rank >> 6] |= np.uint64(1) << np.uint64(rank & 63)
            else:
                index.lists[ends[rank]] = member
                ends[rank] += 1


@kernel
def find_ranks(wanted: UInt64s, hashes: UInt64s, ranks: Int32s, starts: Int64s, shift: int) -> Int32s:
    """The rank of each wanted hash, or -1. `hashes` is sorted, and `starts[hash >> shift]` skips ahead."""
    found = np.empty(len(wanted), np.int32)
    for item in range(len(wanted)):
        bucket = wide(wanted[item] >> np.uint64(shift))
        low, high = starts[bucket], starts[bucket + 1]
        while high - low > 1:
            middle = (low + high) >> 1
            if hashes[middle] <= wanted[item]:
                low = middle
            else:
                high = middle
        found[item] = ranks[low] if low < high and hashes[low] == wanted[item] else -1
    return found


@inline
def _offer(member: int, score: float, found: Int32s, scores: Floats) -> None:
    """Keeps the best in descending order, ties going to the lowest member."""
    place = len(found)
    while place and (score > scores[place - 1] or (score == scores[place - 1] and member < found[place - 1])):
        if place < len(found):
            found[place], scores[place] = found[place - 1], scores[place - 1]
        place -= 1
    if place < len(found):
        found[place], scores[place] = member, score


@inline
def _jaccard(bits: UInt64s, size: int, listed: Array, index: IndexArrays, member: int) -> float:
    overlap = wide(listed[member])
    for word in range(COMMON_WORDS):
        overlap += wide(popcount(bits[word] & index.bits[member, word]))
    union = size + index.sizes[member] - overlap
    return float(overlap / union) if union else 1.0


@kernel
def nearest_sets(
    offsets: Int64s, items: UInt32s, ranks: Int32s, spans: Int64s, index: IndexArrays, top: int
) -> tuple[Int32s, Floats, int]:
    """For each query set `i`, its `top` nearest among members `spans[i, 0]` up to `spans[i, 1]`; else -1.

    An item whose rank is -1 is in no member: it only makes the unions larger. The last result
    is how many times a member was met.
    """
    queries = len(offsets) - 1
    found, scores = np.empty((queries, top), np.int32), np.empty((queries, top), np.float64)
    listed, touched = np.zeros(len(index.sizes), np.int32), np.empty(len(index.sizes) + 1, np.uint32)
    bits, met = np.zeros(COMMON_WORDS, np.uint64), 0
    for query in range(queries):
        best, best_scores = found[query], scores[query]
        for place in range(top):
            best[place], best_scores[place] = -1, -1.0
        for word in range(COMMON_WORDS):
            bits[word] = 0
        size, common, count = offsets[query + 1] - offsets[query], 0, 0
        for position in range(offsets[query], offsets[query + 1]):
            rank = ranks[items[position]]
            if rank >= COMMON:
                met += index.list_offsets[rank + 1] - index.list_offsets[rank]
                for entry in range(index.list_offsets[rank], index.list_offsets[rank + 1]):
                    holder = index.lists[np.uint64(entry)]
                    touched[np.uint64(count)] = holder
                    count += listed[holder] == 0
                    listed[holder] += 1
            elif rank >= 0:
                bits[rank >> 6] |= np.uint64(1) << np.uint64(rank & 63)
                common += 1
        low, high = spans[query, 0], spans[query, 1]
        for entry in range(count):
            member = wide(touched[entry])
            if low <= member < high:
                score = _jaccard(bits, size, listed, index, member)
                if score >= best_scores[top - 1]:
                    _offer(member, score, best, best_scores)
        # A member on none of the query's lists shares only common items, so it scores at most common / size.
        if size == 0 or common / size >= best_scores[top - 1]:
            met += high - low
            for member in range(low, high):
                score = _jaccard(bits, size, listed, index, member)
                if score >= best_scores[top - 1] and listed[member] == 0:
                    _offer(member, score, best, best_scores)
        for entry in range(count):
            listed[touched[entry]] = 0
    return found, scores, met
