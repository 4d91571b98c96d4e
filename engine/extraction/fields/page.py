"""A page as fields read it: what is hidden or struck out is no part of a value."""

from copy import copy

import numpy as np

from pagekin.engine.document.links import absolute, base_of
from pagekin.engine.document.nodes import BLANK, STRUCK, UNSEEN
from pagekin.engine.document.selectors.matching import NODE, PLACE
from pagekin.engine.document.tags import TEXT
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.addresses import new_pen
from pagekin.engine.document.writing.writer import one_line, one_lines
from pagekin.engine.extraction.fields.lines import has_struck, read_plain
from pagekin.kernels.arrays import Array, Bools, Int32s

ROOM_FOR_A_VALUE = 256
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")


def flattened(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(line.translate(_CONTROLS).split())


def without_struck(document: Document) -> Document:
    """The same page, on which what is struck out is unseen, as is an element that holds nothing else."""
    if not has_struck(document.nodes):
        return document
    struck = np.flatnonzero(document.nodes["flags"] & (STRUCK | UNSEEN) == STRUCK)
    document = copy(document)
    document.nodes = document.nodes.view(np.uint8).copy().view(document.nodes.dtype)  # Records copy slowly.
    flags, parents, ends = (document.nodes[name] for name in ("flags", "parent", "end"))
    texts = np.append(0, ((document.nodes["tag"] == TEXT) & (flags & (BLANK | UNSEEN) == 0)).cumsum())
    sizes, body = texts[ends] - texts[:-1], document.body
    for node in struck[sizes[struck] > 0].tolist():
        if not flags[node] & UNSEEN:
            while parents[node] > body and sizes[parents[node]] == sizes[node]:
                node = parents[node]
            flags[node : ends[node]] |= UNSEEN
    return document


def is_unseen(document: Document, nodes: Array) -> Bools:
    return document.nodes["flags"][nodes] & UNSEEN != 0  # type: ignore[no-any-return]


def line_of(document: Document, node: int) -> str:
    """A node that is unseen has its text too, since a rule has asked for it."""
    return one_line(document, node)


def address_in(document: Document, text: str) -> str:
    return "" if text in ("", "#") else absolute(document, text)


def texts_of(document: Document, matches: Int32s, is_address: Bools | None = None) -> list[str]:
    """Each match on one line. Those that are addresses are made absolute."""
    is_address = np.zeros(len(matches), np.bool_) if is_address is None else is_address
    base, is_read = base_of(document).encode() if is_address.any() else b"", np.empty(len(matches), np.bool_)
    arrays = document.page, document.nodes, document.attributes, np.ascontiguousarray(matches), is_address
    room, length = 0, (len(base) + ROOM_FOR_A_VALUE) * (len(matches) + 1)
    while length > room:
        room, out = length + ROOM_FOR_A_VALUE, np.empty(length + ROOM_FOR_A_VALUE, np.uint8)
        length = read_plain(*arrays, new_pen(base, out), out, is_read)
    texts = str(out.data[:length], "utf-8", "replace").split("\n")[1:]
    rows = (~is_read).nonzero()[0]
    slow = list(zip(rows.tolist(), matches[rows, NODE].tolist(), matches[rows, PLACE].tolist(), strict=True))
    lines = iter(one_lines(document, [node for _, node, place in slow if place < 0]) if slow else ())
    for row, _, place in slow:
        if place < 0:
            texts[row] = next(lines)
        else:
            text = document.value_at(place)
            texts[row] = address_in(document, text.strip()) if is_address[row] else flattened(text)
    return texts
