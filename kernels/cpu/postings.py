"""An index of sets: an exact bitset of the commonest items, and posting lists for the rest.

Common items would make long lists, and rare ones would make wide bitsets.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt32s, UInt64s, offsets_of
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.pages import SET_WORDS

HEAD_BITS = 64 * SET_WORDS
IN_TAIL = -1


class Postings(NamedTuple):
    head_bit: Array  # int16 [items]: the item's bit, or IN_TAIL
    heads: UInt64s  # [sets, SET_WORDS]
    tail_sizes: Int32s  # [sets]
    offsets: Int64s  # [items + 1], into holders
    holders: Int32s  # The sets that hold each tail item, ascending.


def index_sets(offsets: Int64s, items: UInt32s, item_count: int, chosen: Int32s, head_from: int) -> Postings:
    """Set `i` of the index is `chosen[i]`. An item needs `head_from` holders to earn a bit."""
    holder_counts = np.zeros(item_count, np.int32)
    count_holders(offsets, items, chosen, holder_counts)
    common = np.flatnonzero(holder_counts >= head_from)
    head = np.sort(common[np.argsort(-holder_counts[common], kind="stable")[:HEAD_BITS]])
    head_bit = np.full(item_count, IN_TAIL, np.int16)
    head_bit[head] = np.arange(len(head))
    holder_counts[head] = 0
    starts = offsets_of(holder_counts)
    heads = np.zeros((len(chosen), SET_WORDS), np.uint64)
    index = Postings(head_bit, heads, np.zeros(len(chosen), np.int32), starts, np.empty(starts[-1], np.int32))
    _fill(offsets, items, chosen, holder_counts, index)
    return index


@kernel
def count_holders(offsets: Int64s, items: Array, chosen: Int32s, counts: Int32s) -> None:
    for page in chosen:
        for item in items[offsets[page] : offsets[page + 1]]:
            counts[item] += 1


@inline
def set_bit(bitsets: UInt64s, row: int, bit: int) -> None:
    bitsets[row, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)


@kernel
def _fill(offsets: Int64s, items: UInt32s, chosen: Int32s, unfilled: Int32s, index: Postings) -> None:
    for number in range(len(chosen)):
        for item in items[offsets[chosen[number]] : offsets[chosen[number] + 1]]:
            if index.head_bit[item] == IN_TAIL:
                index.holders[index.offsets[item + 1] - unfilled[item]] = number
                unfilled[item] -= 1
                index.tail_sizes[number] += 1
            else:
                set_bit(index.heads, number, wide(index.head_bit[item]))
