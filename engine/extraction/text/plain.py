"""Elements as plain text: a blank line between paragraphs, a mark before an item, a tab between cells."""

from itertools import pairwise

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.references import decode, seek_ampersand
from pagekin.engine.encoding.scanner.tokenizer import DASH, SPACE
from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.parsing import Record
from pagekin.engine.extraction.trees.tags import (
    CELL,
    LINE,
    LIST,
    PARAGRAPH,
    TAG,
    TEXT,
    TRAITS,
    UNSEEN,
    VERBATIM,
)
from pagekin.kernels.arrays import Array, Bools, Bytes, Int64s
from pagekin.kernels.compiling import inline, kernel, loop
from pagekin.kernels.cpu.casts import wide

TAB, NEWLINE, RETURN, DOT, ZERO = b"\t\n\r.0"
NO_BREAK_SPACE = tuple("\xa0".encode())
DEEPEST_INDENT, MOST_FOR_A_MARK = 8, 40
_BR, _LI, _OL, _TR = (TAG[name] for name in ("br", "li", "ol", "tr"))

# What is owed before the next character is written only when one comes, so that nothing trails.
PEN = np.dtype(
    [
        (name, np.int64)
        for name in (
            "length",
            "start",  # Of this text, in the output.
            "lines",  # Owed, as are the next three.
            "tabs",
            "space",
            "mark",  # An item's number, or BULLET.
            "lists",  # How many are open.
            "verbatim",
            "code_starts",  # Verbatim text has no character yet, so its line ends are not kept.
            "opening",  # An item or a cell has no text yet, so a block in it starts no line.
            "cells",  # So far in this row.
            "cell_has_lines",
        )
    ]
)
BULLET = -1


def plain_texts(forest: Forest, elements: Array, bounds: Array, dropped: Bools | None = None) -> list[str]:
    """One text for each run `elements[bounds[i]:bounds[i + 1]]`, without the nodes that are `dropped`."""
    dropped = np.zeros(len(forest.nodes), np.bool_) if dropped is None else dropped
    elements, bounds = np.ascontiguousarray(elements, np.int64), np.ascontiguousarray(bounds, np.int64)
    counts, stops = np.empty(len(forest.nodes), np.int32), np.empty(len(bounds) - 1, np.int64)
    room = len(forest.markup) + MOST_FOR_A_MARK
    while True:
        out, pen = np.empty(room, np.uint8), np.zeros(1, PEN)
        if write(
            forest.data, forest.nodes, elements, bounds, dropped, pen, counts, forest.scratch, out, stops
        ):
            break
        room *= 4
    view, edges = out.data, [0, *stops.tolist()]
    return [str(view[start:stop], "utf-8", "replace") for start, stop in pairwise(edges)]


@kernel
def write(
    data: Bytes,
    nodes: Array,
    elements: Int64s,
    bounds: Int64s,
    dropped: Bools,
    pens: Array,
    counts: Array,
    scratch: Bytes,
    out: Bytes,
    stops: Int64s,
) -> bool:
    """Fills `out`, and `stops` with where each text ends. False if it ran out of room."""
    pen = pens[0]
    for text in range(len(stops)):
        pen["start"] = pen["length"]
        for place in range(bounds[text], bounds[text + 1]):
            root = node = elements[place]
            pen["lines"] = 2
            pen["tabs"] = pen["mark"] = pen["opening"] = pen["cells"] = 0
            inner = outside = wide(nodes[root]["parent"])
            while node < nodes[root]["end"] or inner != outside:
                if inner != outside and node == nodes[inner]["end"]:
                    _end(pen, wide(nodes[inner]["tag"]))
                    inner = wide(nodes[inner]["parent"])
                elif nodes[node]["tag"] == TEXT:
                    start, stop = nodes[node]["start"], nodes[node]["stop"]
                    if pen["length"] + pen["lines"] + pen["tabs"] + 2 * (
                        stop - start
                    ) + MOST_FOR_A_MARK > len(out):
                        return False
                    if seek_ampersand(data, start, stop) < stop:
                        _write(pen, scratch, ORIGIN, decode(data, start, stop, False, scratch), out)
                    else:
                        _write(pen, data, start, stop, out)
                    node += 1
                elif node != root and (dropped[node] or TRAITS[nodes[node]["tag"]] & UNSEEN):
                    if TRAITS[nodes[node]["tag"]] & (LINE | PARAGRAPH | CELL):
                        pen["space"] = 1
                    node = wide(nodes[node]["end"])
                else:
                    tag = wide(nodes[node]["tag"])
                    _start(pen, tag)
                    counts[node] = 0
                    if tag == _LI and node != root:
                        counts[inner] += 1
                        pen["mark"] = counts[inner] if nodes[inner]["tag"] == _OL else BULLET
                    inner, node = node, node + 1
        stops[text] = pen["length"]
    return True


