"""How well each page of a cluster covers the others, in time linear in the pages' items."""

import numpy as np

from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import kernel
from pagekin.kernels.cpu.postings import Sets

WINDOW_BITS = 20  # A window of a sequence is hashed to an item of this many bits.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_WHOLE_PAGE = 1 << 32  # Shares are whole numbers, so the order of a set's items cannot change a sum.


@kernel
def windows(
    offsets: Int64s, values: Array, codes: UInt64s, rows: Int32s, shift: int, seen: Int32s, items: UInt32s
) -> Int64s:
    """Turns the sequences of `rows` into sets of their windows of `64 // shift` values; returns the offsets.

    Each value stands for its entry in `codes`. `seen` has an entry for each possible item and holds none of
    `rows`. `items` is as long as the sequences.
    """
    item_offsets = np.zeros(len(rows) + 1, np.int64)
    count = 0
    for page in range(len(rows)):
        row = rows[page]
        window = np.uint64(0)
        for position in range(offsets[row], offsets[row + 1]):
            window = (window << np.uint64(shift)) + codes[values[position]] + np.uint64(1)
            item = (window * _GOLDEN) >> np.uint64(64 - WINDOW_BITS)
            items[count] = item
            count += seen[item] != row
            seen[item] = row
        item_offsets[page + 1] = count
    return item_offsets


@kernel
def coverage(sets: Sets, sizes: Int32s, weights: Int64s, clusters: Int64s, worth: Int64s) -> Floats:
    """For each page `p`, the sum over its cluster's pages `q` of `weight(q) * |p & q| / |q|`.

    Cluster `c` is the pages `clusters[c]` up to `clusters[c + 1]`. `sizes` count what no other page has,
    too. `worth` has an entry for each item, and is zero before and after.
    """
    offsets, items, chosen, item_weights = sets
    covered = np.zeros(len(chosen), np.float64)
    for cluster in range(len(clusters) - 1):
        first, last = clusters[cluster], clusters[cluster + 1]
        for page in range(first, last):
            share = weights[page] * (_WHOLE_PAGE // max(sizes[page], 1))
            for item in items[offsets[chosen[page]] : offsets[chosen[page] + 1]]:
                worth[item] += share
        for page in range(first, last):
            # A page covers itself exactly, whatever rounding took from its shares.
            total = weights[page] * _WHOLE_PAGE * (sizes[page] > 0)
            share = weights[page] * (_WHOLE_PAGE // max(sizes[page], 1))
            for item in items[offsets[chosen[page]] : offsets[chosen[page] + 1]]:
                total += (worth[item] - share) * item_weights[item]
            covered[page] = total / _WHOLE_PAGE
        for page in range(first, last):
            for item in items[offsets[chosen[page]] : offsets[chosen[page] + 1]]:
                worth[item] = 0
    return covered
