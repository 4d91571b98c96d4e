"""How well each page of a cluster covers the others, in time linear in the pages' items."""

import numpy as np

from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import kernel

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
def coverage(
    starts: Int64s, ends: Int64s, items: UInt32s, weights: Int64s, clusters: Int64s, worth: Int64s
) -> Floats:
    """For each page `p`, the sum over its cluster's pages `q` of `weight(q) * |p & q| / |q|`.

    Page `i` is the set `items[starts[i]:ends[i]]`, and cluster `c` is the pages `clusters[c]` up to
    `clusters[c + 1]`. `worth` has an entry for each possible item, and is zero before and after.
    """
    covered = np.zeros(len(starts), np.float64)
    for cluster in range(len(clusters) - 1):
        first, last = clusters[cluster], clusters[cluster + 1]
        for page in range(first, last):
            share = weights[page] * (_WHOLE_PAGE // max(ends[page] - starts[page], 1))
            for position in range(starts[page], ends[page]):
                worth[items[np.uint64(position)]] += share
        for page in range(first, last):
            # What rounding took from the page's own shares, so that it covers itself exactly.
            total = weights[page] * (_WHOLE_PAGE % max(ends[page] - starts[page], 1))
            for position in range(starts[page], ends[page]):
                total += worth[items[np.uint64(position)]]
            covered[page] = total / _WHOLE_PAGE
        for page in range(first, last):
            for position in range(starts[page], ends[page]):
                worth[items[np.uint64(position)]] = 0
    return covered
