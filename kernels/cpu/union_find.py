"""Disjoint sets that many threads join at once. A parent is never above its child, so no cycle can form."""

import numpy as np

from pagekin.kernels.arrays import Int32s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.intrinsics import compare_and_swap, shared_load


@inline
def find(parents: Int32s, node: int) -> int:
    parent = shared_load(parents, node)
    while parent != node:
        above = shared_load(parents, parent)
        if above != parent:
            compare_and_swap(parents, node, parent, above)
        node, parent = parent, above
    return node


@inline
def unite(parents: Int32s, a: int, b: int) -> None:
    while True:
        a, b = find(parents, a), find(parents, b)
        if a == b or compare_and_swap(parents, max(a, b), max(a, b), min(a, b)):
            return


@kernel
def unite_pairs(parents: Int32s, left: Int32s, right: Int32s) -> None:
    for i in range(len(left)):
        unite(parents, wide(left[i]), wide(right[i]))


@kernel
def roots_of(parents: Int32s, nodes: Int32s) -> Int32s:
    roots = np.empty(len(nodes), np.int32)
    for i in range(len(nodes)):
        roots[i] = find(parents, wide(nodes[i]))
    return roots
