"""APTED's single-path functions.

`gains[v * m + w]` is the best gain of the subtrees at `v` and `w` when `v` is mapped to `w`. It starts as the
gain of those two labels, which is final if either is a leaf. A single-path function adds the gain of their
children, for each node on a path in one subtree against every node of the other. It needs the subtrees that
hang off the path to be done.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Int64s
from pagekin.kernels.compiling import inline, loop
from pagekin.kernels.tree.row_intrinsics import LANES, next_cells
from pagekin.kernels.tree.shape import LEFT, RIGHT, Shape

LARGEST_CELL = np.iinfo(np.uint16).max


class Tables(NamedTuple):
    gains: Array  # [n * m]
    forests: Array  # Gains of two forests' prefixes: a row for each of one's, a column for the other's.
    square: Array
    # [columns, 2]. For the node that ends column j + 1: the column before its subtree, its offset in `gains`.
    columns: Int64s
    notes: Int64s  # [columns, 3]


@loop
def _add_row(
    forests: Array, above: int, before: int, count: int, gains: Array, row: int, columns: Int64s
) -> None:
    """Extend a forest by a root, against each prefix of another: skip either root, or map them.

    `before` is the row of the forest without the new root's subtree. Column 0 is the empty prefix.
    """
    new = above + count + 1
    best = forests[new] = 0
    for first in range(0, count, LANES):
        best = next_cells(forests, (before, above + 1, new + 1), gains, row, columns, first, best)


@inline
def _pad(columns: Int64s, count: int) -> int:
    """Round a number of columns up to whole vectors. Nothing reads the extra ones' cells."""
    while count % LANES:
        columns[count, 0] = columns[count, 1] = 0
        count += 1
    return count


@inline
def _starts_path(tree: Shape, side: int, node: int, root: int) -> bool:
    """Whether a longest path down `side` starts at this node of the subtree at `root`, and it is a branch."""
    return node == root or (tree.sizes[node] > 1 and tree.outer_children[side, tree.parents[node]] != node)


@inline
def _start(tree: Shape, side: int, node: int) -> int:
    start: int = tree.places[side, node] + 1 - tree.sizes[node]
    return start


@loop
def outer_path(
    first: Shape,
    second: Shape,
    side: int,
    in_second: bool,
    roots: tuple[int, int],
    band: tuple[int, int],
    tables: Tables,
) -> None:
    """A left or right path, against each path down that side of the other subtree, lowest first.

    Each pair of paths needs a table. Rows always belong to the first tree, so that `gains` is read along its
    rows, and the second tree's many narrow tables stand side by side and are filled as one. Each has a higher
    floor than any gain in the last, so one running maximum serves them all.

    Two paths are skipped unless the difference of their first places lies in `band`.
    """
    v, w = roots
    columns, notes, forests = tables.columns, tables.notes, tables.forests
    node = w if in_second else w + second.sizes[w] - 1
    while node >= w:
        count = noted = floor = forests[0] = 0
        while node >= w:
            low, size = _start(second, side, node), second.sizes[node]
            near = in_second or band[0] <= _start(first, side, v) - low <= band[1]
            if near and _starts_path(second, side, node, w):
                ceiling = floor + 2 * min(size, first.sizes[v])
                if count and (count + size > len(second.sizes) or ceiling > LARGEST_CELL):
                    break
                for j in range(size):
                    start, column = second.starts[side, low + j] - low, second.nodes[side, low + j]
                    columns[count + j, 0], columns[count + j, 1], forests[count + j] = (
                        count + start,
                        column,
                        floor,
                    )
                    if start == 0 and j > 0:
                        notes[noted, 0], notes[noted, 1], notes[noted, 2] = column, count + j, floor
                        noted += 1
                # The root's column is the next table's empty prefix. A leaf's gain cannot raise it.
                count, floor = count + size, ceiling
                columns[count - 1, 0], columns[count - 1, 1] = 0, second.nodes[side, low]
            node -= 1
        if count:
            count = _pad(columns, count - 1)
            for root in range(v + first.sizes[v] - 1 if in_second else v, v - 1, -1):
                near = (
                    not in_second or band[0] <= _start(first, side, root) - _start(second, side, w) <= band[1]
                )
                if near and _starts_path(first, side, root, v):
                    _fill(first, side, root, len(second.sizes), count, noted, tables)


