"""APTED (Pawlik and Augsten, 2016): cubic time at worst, quadratic memory, and no recursion."""

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.tree.row_intrinsics import LANES
from pagekin.kernels.tree.shape import INNER, Shape, match_gain, shape_of
from pagekin.kernels.tree.single_path import Tables, inner_path, outer_path
from pagekin.kernels.tree.strategy import IN_SECOND, TIP, InnerTerms, branches_of, optimal_paths

NARROW_NODES = np.iinfo(np.uint16).max // 2
INNER_PRICE = 2  # An inner path's cells cost more, as each is copied to and from its square.
TABLES = 3  # The gains of subtrees, the gains of forests, and an inner path's square.
BYTES_A_NODE = 1536  # The shapes, the stack and, mostly, the strategy's sums at their deepest.


def workspace(n: int, m: int) -> Array:
    """Uninitialised cells for the tables of two trees. Pages that are never touched cost no memory."""
    return np.empty(TABLES * (n + LANES) * (m + LANES), np.uint16 if min(n, m) <= NARROW_NODES else np.uint32)


def bytes_needed(n: Int64s, m: Int64s) -> Int64s:
    """At most this much is allocated for a pair: the workspace, the strategy and the lists of nodes."""
    cell = np.where(np.minimum(n, m) <= NARROW_NODES, 2, 4)
    return np.asarray((TABLES * cell + 4) * (n + LANES) * (m + LANES) + BYTES_A_NODE * (n + m))


@inline
def _push_hanging(tree: Shape, root: int, path: int, partner: int, stack: Int64s, top: int) -> int:
    """Push each branch that hangs off the path, paired with `partner`. Returns the stack's new height."""
    kind, tip, own = path % IN_SECOND, path // TIP, path // IN_SECOND % 2
    node = root
    while tree.sizes[node] > 1:
        child, end, following = node + 1, node + tree.sizes[node], node + 1
        while child < end:
            if (
                child <= tip < child + tree.sizes[child]
                if kind == INNER
                else child == tree.outer_children[kind, node]
            ):
                following = child
            elif tree.sizes[child] > 1:
                stack[top, own], stack[top, 1 - own], stack[top, 2] = child, partner, False
                top += 1
            child += tree.sizes[child]
        node = following
    return top


def edit_distance(
    labels: Int32s, sizes: Int32s, other_labels: Int32s, other_sizes: Int32s, limit: int
) -> int:
    """The exact distance if it is at most `limit`, and otherwise some greater number."""
    cells = workspace(len(sizes), len(other_sizes))
    return _edit_distance(labels, sizes, other_labels, other_sizes, limit, INNER_PRICE, cells)


@kernel
def _edit_distance(
    labels: Int32s,
    sizes: Int32s,
    other_labels: Int32s,
    other_sizes: Int32s,
    limit: int,
    price: int,
    cells: Array,
) -> int:
    """Pairs of nodes that no mapping within the limit holds are skipped, which only understates gains."""
    n, m = len(sizes), len(other_sizes)
    room = (n + LANES) * (m + LANES)
    gains = cells[:room]
    for v in range(n):
        label, row = labels[v], gains[v * m :]
        for w in range(m):
            row[w] = match_gain(label, other_labels[w])

    first, second = shape_of(sizes), shape_of(other_sizes)
    rows, columns = branches_of(first), branches_of(second)
    paths, _ = optimal_paths(rows, columns, InnerTerms(price, room))
    lists = np.empty((max(n, m) + LANES, 2), np.int64), np.empty((max(n, m), 3), np.int64)
    tables = Tables(gains, cells[room : 2 * room], cells[2 * room :], *lists)
    # In any order, the nodes that come before two mapped nodes are mapped to each other or cost 1 each.
    band = -((limit - n + m) // 2), (limit + n - m) // 2
    stack = np.empty((n + m, 3), np.int64)  # Two roots, and whether what hangs off their path is done.
    stack[0, 0] = stack[0, 1] = stack[0, 2] = 0
    top = min(1, n - 1, m - 1)
    while top:
        v, w, ready = stack[top - 1, 0], stack[top - 1, 1], stack[top - 1, 2]
        if v - (w + other_sizes[w]) > band[1] or v + sizes[v] - w < band[0]:
            top -= 1
            continue
        path = paths[rows.turns[v], columns.turns[w]]
        in_second = path & IN_SECOND != 0
        tree, other = (second, first) if in_second else (first, second)
        roots, strides = ((w, v), (1, m)) if in_second else ((v, w), (m, 1))
        if not ready:
            stack[top - 1, 2] = True
            top = _push_hanging(tree, roots[0], path, roots[1], stack, top)
            continue
        top -= 1
        if path % IN_SECOND == INNER:
            inner_path(tree, other, strides, roots, path // TIP, tables)
        else:
            outer_path(first, second, path % IN_SECOND, in_second, (v, w), band, tables)

    # Either root may go unmapped, but not both: the two could be mapped at no loss.
    best = 0
    for w in range(m):
        best = max(best, int(gains[w]))
    for v in range(n):
        best = max(best, int(gains[v * m]))
    return n + m - best
