"""From a pruned node table to cells, and from any number of cells to exactly `CELLS`."""

from pagekin.engine.encoding.pagetovec.nodes import (
    BREAK,
    END,
    FAILS,
    FLAGS,
    H1,
    H2,
    HAS_ELEMENTS,
    HAS_KEYWORD,
    IMAGE,
    KIND,
    LENGTH,
    LINK,
    LINKED,
    PARAGRAPH,
    PARENT,
    PLAYER,
    TEXT,
)
from pagekin.kernels.arrays import Array, Int64s
from pagekin.kernels.compiling import inline, loop

CELLS = 512

# Lengths, in the units of `text.length_of`: two for a Chinese character.
SHORTEST_LABEL = 2 * 5
SHORTEST_PARAGRAPH = 2 * 16
LENGTH_A_CELL = 2 * 32

HEADING_CELLS = 10
IMAGE_CELLS = 5
PLAYER_CELLS = 10


def most_cells(nodes: int, text_bytes: int) -> int:
    return nodes * max(HEADING_CELLS, IMAGE_CELLS, PLAYER_CELLS) + 2 * text_bytes // LENGTH_A_CELL


@loop
def write_cells(nodes: Int64s, count: int, cells: Array) -> int:
    """Returns the number of cells written."""
    size = node = 0
    counted_until = 0  # Text before this row has been counted by the heading or paragraph around it.
    while node < count:
        kind, flags, length = nodes[node, KIND], nodes[node, FLAGS], nodes[node, LENGTH]
        cell, repeats, following = 1, 0, node + 1
        if kind == LINK:
            named = length == 0 or (length >= SHORTEST_LABEL and not flags & HAS_KEYWORD)
            cell, repeats, following = -1 if named and not flags & FAILS else 0, 1, nodes[node, END]
        elif kind == IMAGE:
            cell, repeats = (0, 1) if flags & FAILS else (1, IMAGE_CELLS)
        elif kind == PLAYER:
            repeats, following = PLAYER_CELLS, nodes[node, END]
        elif kind == BREAK:
            repeats = 1 if _is_beside_block(nodes, count, node) else 0
        elif node < counted_until:
            pass
        elif kind == TEXT:
            repeats = max(1, length // LENGTH_A_CELL) if length >= SHORTEST_PARAGRAPH else 0
        elif H1 <= kind <= H2 and 2 * nodes[node, LINKED] <= length:  # Else it is a headline link.
            cell, repeats = (1, HEADING_CELLS) if length >= SHORTEST_LABEL else (0, 1)
            counted_until = nodes[node, END]
        elif kind == PARAGRAPH or (length > 0 and not flags & HAS_ELEMENTS):
            length -= nodes[node, LINKED]
            cell, repeats = 1 if length >= SHORTEST_PARAGRAPH else 0, max(1, length // LENGTH_A_CELL)
            counted_until = nodes[node, END]
        for _ in range(repeats):
            cells[size] = cell
            size += 1
        node = following
    return size


@inline
def _is_block(nodes: Int64s, node: int) -> bool:
    kind = nodes[node, KIND]
    return bool(H1 <= kind <= IMAGE or (kind == TEXT and nodes[node, LENGTH] >= SHORTEST_PARAGRAPH))


@inline
def _is_beside_block(nodes: Int64s, count: int, node: int) -> bool:
    parent, before, after = nodes[node, PARENT], node - 1, node + 1
    if after < count and nodes[after, PARENT] == parent and _is_block(nodes, after):
        return True
    if before == parent:
        return False
    while nodes[before, PARENT] != parent:
        before = nodes[before, PARENT]
    return _is_block(nodes, before)


@loop
def fit(cells: Array, size: int, vector: Array) -> None:
    """Copies `cells[:size]`, shrunk in place if need be, to the start of `vector`."""
    for sign in range(0, -2, -1):
        if size > CELLS:
            size = _thin(cells, size, sign)
    for at in range(min(size, CELLS)):
        vector[at] = cells[at * size // CELLS if size > CELLS else at]


@inline
def _is_spare(cell: int, previous: int, sign: int) -> bool:
    """Any 0 may go, but a run of links keeps its first cell."""
    return cell == sign and (sign == 0 or previous == sign)


@loop
def _thin(cells: Array, size: int, sign: int) -> int:
    """Drops spare cells at even steps, so each run loses its share, until the rest fit or none is left."""
    spare = previous = 0
    for at in range(size):
        spare += _is_spare(cells[at], previous, sign)
        previous = cells[at]
    dropping = min(spare, size - CELLS)
    kept = owed = previous = 0
    for at in range(size):
        cell = cells[at]
        if _is_spare(cell, previous, sign):
            owed += dropping
        if spare and owed >= spare:
            owed -= spare
        else:
            cells[kept] = cell
            kept += 1
        previous = cell
    return kept
