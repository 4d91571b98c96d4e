"""A tree's nodes in the two orders that the path functions walk."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Int32s, Int64s, UInt32s
from pagekin.kernels.compiling import inline, kernel, step

LEFT, RIGHT, INNER = 0, 1, 2  # Kinds of root-to-leaf path. The first two are also *sides*.


class Shape(NamedTuple):
    """A node is its number in preorder. Its *place* is its number in a postorder that starts from one side.

    A subtree fills the places that end at its root's, so each prefix of them is a forest.
    """

    sizes: Int32s  # [n]
    parents: Int32s  # [n]; the root's is itself
    outer_children: Int32s  # [side, node]: the child nearest that side
    places: Int32s  # [side, node]
    nodes: UInt32s  # [side, place]. Unsigned, so that using one as an index needs no test for wrapping.
    starts: UInt32s  # [side, place]: the first place of the subtree there


@inline
def match_gain(label: int, other: int) -> int:
    return 1 + (label == other)


@step
def shape_of(sizes: Int32s) -> Shape:
    count = len(sizes)
    parents = np.empty(count, np.int32)
    outer_children, places = np.empty((2, count), np.int32), np.empty((2, count), np.int32)
    nodes, starts = np.empty((2, count), np.uint32), np.empty((2, count), np.uint32)
    parents[0], places[LEFT, 0] = 0, count - 1
    for node in range(count):
        places[RIGHT, node] = count - 1 - node
        for side in range(2):
            nodes[side, places[side, node]] = node
            starts[side, places[side, node]] = places[side, node] - sizes[node] + 1
        child, place = node + 1, places[LEFT, node] - sizes[node]
        outer_children[LEFT, node] = child
        while child < node + sizes[node]:
            place += sizes[child]
            parents[child], places[LEFT, child], outer_children[RIGHT, node] = node, place, child
            child += sizes[child]
    return Shape(sizes, parents, outer_children, places, nodes, starts)


@kernel
def subtree_sizes(child_counts: Int32s) -> Int32s:
    """For trees laid end to end in preorder."""
    sizes = np.empty(len(child_counts), np.int32)
    for node in range(len(sizes) - 1, -1, -1):
        size = 1
        for _ in range(child_counts[node]):
            size += sizes[node + size]
        sizes[node] = size
    return sizes


@kernel
def first_malformed(offsets: Int64s, sizes: Int32s) -> int:
    """The first run of sizes that is not a tree, or -1. The other kernels index by them unchecked."""
    for tree in range(len(offsets) - 1):
        start, stop = offsets[tree], offsets[tree + 1]
        if start >= stop or sizes[start] != stop - start:
            return tree
        for node in range(stop - 1, start - 1, -1):
            child, end = node + 1, node + sizes[node]
            while child < min(end, stop):
                child += sizes[child]
            if child != end:
                return tree
    return -1
