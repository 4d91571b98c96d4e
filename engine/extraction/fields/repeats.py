"""The repeated records of one page: siblings that have much the same markup."""

import numpy as np

from pagekin.engine.document.nodes import BLANK, HEAD, UNSEEN, attribute_of
from pagekin.engine.document.selectors.naming import Namer
from pagekin.engine.document.tags import NAMES, TAG, TEXT, keys_of
from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.keys import pair_key, text_key
from pagekin.engine.encoding.scanner.references import is_digit
from pagekin.engine.encoding.scanner.tokenizer import seek_space
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import inline, loop, loop_kernel
from pagekin.kernels.intrinsics import popcount

# The columns of a node's row. The first four have a bit for each tag and class within it.
SHAPE_WORDS = 4
CLASSES = 4  # A bit for each of its own.
WEIGHT = 5  # The texts and images that it shows.
LEADER = 6  # The first of the siblings that are like it, which may be itself.
SIZE, LAST, EARLIER = 7, 8, 9  # Of a leader: how many it leads, the last of them, and the leader before it.
COLUMNS = 10
LEADERS_TRIED, CLASSES_READ = 6, 3
LEAST_ALIKE, NEARLY_SAME = 0.55, 0.85  # Dice scores of shapes, with a class in common and without.
_IMG, _LI, _TR, _TD, _TH = (TAG[name] for name in ("img", "li", "tr", "td", "th"))
(_CLASS,) = keys_of("class")
# With no class, these are what a writer typed. What is in them says nothing about the template.
_IS_TYPED = np.isin(NAMES, ("p", "blockquote", "pre", "code", "b", "i", "em", "u", "br"))


def find_records(document: Document) -> list[Int64s]:
    """The elements of each list whose items show two things or more, the list that shows most first.

    The rows of a grid are one list. A list within the items of another is one list for each item.
    """
    rows, parents = likeness_of(document), document.nodes["parent"]
    items = np.flatnonzero((rows[rows[:, LEADER], SIZE] > 1) & (rows[:, WEIGHT] > 0))
    groups: dict[int, list[int]] = {}
    for item, leader in zip(items.tolist(), rows[items, LEADER].tolist(), strict=True):
        groups.setdefault(leader, []).append(item)
    groups = {leader: own for leader, own in groups.items() if rows[own, WEIGHT].sum() >= 2 * len(own)}
    for leader in sorted(groups, reverse=True):
        row = parents.item(leader)
        if leader in groups and rows[groups[leader], WEIGHT].sum() == rows[row, WEIGHT]:
            outer = groups.get(rows.item(row, LEADER), [])
            cells = [cell for each in outer for cell in Namer(document).children(each) if rows[cell, WEIGHT]]
            if cells and all(_are_alike(document.nodes, rows, leader, cell) for cell in cells):
                for cell in cells:
                    groups.pop(rows.item(cell, LEADER), None)
                groups[rows.item(row, LEADER)] = cells
    lists = (np.array(own, np.int64) for own in groups.values())
    return sorted(lists, key=lambda own: -rows[own, WEIGHT].sum())


def likeness_of(document: Document) -> Int64s:
    """A row for each node, with the columns named above."""
    rows = np.zeros((len(document.nodes), COLUMNS), np.int64)
    _compare_siblings(document.page, document.nodes, document.attributes, rows)
    return rows


@loop
def _alike(nodes: Array, rows: Int64s, first: int, second: int) -> bool:
    tag = nodes[first]["tag"]
    if tag != nodes[second]["tag"] or tag == _TH:
        return False
    both = total = 0
    for word in range(SHAPE_WORDS):
        both += popcount(rows[first, word] & rows[second, word])
        total += popcount(rows[first, word]) + popcount(rows[second, word])
    one, other = rows[first, CLASSES], rows[second, CLASSES]
    if (
        one & other
        or (tag != _TD and not one | other)
        or (not (one and other) and (tag == _LI) | (tag == _TR))
    ):
        return 2 * both >= LEAST_ALIKE * total
    return both > 2 and 2 * both >= NEARLY_SAME * total


@loop_kernel
def _are_alike(nodes: Array, rows: Int64s, first: int, second: int) -> bool:
    return _alike(nodes, rows, first, second)


@inline
def _mark(rows: Int64s, node: int, key: int) -> None:
    rows[node, key >> 6 & SHAPE_WORDS - 1] |= 1 << (key & 63)


@loop_kernel
def _compare_siblings(page: Bytes, nodes: Array, attributes: Array, rows: Int64s) -> None:
    """Goes backwards, so that an element's children are whole when it is met."""
    for node in range(len(nodes) - 1, nodes[HEAD]["end"] - 1, -1):
        record = nodes[node]
        parent, tag = record["parent"] + ORIGIN, record["tag"] + ORIGIN
        rows[node, WEIGHT] += (tag == TEXT) | (tag == _IMG)
        if record["flags"] & (UNSEEN | BLANK):
            rows[node, WEIGHT] = 0
        rows[parent, WEIGHT] += rows[node, WEIGHT]
        if tag == TEXT or not rows[node, WEIGHT]:
            continue
        _mark(rows, parent, pair_key(tag, tag))
        start, end = attribute_of(record, attributes, _CLASS)
        for _ in range(CLASSES_READ):
            stop = seek_space(page, start, end)
            if start < stop:
                key = text_key(page, start, stop)
                rows[node, CLASSES] |= 1 << (key >> 8 & 63)
                if not is_digit(byte_at(page, stop - 1)):  # Or else it may be one item's own.
                    _mark(rows, parent, key)
            start = stop + 1
        if rows[node, CLASSES] or not _IS_TYPED[tag]:
            for word in range(SHAPE_WORDS):
                rows[parent, word] |= rows[node, word]

        child, latest = node + 1, ORIGIN
        while child < record["end"]:
            if rows[child, WEIGHT] and nodes[child]["tag"] != TEXT:
                leader, tried = latest, 0
                while leader and not (
                    _alike(nodes, rows, leader, child) or _alike(nodes, rows, rows[leader, LAST], child)
                ):
                    tried += 1
                    leader = rows[leader, EARLIER] if tried < LEADERS_TRIED else ORIGIN
                if not leader:
                    rows[child, EARLIER], leader, latest = latest, child, child
                rows[child, LEADER], rows[leader, LAST] = leader, child
                rows[leader, SIZE] += 1
            child = nodes[child]["end"] + ORIGIN
