"""True bounds on the tree edit distance, each far cheaper than the distance."""

import numpy as np

from pagekin.kernels.arrays import Array, Int32s
from pagekin.kernels.compiling import inline, kernel, loop, step
from pagekin.kernels.tree.shape import LEFT, match_gain, shape_of


@step
def _by_level(sizes: Int32s) -> tuple[Int32s, Int32s]:
    """The nodes breadth first, and where each one's children start in that order, then their end."""
    order, children = np.empty(len(sizes), np.int32), np.empty(len(sizes) + 1, np.int32)
    order[0], count = 0, 1
    for place in range(len(sizes)):
        children[place] = count
        child = order[place] + 1
        while child < order[place] + sizes[order[place]]:
            order[count] = child
            child, count = child + sizes[child], count + 1
    children[len(sizes)] = count
    return order, children


@inline
def _align(gains: Array, corner: int, stride: int, height: int, width: int, row: Int32s) -> int:
    """The best gain of two lists of subtrees, given that of each pair in a rectangle of `gains`."""
    best = 0
    for j in range(width):
        row[j] = 0
    for i in range(height):
        best = diagonal = 0
        for j in range(width):
            above = row[j]
            best = max(best, max(above, diagonal + gains[np.uint64(corner + i * stride + j)]))
            row[j], diagonal = best, above
    return best


@kernel
def top_down_distance(labels: Int32s, sizes: Int32s, other_labels: Int32s, other_sizes: Int32s) -> int:
    """An upper bound: the best mapping in which parents of mapped nodes are mapped to each other (Selkow).

    Only nodes of equal depth meet, so the gains are one rectangle for each level, laid end to end.
    """
    order, children = _by_level(sizes)
    other_order, other_children = _by_level(other_sizes)
    levels = np.empty((len(sizes) + 1, 3), np.int64)  # Where each starts: in both orders, and in `cells`.
    top = low = corner = depth = np.int64(0)
    while True:
        levels[depth, 0], levels[depth, 1], levels[depth, 2] = top, low, corner
        if top == len(sizes) or low == len(other_sizes):
            break
        corner += (children[top] - top) * (other_children[low] - low)
        top, low, depth = children[top], other_children[low], depth + 1

    cells, row = np.empty(corner, np.int32), np.empty(len(other_sizes), np.int32)
    for level in range(depth - 1, -1, -1):
        top, low, corner = levels[level + 1, 0], levels[level + 1, 1], levels[level + 1, 2]
        stride, cell = other_children[low] - low, levels[level, 2]
        for v in range(levels[level, 0], top):
            label, height = labels[order[v]], children[v + 1] - children[v]
            for w in range(levels[level, 1], low):
                gain, width = (
                    match_gain(label, other_labels[other_order[w]]),
                    other_children[w + 1] - other_children[w],
                )
                if height and width:
                    start = corner + (children[v] - top) * stride + other_children[w] - low
                    gain += _align(cells, start, stride, height, width, row)
                cells[cell] = gain
                cell += 1
    return len(sizes) + len(other_sizes) - int(cells[0])


@loop
def _levenshtein(a: Int32s, b: Int32s, limit: int, reach: Int32s) -> int:
    """At most `limit + 1`, by the furthest row that each cost reaches on each diagonal (Ukkonen)."""
    goal, middle = len(b) - len(a), limit + 1
    for unreached in range(2 * middle + 1):
        reach[unreached] = -2
    reach[middle] = -1
    for cost in range(limit + 1):
        spare = limit - cost  # A diagonal further than this from the goal cannot get there in time.
        lowest = max(-cost, -len(a), goal - spare)
        lower = reach[middle + lowest - 1] if lowest <= limit else -2
        for diagonal in range(lowest, min(cost, len(b), goal + spare) + 1):
            slot = np.uint64(middle + diagonal)
            same, end = reach[slot], min(len(a), len(b) - diagonal)
            i = min(max(lower, max(same, reach[slot + np.uint64(1)]) + 1), end)
            while i < end and a[np.uint64(i)] == b[np.uint64(i + diagonal)]:
                i += 1
            if diagonal == goal and i == end:
                return cost
            reach[slot], lower = i, same
    return limit + 1


@step
def _in_postorder(labels: Int32s, sizes: Int32s) -> Int32s:
    nodes, ordered = shape_of(sizes).nodes, np.empty(len(labels), np.int32)
    for place in range(len(labels)):
        ordered[place] = labels[nodes[LEFT, place]]
    return ordered


@kernel
def string_distance(
    labels: Int32s, sizes: Int32s, other_labels: Int32s, other_sizes: Int32s, limit: int
) -> int:
    """A lower bound, of at most `limit + 1`: a mapping of trees aligns their labels in pre- and postorder."""
    reach = np.empty(2 * limit + 3, np.int32)
    after = _levenshtein(_in_postorder(labels, sizes), _in_postorder(other_labels, other_sizes), limit, reach)
    return after if after > limit else max(after, _levenshtein(labels, other_labels, limit, reach))
