"""One round of shared-near-neighbour merging, on neighbourhoods held as rows of bits."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Bools, Int32s, Int64s, UInt64s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.union_find import find, unite
from pagekin.kernels.intrinsics import popcount


class Neighbourhoods(NamedTuple):
    """A node goes by its least page. Pages are numbered heaviest first, so the higher planes are short."""

    bits: UInt64s  # [node, words]
    planes: UInt64s  # [k, words]: the pages whose weight has bit k
    plane_words: Int64s  # [k]: the rest of that plane is zero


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
def weigh(sets: Neighbourhoods, nodes: Int32s, sizes: Int64s) -> None:
    for node in nodes:
        sizes[node] = _shared_weight(sets, node, node)


@kernel
def merge_similar(
    sets: Neighbourhoods,
    sizes: Int64s,
    node_of: Int32s,
    fresh: Bools,
    nodes: Int32s,
    least: float,
    parents: Int32s,
) -> None:
    """Unite each of `nodes` with its neighbours, where their neighbourhoods' Jaccard reaches `least`.

    `nodes` are `fresh`: they changed in the last round. Two that did not have been compared already.
    """
    met = np.empty(len(node_of), np.int32)
    for node in range(len(met)):
        met[node] = -1
    for index in range(len(nodes)):
        a = wide(nodes[index])
        for word in range(sets.bits.shape[1]):
            rest = sets.bits[a, word]
            while rest:
                lower = rest - np.uint64(1)
                b = wide(node_of[64 * word + popcount(lower & ~rest)])
                rest &= lower
                if met[b] == a or (fresh[b] and b <= a):
                    continue
                met[b] = a
                if min(sizes[a], sizes[b]) / max(sizes[a], sizes[b]) < least or find(parents, a) == find(
                    parents, b
                ):
                    continue
                shared = _shared_weight(sets, a, b)
                if shared / (sizes[a] + sizes[b] - shared) >= least:
                    unite(parents, a, b)
