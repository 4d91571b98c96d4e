"""APTED (Pawlik and Augsten, 2016): cubic time at worst, quadratic memory, and no recursion."""

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.tree.shape import INNER, Shape, match_gain, shape_of
from pagekin.kernels.tree.single_path import inner_path, outer_path
from pagekin.kernels.tree.strategy import IN_SECOND, TIP, branches_of, optimal_paths

NARROW_NODES = np.iinfo(np.uint16).max // 2
TABLES = 3  # The gains of subtrees, the gains of forests, and an inner path's square.
BYTES_A_NODE = 1536  # The shapes, the stack and, mostly, the strategy's sums at their deepest.


def workspace(n: int, m: int) -> Array:
    """The cells that any kernel here needs for trees of `n` and `m` nodes."""
    return np.empty(TABLES * (n + 1) * (m + 1), np.uint16 if min(n, m) <= NARROW_NODES else np.uint32)


def bytes_needed(n: Int64s, m: Int64s) -> Int64s:
    """At most this much is allocated for a pair: the workspace, the strategy and the lists of nodes."""
    cell = np.where(np.minimum(n, m) <= NARROW_NODES, 2, 4)
    return np.asarray((TABLES * cell + 4) * (n + 1) * (m + 1) + BYTES_A_NODE * (n + m))


@inline
def _push_hanging(tree: Shape, root: int, path: int, partner: int, stack: Int64s, top: int) -> int:
    """Push each branch that hangs off the path, paired with `partner`. Returns the stack's new height."""
    kind, tip, own = path % IN_SECOND, path // TIP, path // IN_SECOND % 2
    node = root
    while tree.sizes[node] > 1:
        child, end, following = node + 1, node + tree.sizes[node], node + 1
        while child < end:
            if child <= tip < child + tree.sizes[child] if kind == INNER else child == tree.outer_children[kind, node]:
                following = child
            elif tree.sizes[child] > 1:
                stack[top, own], stack[top, 1 - own], stack[top, 2] = child, partner, False
                top += 1
            child += tree.sizes[child]
        node = following
    return top


@kernel
def edit_distance(labels: Int32s, sizes: Int32s, other_labels: Int32s, other_sizes: Int32s, cells: Array) -> int:
    """The exact distance. `cells` comes from `workspace`."""
    n, m = len(sizes), len(other_sizes)
    room = (n + 1) * (m + 1)
    gains, table, square = cells[:room], cells[room : 2 * room], cells[2 * room :]
    for v in range(n):
        label, row = labels[v], gains[v * m :]
        for w in range(m):
            row[w] = match_gain(label, other_labels[w])

    first, second = shape_of(sizes), shape_of(other_sizes)
    rows, columns = branches_of(first), branches_of(second)
    paths, _ = optimal_paths(rows, columns, room)
    members = np.empty((3, max(n, m)), np.int64)
    stack = np.empty((n + m, 3), np.int64)  # Two roots, and whether what hangs off their path is done.
    stack[0, 0] = stack[0, 1] = stack[0, 2] = 0
    top = np.int64(n > 1 and m > 1)
    while top:
        v, w, ready = stack[top - 1, 0], stack[top - 1, 1], stack[top - 1, 2]
        path = paths[rows.turns[v], columns.turns[w]]
        in_second = path & IN_SECOND != 0
        tree, other = (second, first) if in_second else (first, second)
        roots, strides = ((w, v), (np.int64(1), m)) if in_second else ((v, w), (m, np.int64(1)))
        if not ready:
            stack[top - 1, 2] = True
            top = _push_hanging(tree, roots[0], path, roots[1], stack, top)
            continue
        top -= 1
        if path % IN_SECOND == INNER:
            inner_path(tree, other, strides, roots, path // TIP, gains, table, square, members)
        else:
            outer_path(first, second, path % IN_SECOND, in_second, v, w, gains, table)

    # Either root may go unmapped, but not both: the two could be mapped at no loss.
    best = 0
    for w in range(m):
        best = max(best, np.int64(gains[w]))
    for v in range(n):
        best = max(best, np.int64(gains[v * m]))
    return n + m - best