@inline
def _break_for(pen: Record, traits: int) -> None:
    if traits & (LINE | PARAGRAPH) and not pen["opening"]:
        apart = traits & PARAGRAPH and not (traits & LIST and pen["lists"])
        pen["lines"] = max(pen["lines"], 2 if apart else 1)


@inline
def _start(pen: Record, tag: int) -> None:
    traits = TRAITS[tag]
    if tag == _BR and not pen["opening"]:
        pen["lines"] = pen["lines"] + 1 if pen["verbatim"] else min(pen["lines"] + 1, 2)
    _break_for(pen, traits)
    pen["lists"] += traits & LIST != 0
    if traits & VERBATIM:
        pen["verbatim"] += 1
        pen["code_starts"] = 1
    if tag == _TR:
        pen["cells"] = pen["tabs"] = 0
    elif traits & CELL:
        pen["tabs"] += pen["cells"] > 0
        pen["cells"] += 1
        pen["cell_has_lines"] = 0
    if tag == _LI or traits & CELL:
        pen["opening"] = 1


@inline
def _end(pen: Record, tag: int) -> None:
    traits = TRAITS[tag]
    pen["lists"] -= traits & LIST != 0
    if traits & VERBATIM:
        pen["verbatim"] -= 1
        pen["lines"] = min(pen["lines"], 2)
    if traits & CELL:
        if pen["cell_has_lines"]:  # The table is for layout, so the next cell is a new paragraph.
            pen["lines"], pen["cells"] = 2, 0
        elif not pen["opening"]:
            pen["lines"] = 0
        pen["opening"] = 0
    elif tag == _LI:
        if not pen["opening"]:
            pen["lines"] = 1
        pen["mark"] = pen["opening"] = 0
    elif tag == _TR:
        pen["tabs"] = 0
    _break_for(pen, traits)


@inline
def _put(pen: Record, byte: int, times: int, out: Bytes) -> None:
    for _ in range(times):
        out[pen["length"]] = byte
        pen["length"] += 1


@loop
def _pay(pen: Record, out: Bytes) -> None:
    if pen["length"] > pen["start"]:
        _put(pen, NEWLINE + ORIGIN, pen["lines"], out)
        _put(pen, SPACE + ORIGIN, pen["space"] * (pen["lines"] + pen["tabs"] == 0), out)
    _put(pen, TAB + ORIGIN, pen["tabs"], out)
    if pen["mark"]:
        _put(pen, SPACE + ORIGIN, 2 * min(pen["lists"] - 1, DEEPEST_INDENT), out)
        power = 1
        while power * 10 <= pen["mark"]:
            power *= 10
        while power and pen["mark"] != BULLET:
            _put(pen, ZERO + pen["mark"] // power % 10, 1 + ORIGIN, out)
            power //= 10
        _put(pen, DASH if pen["mark"] == BULLET else DOT, 1 + ORIGIN, out)
        _put(pen, SPACE + ORIGIN, 1 + ORIGIN, out)
    if pen["lines"] and not pen["opening"]:
        pen["cell_has_lines"] = 1
    pen["lines"] = pen["tabs"] = pen["space"] = pen["mark"] = pen["opening"] = pen["code_starts"] = 0


@loop
def _write(pen: Record, text: Bytes, at: int, stop: int, out: Bytes) -> None:
    """Control characters count as white space, so none reaches the output."""
    while at < stop:
        byte = byte_at(text, at)
        at += 1
        if byte == NO_BREAK_SPACE[0] and byte_at(text, at) == NO_BREAK_SPACE[1]:
            byte, at = SPACE, at + 1
        if pen["verbatim"] and (byte == NEWLINE or byte == RETURN):  # noqa: SIM109
            if not (byte == RETURN and byte_at(text, at) == NEWLINE) and not pen["code_starts"]:
                pen["lines"] += 1
        elif byte <= SPACE and not (pen["verbatim"] and (byte == SPACE or byte == TAB)):  # noqa: SIM109
            pen["space"] = 1
        else:
            if pen["lines"] | pen["tabs"] | pen["mark"] | pen["opening"] or pen["length"] == pen["start"]:
                _pay(pen, out)
            length = pen["length"]
            out[length] = SPACE
            length += pen["space"]
            out[length] = byte
            length += 1
            while at < stop:  # The rest of the word.
                byte = byte_at(text, at)
                if byte <= SPACE or byte == NO_BREAK_SPACE[0]:
                    break
                out[length] = byte
                length, at = length + 1, at + 1
            pen["length"], pen["space"] = length, 0
