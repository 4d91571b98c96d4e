"""The items that set each cluster apart."""

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s
from pagekin.kernels.compiling import kernel

USUAL = 0.5  # The least share of a cluster's pages that have one of its traits.


@kernel
def traits(
    offsets: Int64s, items: Array, item_count: int, rows: Int32s, clusters: Int64s, top: int
) -> Int32s:
    """Each cluster's `top` traits, best first, then -1. Cluster `c` is `rows[clusters[c]:clusters[c + 1]]`.

    An item's share in a cluster is the share of its pages that have the item. A trait is usual in its cluster
    and, on average, at most half as usual in the others. Traits rank by their share, times the part of all
    clusters' shares that this is: so each cluster counts alike, however large. Ties go to the first seen.
    """
    count = len(clusters) - 1
    found, merits = np.empty((count, top), np.int32), np.zeros(top + 1, np.float64)
    totals, holders = np.zeros(item_count, np.float64), np.zeros(item_count, np.int32)
    seen, touched = np.zeros(item_count, np.int64), np.empty(item_count + 1, np.uint32)
    visit = 0
    for ranking in range(2):  # The first pass sums the shares.
        for cluster in range(count):
            kinds = 0
            for member in range(clusters[cluster], clusters[cluster + 1]):
                visit += 1
                for position in range(offsets[rows[member]], offsets[rows[member] + 1]):
                    item = items[np.uint64(position)]
                    touched[np.uint64(kinds)] = item
                    kinds += holders[item] == 0
                    holders[item] += seen[item] != visit
                    seen[item] = visit
            for place in range(top):
                found[cluster, place], merits[place] = -1, 0.0
            for kind in range(kinds):
                item = touched[kind]
                share = holders[item] / (clusters[cluster + 1] - clusters[cluster])
                holders[item] = 0
                if not ranking:
                    totals[item] += share
                elif share >= USUAL and totals[item] - share <= max(count - 1, 1) * share / 2:
                    merit, place = share * share / totals[item], top
                    while place and merit > merits[place - 1]:
                        if place < top:
                            found[cluster, place], merits[place] = (
                                found[cluster, place - 1],
                                merits[place - 1],
                            )
                        place -= 1
                    if place < top:
                        found[cluster, place], merits[place] = item, merit
    return found