@inline
def _fill(tree: Shape, side: int, root: int, stride: int, count: int, noted: int, tables: Tables) -> None:
    """Add a row for each node under `root`, and finish those on its path against the noted columns."""
    gains, forests, notes = tables.gains, tables.forests, tables.notes
    top, width = _start(tree, side, root), count + 1
    for i in range(tree.sizes[root]):
        row, start = tree.nodes[side, top + i] * stride, tree.starts[side, top + i] - top
        if start == 0 and i > 0:
            for note in range(noted):
                gains[row + notes[note, 0]] += forests[i * width + notes[note, 1]] - notes[note, 2]
        if i < tree.sizes[root] - 1:
            _add_row(forests, i * width, start * width, count, gains, row, tables.columns)


@loop
def inner_path(
    tree: Shape, other: Shape, strides: tuple[int, int], roots: tuple[int, int], tip: int, tables: Tables
) -> None:
    """Any path, from the subtree's root in `tree` down to the branch `tip`. `strides` index `gains`.

    A forest grows from the tip to the root, on both sides. `square[x * size + y]` holds its gain against
    the other subtree's nodes among both the first `x` from the left and the first `y` from the right.
    """
    root, other_root = roots
    size = np.int64(other.sizes[other_root])
    for cell in range(size * size):
        tables.square[cell] = 0
    left_low, right_low = _start(other, LEFT, other_root), _start(other, RIGHT, other_root)
    node, child = tip, tree.outer_children[LEFT, tip]
    while True:
        pending = 1  # The child's own root joins with the first siblings that do.
        for side in range(2):
            begin, end = tree.places[side, child] + 1 - pending, tree.places[side, node]
            if end - begin > pending or (pending and side == RIGHT):
                _grow(tree, other, strides, side, (begin, end), other_root, tables)
                pending = 0
        for w in range(other_root, other_root + size):
            children = (other.places[LEFT, w] - left_low) * size + other.places[RIGHT, w] - right_low
            tables.gains[node * strides[0] + w * strides[1]] += tables.square[children]
        if node == root:
            return
        node, child = tree.parents[node], node


@inline
def _grow(
    tree: Shape,
    other: Shape,
    strides: tuple[int, int],
    side: int,
    places: tuple[int, int],
    root: int,
    tables: Tables,
) -> None:
    """Add the nodes in a range of places to the forest, for each line of the square along `side`."""
    gains, forests, square, columns, notes = tables
    begin, end = places
    size, low, far_low = np.int64(other.sizes[root]), _start(other, side, root), _start(other, 1 - side, root)
    along, across = (size, 1) if side == LEFT else (1, size)
    for line in range(1, size):
        # The line's nodes are whole subtrees, so they make an ordinary forest in postorder.
        width, count = 1 + (line + LANES - 1) // LANES * LANES, 0
        for j in range(width + 1):
            forests[j] = 0  # Row 0 is the empty forest: what is left without the path's own subtree.
        for x in range(size - 1):
            w = other.nodes[side, low + x]
            if other.places[1 - side, w] - far_low < line:
                columns[count, 0], columns[count, 1] = count + 1 - other.sizes[w], w * strides[1]
                count += 1
                forests[width + count] = square[(x + 1) * along + line * across]
            notes[x, 0] = count
        count = _pad(columns, count)
        for place in range(begin, end):
            before, row = max(0, tree.starts[side, place] - begin + 1), tree.nodes[side, place] * strides[0]
            _add_row(forests, (place - begin + 1) * width, before * width, count, gains, row, columns)
        for x in range(size - 1):
            square[(x + 1) * along + line * across] = forests[(end - begin + 1) * width + notes[x, 0]]
