"""The kernel that reads the plain ones among a page's values, so that each is not a call of the writer."""

import numpy as np

from pagekin.engine.document.characters import next_character
from pagekin.engine.document.nodes import BLANK, STRUCK, UNSEEN, Record
from pagekin.engine.document.selectors.matching import NODE, ORIGIN_NODE, PLACE, SELECTOR
from pagekin.engine.document.tags import TAG, TEXT
from pagekin.engine.document.writing.addresses import measure_base, put_tidy
from pagekin.engine.document.writing.stream import NEWLINE, put
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.references import AMPERSAND, read_reference
from pagekin.engine.encoding.scanner.tokenizer import SPACE
from pagekin.kernels.arrays import Array, Bools, Bytes, Int32s
from pagekin.kernels.compiling import brief_kernel, inline

_PLAIN, _SPACE, _ODD = range(3)
_SORTS = np.zeros(0x10000, np.uint8)
_SORTS[
    [
        *range(0x7F, 0xA0),
        0xAD,
        0x1680,
        *range(0x2000, 0x2010),
        *range(0x2028, 0x2030),
        0x205F,
        0x3000,
        0xFEFF,
        0xFFFD,
    ]
] = _ODD
_SORTS[[*range(SPACE + 1), 0xA0]] = _SPACE
_QUOTE, _IMG = TAG["q"], TAG["img"]


@inline
def _only_text(nodes: Array, node: int) -> int:
    """The one text that a node shows, if nothing around that changes how it is written; else -1."""
    text, end = -1, nodes[node]["end"]
    if nodes[node]["flags"] & UNSEEN:
        return -1
    while node < end:
        tag, flags = nodes[node]["tag"], nodes[node]["flags"]
        is_text = (tag == TEXT) & (flags == 0)
        if not flags & UNSEEN and (flags & ~BLANK or tag == _QUOTE or (is_text and text >= 0)):
            return -1
        text = node if is_text else text
        node += 1
    return text


@inline
def _put_line(pen: Record, out: Bytes, page: Bytes, at: int, stop: int, in_attribute: bool) -> bool:
    """False if it has a character that the writer must judge."""
    start, owes_space = pen["length"], False
    while at < stop:
        before, code = at, byte_at(page, at)
        if code == AMPERSAND:
            at, code, second = read_reference(page, at, in_attribute)
            if second or (code >= 0x80 and code != 0xA0):
                return False
        else:
            code, at = next_character(page, at)
        sort = _SORTS[code] if code < len(_SORTS) else _PLAIN
        if sort == _ODD:
            return False
        if sort == _PLAIN:
            if owes_space:
                put(pen, out, SPACE + ORIGIN)
            for each in range(before, at if code >= 0x80 else before + 1):
                put(pen, out, byte_at(page, each) if code >= 0x80 else code)
        owes_space = sort == _SPACE and pen["length"] > start
    return True


@brief_kernel
def keep_wanted(nodes: Array, matches: Int32s, skips_unseen: Bools, reads_all: Bools) -> int:
    """Moves to the front those that are read, and gives their number. The last two are by selector."""
    count = ORIGIN
    for row in range(len(matches)):
        selector, origin = matches[row, SELECTOR], matches[row, ORIGIN_NODE]
        last = matches[max(count - 1, 0)]
        is_later = count > 0 and last[SELECTOR] == selector and last[ORIGIN_NODE] == origin
        is_hidden = skips_unseen[selector] and nodes[matches[row, NODE]]["flags"] & UNSEEN != 0
        if not is_hidden and (reads_all[selector] or not is_later):
            for column in range(matches.shape[1]):
                matches[count, column] = matches[row, column]
            count += 1
    return count


@brief_kernel
def has_struck(nodes: Array) -> bool:
    found = False
    for node in range(len(nodes)):
        found |= nodes[node]["flags"] & (STRUCK | UNSEEN) == STRUCK
    return found


@brief_kernel
def read_plain(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    matches: Int32s,
    is_address: Bools,
    pens: Array,
    out: Bytes,
    is_read: Bools,
) -> int:
    """Adds a line to `out` for each match, which is empty unless it `is_read`. Gives the length needed.

    `out` starts with the base of addresses, and the pen stands after it.
    """
    pen = pens[0]
    measure_base(pen, out)
    for row in range(len(matches)):
        put(pen, out, NEWLINE + ORIGIN)
        place, length = matches[row, PLACE], pen["length"]
        text = _only_text(nodes, matches[row, NODE] + ORIGIN) if place < 0 else -1
        start = (attributes[place]["start"] if place >= 0 else nodes[max(text, 0)]["start"]) + ORIGIN
        stop = (attributes[place]["stop"] if place >= 0 else nodes[max(text, 0)]["stop"]) + ORIGIN
        if is_address[row]:
            is_trimmed = byte_at(page, start) > SPACE and byte_at(page, stop - 1) > SPACE
            is_read[row] = stop - start > 1 and is_trimmed and put_tidy(pen, out, page, start, stop)
        else:
            is_read[row] = (place >= 0 or text >= 0) and _put_line(pen, out, page, start, stop, place >= 0)
        pen["length"] = pen["length"] if is_read[row] else length
    return int(pen["length"])
