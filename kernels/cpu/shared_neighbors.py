"""One round of shared-near-neighbour merging, on neighbourhoods held as rows of bits.

Pages are dealt into *cells*, and a node's *sketch* is its neighbourhood's weight in each. Two sketches are no
further apart than their neighbourhoods, and nearly as far if each cell's pages are alike.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Bools, Bytes, Int32s, Int64s, UInt64s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.row_intrinsics import byte_distance, differing_bits
from pagekin.kernels.cpu.union_find import find, unite
from pagekin.kernels.intrinsics import popcount

TILE_WORDS = 4  # The sketches of these words' pages stay in the cache while the nodes pass over them.


class Neighbourhoods(NamedTuple):
    """A node goes by its least page. Pages are numbered heaviest first, so the higher planes are short."""

    bits: UInt64s  # [node, words]
    planes: UInt64s  # [k, words]: the pages whose weight has bit k
    plane_words: Int64s  # [k]: the rest of that plane is zero
    weights: Int64s  # [pages]
    cell_of: Int32s  # [pages]
    sizes: Int64s  # [node]: the weight of its neighbourhood
    sketches: Bytes  # [node, rows, CELLS_A_ROW], saturating


@inline
def _shared_weight(sets: Neighbourhoods, a: int, b: int) -> int:
    first, second, total = sets.bits[a], sets.bits[b], 0
    for power in range(len(sets.planes)):
        plane, count = sets.planes[power], 0
        for word in range(sets.plane_words[power]):
            count += popcount(first[word] & second[word] & plane[word])
        total += count << power
    return total


@kernel
def find_leaders(samples: UInt64s, leaders: UInt64s, nearest: Int32s) -> None:
    """For each sample of a neighbourhood's bits, the leader's that is most like it."""
    for page in range(len(samples)):
        least = 1 << 62
        for leader in range(len(leaders)):
            distance = differing_bits(samples, page, leaders, leader)
            if distance < least:
                least, nearest[page] = distance, leader


@kernel
def summarise(sets: Neighbourhoods, nodes: Int32s, totals: Int64s) -> None:
    """Fills in the nodes' sizes and sketches. `totals` has a zero for each cell, before and after."""
    rows, width = sets.sketches.shape[1:]
    for index in range(len(nodes)):
        node = wide(nodes[index])
        sets.sizes[node] = _shared_weight(sets, node, node)
        for word in range(sets.bits.shape[1] if rows else 0):
            rest = sets.bits[node, word]
            while rest:
                lower = rest - np.uint64(1)
                page = np.uint64(64 * word + popcount(lower & ~rest))
                totals[np.uint32(sets.cell_of[page])] += sets.weights[page]
                rest &= lower
        for row in range(rows):
            for cell in range(width):
                sets.sketches[node, row, cell] = min(255, totals[row * width + cell])
                totals[row * width + cell] = 0


@inline
def _sketches_differ(sketches: Bytes, a: int, b: int, allowed: int) -> bool:
    rows, apart = sketches.shape[1], 0
    for row in range(rows):
        apart += byte_distance(sketches, a * rows + row, sketches, b * rows + row)
        if apart > allowed:
            return True
    return False


@inline
def _unite_if_similar(sets: Neighbourhoods, a: int, b: int, least: float, parents: Int32s) -> None:
    both = sets.sizes[a] + sets.sizes[b]
    allowed = wide(((1 - least) / (1 + least) + 1e-9) * both)  # The most that may be in only one.
    if abs(sets.sizes[a] - sets.sizes[b]) > allowed or find(parents, a) == find(parents, b):
        return
    if not _sketches_differ(sets.sketches, a, b, allowed):
        shared = _shared_weight(sets, a, b)
        if shared / (both - shared) >= least:
            unite(parents, a, b)


@kernel
def merge_similar(
    sets: Neighbourhoods,
    node_of: Int32s,
    fresh: Bools,
    nodes: Int32s,
    all_fresh: bool,
    least: float,
    parents: Int32s,
) -> None:
    """Unite each of `nodes` with its neighbours, where their neighbourhoods' Jaccard reaches `least`.

    `nodes` are ascending and `fresh`: they changed in the last round.
    Two that did not have been compared already.
    """
    met, words = np.empty(len(node_of), np.int32), sets.bits.shape[1]
    for node in range(len(met)):
        met[node] = -1
    # In later rounds many pages share a node, which `met` can tell only if a row is read in one go.
    start, tile = (nodes[0] >> 6, TILE_WORDS) if all_fresh else (0, words)
    for first in range(start, words, tile):
        for index in range(len(nodes)):
            a = wide(nodes[index])
            for word in range(first, min(words, first + tile)):
                rest = sets.bits[a, word]
                while rest:
                    lower = rest - np.uint64(1)
                    b = wide(node_of[64 * word + popcount(lower & ~rest)])
                    rest &= lower
                    if met[b] != a and not (fresh[b] and b <= a):
                        met[b] = a
                        _unite_if_similar(sets, a, b, least, parents)
