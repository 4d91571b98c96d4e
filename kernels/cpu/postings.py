"""An index of sets: an exact bitset of the commonest items, and posting lists for the rest.

Common items would make long lists, and rare ones would make wide bitsets.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s, UInt32s, UInt64s, offsets_of
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.pages import SET_WORDS

HEAD_BITS = 64 * SET_WORDS
IN_TAIL = -1


class Postings(NamedTuple):
    head_bit: Array  # int16 [items]: the first of the item's bits, one a token, or IN_TAIL
    heads: UInt64s  # [sets, SET_WORDS]
    offsets: Int64s  # [items + 1], into holders
    holders: Int32s  # The sets that hold each tail item, ascending.


class Sets(NamedTuple):
    """Set `i` is the run `chosen[i]` of `items`."""

    offsets: Int64s
    items: UInt32s
    chosen: Int32s
    weights: Int32s  # [items]


def choose_head(sets: Sets, head_from: int) -> tuple[Int32s, Array]:
    """How many sets hold each item, and each item's first bit. It needs `head_from` holders to earn any."""
    holder_counts = np.zeros(len(sets.weights), np.int32)
    count_holders(sets.offsets, sets.items, sets.chosen, holder_counts)
    common = np.flatnonzero(holder_counts >= head_from)
    head = common[np.argsort(-holder_counts[common], kind="stable")[:HEAD_BITS]]
    bits = offsets_of(sets.weights[head])
    fits = bits[1:] <= HEAD_BITS
    head_bit = np.full(len(sets.weights), IN_TAIL, np.int16)
    head_bit[head[fits]] = bits[:-1][fits]
    return holder_counts, head_bit


def index_sets(sets: Sets, head_bit: Array, levels: Bytes, last_levels: Bytes, shortest: int = 1) -> Postings:
    """Set `i` is listed under its tail items up to `last_levels[i]`. No list is under `shortest`."""
    lengths = np.zeros(len(head_bit), np.int32)
    _count_listed(sets, levels, last_levels, lengths)
    lengths[(head_bit != IN_TAIL) | (lengths < shortest)] = 0
    starts = offsets_of(lengths)
    heads = np.zeros((len(sets.chosen), SET_WORDS), np.uint64)
    index = Postings(head_bit, heads, starts, np.empty(starts[-1], np.int32))
    _fill(sets, levels, last_levels, lengths, index)
    return index


@kernel
def count_holders(offsets: Int64s, items: Array, chosen: Int32s, counts: Int32s) -> None:
    for page in chosen:
        for item in items[offsets[page] : offsets[page + 1]]:
            counts[item] += 1


@inline
def set_bits(bitsets: UInt64s, row: int, first: int, count: int) -> None:
    """From 1 to 64 of them."""
    ones, shift = ~np.uint64(0) >> np.uint64(64 - count), first & 63
    bitsets[row, first >> 6] |= ones << np.uint64(shift)
    if shift + count > 64:
        bitsets[row, (first >> 6) + 1] |= ones >> np.uint64(64 - shift)


@kernel
def _count_listed(sets: Sets, levels: Bytes, last_levels: Bytes, lengths: Int32s) -> None:
    offsets, items, chosen, _ = sets
    for number in range(len(chosen)):
        for item in items[offsets[chosen[number]] : offsets[chosen[number] + 1]]:
            lengths[item] += levels[item] <= last_levels[number]


@kernel
def _fill(sets: Sets, levels: Bytes, last_levels: Bytes, unfilled: Int32s, index: Postings) -> None:
    offsets, items, chosen, weights = sets
    for number in range(len(chosen)):
        for item in items[offsets[chosen[number]] : offsets[chosen[number] + 1]]:
            if index.head_bit[item] != IN_TAIL:
                set_bits(index.heads, number, wide(index.head_bit[item]), wide(weights[item]))
            elif levels[item] <= last_levels[number] and unfilled[item]:
                index.holders[index.offsets[item + 1] - unfilled[item]] = number
                unfilled[item] -= 1
