"""APTED's optimal strategy: for each pair of subtrees, the path that leads to the fewest table cells.

Decomposing a pair along a path in one subtree costs that subtree's size times the number of the other's
forests that the path's kind needs, plus the cost of each subtree hanging off the path. Pairs with a leaf cost
nothing, so only *branches*, the nodes with children, take part.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Int32s, Int64s
from pagekin.kernels.compiling import inline, loop, step
from pagekin.kernels.tree.shape import INNER, LEFT, RIGHT, Shape

# A path is `kind + IN_SECOND if it lies in the second tree + TIP * the last branch on it`.
IN_SECOND, TIP = 4, 8

# The columns of `Branches.table`. LEFT and RIGHT count the branch's forests for those kinds of path.
SIZE, NODE, LEVEL, FLAGS = 2, 3, 4, 5
LEFTMOST, RIGHTMOST, HEAVY, CHILDLESS = 1, 2, 4, 8  # CHILDLESS: no child is a branch.

# Running sums over a branch's children. LEFT, RIGHT and INNER: the cost of what hangs off that path.
ALL_CHILDREN, INNER_TIP = 3, 4
SUMS = 5


class InnerTerms(NamedTuple):
    """An inner path needs a square table over the other subtree."""

    price: int  # Of one of its cells, in cells of a left or right path.
    room: int  # With `n * m` cells a path in the larger subtree fits, which is all the cubic bound needs.


class Branches(NamedTuple):
    """Children come before parents, and the largest (heavy) child before its siblings.

    A heavy child hands its sums on in place, and the others work one level up. So there are at most
    log2(n) levels, whatever the depth.
    """

    table: Int64s  # [branches, 6]
    turns: Int32s  # [n]: each branch's row
    levels: int


@step
def branches_of(tree: Shape) -> Branches:
    count = len(tree.sizes)
    below = np.empty((count, 4), np.int32)  # The branches in a subtree, and its heavy child.
    forests = np.empty((count, 2), np.int64)
    for node in range(count):
        size = tree.sizes[node]
        below[node, 0], below[node, 1] = size > 1, 0
        forests[node, LEFT] = forests[node, RIGHT] = size * (size > 1)
    for node in range(count - 1, 0, -1):
        parent = tree.parents[node]
        if tree.sizes[node] > 1:
            below[parent, 0] += below[node, 0]
            if below[parent, 1] == 0 or tree.sizes[node] > tree.sizes[below[parent, 1]]:
                below[parent, 1] = node
            for side in range(2):
                shared = tree.sizes[node] * (tree.outer_children[side, parent] == node)
                forests[parent, side] += forests[node, side] - shared

    table, turns, levels = np.empty((np.int64(below[0, 0]), 6), np.int64), np.empty(count, np.int32), 1
    for node in range(count):
        if tree.sizes[node] == 1:
            continue
        parent = tree.parents[node]
        heavy = node == 0 or below[parent, 1] == node
        if node == 0:
            turn, level = below[0, 0] - 1, 0
        elif heavy:
            turn, level = turns[parent] - below[parent, 0] + below[node, 0], table[turns[parent], LEVEL]
        else:
            turn, level = below[parent, 2] - 1, table[turns[parent], LEVEL] + 1
            below[parent, 2] -= below[node, 0]
        turns[node], below[node, 2], levels = turn, turn, max(levels, level + 1)
        table[turn, LEFT], table[turn, RIGHT] = forests[node, LEFT], forests[node, RIGHT]
        table[turn, SIZE], table[turn, NODE], table[turn, LEVEL] = tree.sizes[node], node, level
        table[turn, FLAGS] = (
            LEFTMOST * (tree.outer_children[LEFT, parent] == node)
            + RIGHTMOST * (tree.outer_children[RIGHT, parent] == node)
            + HEAVY * heavy
            + CHILDLESS * (below[node, 1] == 0)
        )
    return Branches(table, turns, levels)


@inline
def _start(sums: Int64s, at: int, node: int) -> None:
    sums[at, LEFT] = sums[at, RIGHT] = sums[at, INNER] = 0
    sums[at, INNER_TIP] = node


@inline
def _hand_on(sums: Int64s, at: int, level_step: int, flags: int, cost: int) -> None:
    """Add a finished branch, whose pair costs `cost`, to its parent's sums."""
    left = sums[at, LEFT] if flags & LEFTMOST else cost
    right = sums[at, RIGHT] if flags & RIGHTMOST else cost
    if flags & HEAVY:
        sums[at, LEFT], sums[at, RIGHT], sums[at, ALL_CHILDREN] = left, right, cost
        return
    parent = at - level_step
    sums[parent, LEFT] += left
    sums[parent, RIGHT] += right
    sums[parent, INNER] += cost
    through_here = sums[parent, ALL_CHILDREN] + sums[at, INNER]
    if through_here < sums[parent, INNER]:
        sums[parent, INNER], sums[parent, INNER_TIP] = through_here, sums[at, INNER_TIP]
    sums[parent, ALL_CHILDREN] += cost


@inline
def _cheapest(
    sums: Int64s, at: int, size: int, other: Int64s, turn: int, terms: InnerTerms
) -> tuple[int, int]:
    """The best path in a subtree of `size` nodes, against branch `turn` of the other tree."""
    left = size * other[turn, LEFT] + sums[at, LEFT]
    right = size * other[turn, RIGHT] + sums[at, RIGHT]
    cost, path = min(left, right), LEFT if left < right else RIGHT
    forests = other[turn, SIZE] * other[turn, SIZE]
    inner = terms.price * size * forests + sums[at, INNER]
    if inner < cost and forests <= terms.room:
        return inner, INNER + TIP * sums[at, INNER_TIP]
    return cost, path


@loop
def choose_paths(first: Int64s, second: Int64s, terms: InnerTerms, sums: Int64s, paths: Int32s) -> int:
    """Fills `paths`, [first's branches, second's], and returns the cost of the two whole trees.

    `sums` is [second's levels + first's levels * second's branches, SUMS].
    """
    width, cost = len(second), 0
    for row in range(len(first)):
        size, flags = first[row, SIZE], first[row, FLAGS]
        base = len(sums) - (first[row, LEVEL] + 1) * width
        for column in range(width):
            here, there = base + column, second[column, LEVEL]
            if flags & CHILDLESS:
                _start(sums, here, first[row, NODE])
            if second[column, FLAGS] & CHILDLESS:
                _start(sums, there, second[column, NODE])
            cost, path = _cheapest(sums, here, size, second, column, terms)
            other_cost, other_path = _cheapest(sums, there, second[column, SIZE], first, row, terms)
            paths[row, column] = path if cost <= other_cost else other_path + IN_SECOND
            cost = min(cost, other_cost)
            _hand_on(sums, here, -width, flags, cost)
            _hand_on(sums, there, 1, second[column, FLAGS], cost)
    return cost


@step
def optimal_paths(first: Branches, second: Branches, terms: InnerTerms) -> tuple[Int32s, int]:
    sums = np.empty((second.levels + first.levels * len(second.table), SUMS), np.int64)
    paths = np.empty((len(first.table), len(second.table)), np.int32)
    return paths, choose_paths(first.table, second.table, terms, sums, paths)
