"""Removing boilerplate from a node table, and totalling what is left."""

from pagekin.engine.encoding.pagetovec.nodes import (
    BOILERPLATE,
    COLUMNS,
    END,
    FLAGS,
    HAS_ELEMENTS,
    HAS_MAIN,
    KIND,
    LENGTH,
    LINK,
    LINKED,
    PARENT,
    RISING,
    SKIPPED,
    TEXT,
    TRAILS_OFF,
)
from pagekin.kernels.arrays import Int64s
from pagekin.kernels.compiling import loop


@loop
def prune(nodes: Int64s, count: int, moved: Int64s) -> int:
    """Leaves the visible nodes in the first rows, with every column filled, and returns their number.

    Boilerplate must be marked already. The first column of `moved` is overwritten with each node's new row.
    """
    moved[0, 0] = 0
    kept = 1
    for node in range(1, count):
        parent = moved[nodes[node, PARENT], 0]
        if parent < 0 or nodes[node, KIND] == SKIPPED:
            moved[node, 0] = -1
        elif (
            nodes[node, KIND] == TEXT and nodes[kept - 1, KIND] == TEXT and nodes[kept - 1, PARENT] == parent
        ):
            nodes[kept - 1, LENGTH] += nodes[node, LENGTH]
            nodes[kept - 1, FLAGS] = nodes[kept - 1, FLAGS] & ~TRAILS_OFF | nodes[node, FLAGS]
        else:
            for column in range(COLUMNS):
                nodes[kept, column] = nodes[node, column]
            nodes[kept, PARENT] = parent
            moved[node, 0] = kept
            kept += 1
    _total(nodes, kept)
    return kept


@loop
def mark_boilerplate(nodes: Int64s, count: int) -> None:
    """Spares a wrapper of the whole page, whose class may well say `has-sidebar`."""
    for node in range(count - 1, 0, -1):
        if nodes[node, KIND] != SKIPPED:
            parent = nodes[node, PARENT]
            nodes[parent, LENGTH] += nodes[node, LENGTH]
            nodes[parent, FLAGS] |= nodes[node, FLAGS] & HAS_MAIN
    page_length = nodes[0, LENGTH]
    for node in range(count):
        is_wrapper = nodes[node, FLAGS] & HAS_MAIN and 2 * nodes[node, LENGTH] > page_length
        if nodes[node, KIND] != TEXT:
            nodes[node, LENGTH] = 0
        if nodes[node, FLAGS] & BOILERPLATE and not is_wrapper:
            nodes[node, KIND] = SKIPPED


@loop
def _total(nodes: Int64s, count: int) -> None:
    for node in range(count):
        nodes[node, END] = node + 1
        nodes[node, LINKED] = 0
    for node in range(count - 1, 0, -1):
        parent = nodes[node, PARENT]
        if nodes[node, KIND] == LINK:
            nodes[node, LINKED] = nodes[node, LENGTH]
        nodes[parent, LENGTH] += nodes[node, LENGTH]
        nodes[parent, LINKED] += nodes[node, LINKED]
        nodes[parent, END] = max(nodes[parent, END], nodes[node, END])
        nodes[parent, FLAGS] |= nodes[node, FLAGS] & RISING | (
            HAS_ELEMENTS if nodes[node, KIND] != TEXT else 0
        )
