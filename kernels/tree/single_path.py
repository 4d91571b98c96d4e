"""APTED's single-path functions.

`gains[v * m + w]` is the best gain of the subtrees at `v` and `w` when `v` is mapped to `w`. It starts as the
gain of those two labels, which is final if either is a leaf. A single-path function adds the gain of their
children, for each node on a path in one subtree against every node of the other. It needs the subtrees that
hang off the path to be done.
"""

import numpy as np

from pagekin.kernels.arrays import Array, Int64s
from pagekin.kernels.compiling import inline, loop
from pagekin.kernels.tree.shape import LEFT, RIGHT, Shape


@inline
def _add_row(
    table: Array, above: int, width: int, before: int, starts: Array, gains: Array, row: int, columns: Array
) -> None:
    """Extend one forest by a root, against each prefix of another: skip either root, or map them.

    The new row follows `table[above : above + width]`. `table[before + starts[j]]` is the gain of the two
    forests without both roots' subtrees, and `gains[row + columns[j]]` is that of the subtrees.
    """
    best = table[above + width] = 0
    for j in range(width - 1):
        mapped = np.int64(table[np.uint64(before + starts[j])]) + gains[np.uint64(row + columns[j])]
        best = max(best, max(mapped, np.int64(table[np.uint64(above + j + 1)])))
        table[np.uint64(above + width + j + 1)] = best


@inline
def _fill_table(first: Shape, second: Shape, side: int, v: int, w: int, gains: Array, table: Array) -> None:
    """Finish the pairs of nodes on the paths that run down `side` from `v` and from `w`."""
    height, width = first.sizes[v], second.sizes[w]
    top, low = first.places[side, v] - height + 1, second.places[side, w] - width + 1
    starts, columns = second.starts[side, low:], second.nodes[side, low:]
    for j in range(width):
        table[j] = 0
    for i in range(height):
        row, start = first.nodes[side, top + i] * len(second.sizes), first.starts[side, top + i] - top
        if start == 0 and i > 0:
            node = w
            while second.sizes[node] > 1:
                gains[row + node] += table[i * width + second.places[side, node] - low]
                node = second.outer_children[side, node]
        if i < height - 1:
            _add_row(table, i * width, width, start * width - low, starts, gains, row, columns)


@loop
def outer_path(
    first: Shape, second: Shape, side: int, in_second: bool, v: int, w: int, gains: Array, table: Array
) -> None:
    """A left or right path: one table for each path down that side of the other subtree, lowest first."""
    other, root = (first, v) if in_second else (second, w)
    for node in range(root + other.sizes[root] - 1, root - 1, -1):
        if other.sizes[node] > 1 and (node == root or other.outer_children[side, other.parents[node]] != node):
            _fill_table(first, second, side, node if in_second else v, w if in_second else node, gains, table)


@loop
def inner_path(
    tree: Shape,
    other: Shape,
    strides: tuple[int, int],
    roots: tuple[int, int],
    tip: int,
    gains: Array,
    table: Array,
    square: Array,
    members: Int64s,
) -> None:
    """Any path, from the subtree's root in `tree` down to the branch `tip`. `strides` index `gains`.

    A forest grows from the tip to the root, on both sides. `square[x * size + y]` holds its gain against those
    nodes of the other subtree that are among the first `x` from the left and the first `y` from the right.
    """
    root, other_root = roots
    size = other.sizes[other_root]
    for cell in range(np.int64(size) * size):
        square[cell] = 0
    left_low = other.places[LEFT, other_root] - size + 1
    right_low = other.places[RIGHT, other_root] - size + 1
    node, child = tip, tree.outer_children[LEFT, tip]
    while True:
        pending = 1  # The child's own root joins with the first siblings that do.
        for side in range(2):
            begin, end = tree.places[side, child] + 1 - pending, tree.places[side, node]
            if end - begin > pending or (pending and side == RIGHT):
                _grow(tree, other, strides, side, begin, end, other_root, gains, table, square, members)
                pending = 0
        for w in range(other_root, other_root + size):
            children = (other.places[LEFT, w] - left_low) * size + other.places[RIGHT, w] - right_low
            gains[node * strides[0] + w * strides[1]] += square[children]
        if node == root:
            return
        node, child = tree.parents[node], node


@inline
def _grow(
    tree: Shape,
    other: Shape,
    strides: tuple[int, int],
    side: int,
    begin: int,
    end: int,
    other_root: int,
    gains: Array,
    table: Array,
    square: Array,
    members: Int64s,
) -> None:
    """Add the nodes at places `begin` to `end` to the forest, for each line of the square along `side`."""
    size = np.int64(other.sizes[other_root])
    low = other.places[side, other_root] - size + 1
    far_low = other.places[1 - side, other_root] - size + 1
    along, across = (size, 1) if side == LEFT else (1, size)
    starts, columns, counts = members[0], members[1], members[2]
    for line in range(1, size):
        # The line's nodes are whole subtrees, so they make an ordinary forest in postorder.
        width, count = line + 1, 0
        table[width] = 0
        for x in range(size - 1):
            w = other.nodes[side, low + x]
            if other.places[1 - side, w] - far_low < line:
                starts[count], columns[count] = count + 1 - other.sizes[w], w * strides[1]
                count += 1
                table[width + count] = square[(x + 1) * along + line * across]
            counts[x] = count
        for j in range(width):
            table[j] = 0  # Row 0 is the empty forest: what is left without the path's own subtree.
        for place in range(begin, end):
            before = max(0, tree.starts[side, place] - begin + 1) * width
            row = tree.nodes[side, place] * strides[0]
            _add_row(table, (place - begin + 1) * width, width, before, starts, gains, row, columns)
        for x in range(size - 1):
            square[(x + 1) * along + line * across] = table[(end - begin + 1) * width + counts[x]]
