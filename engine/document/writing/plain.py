"""The stream as plain text: a blank line between paragraphs, a mark before an item, a tab between cells."""

import numpy as np

from pagekin.engine.document.nodes import Record
from pagekin.engine.document.tags import HEADING, TRAITS
from pagekin.engine.document.writing.stream import (
    BREAK,
    CLOSE_BOX,
    EVENT_SIZE,
    LI,
    NEWLINE,
    NO_NUMBER,
    OPEN_BOX,
    OPEN_LEAF,
    PARAGRAPH_GAP,
    SPACE,
    TAB,
    TAB_GAP,
    TABLE,
    TD,
    TH,
    TR,
    P,
    pen_type,
    put,
    put_bytes,
    put_many,
    put_number,
    put_word,
    read_event,
    seek_event,
)
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, word_of
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop_kernel

PEN = pen_type("")
_BULLET, _AFTER_NUMBER = word_of(b"- "), word_of(b". ")
_LETTERS, _CASE_BIT, _SMALL_A, _SMALL_I = 26, 0x20, ord("a"), ord("i")
_ROMAN = np.array(
    [
        word_of((b"x" * tens + units).strip())
        for tens in range(4)
        for units in (b"", b"i", b"ii", b"iii", b"iv", b"v", b"vi", b"vii", b"viii", b"ix")
    ]
)


@inline
def _put_mark(pen: Record, out: Bytes, number: int, letter: int) -> None:
    if (letter | _CASE_BIT == _SMALL_A) & (0 < number <= _LETTERS):
        put(pen, out, letter + number - 1)
    elif (letter | _CASE_BIT == _SMALL_I) & (0 < number < len(_ROMAN)):
        put_word(pen, out, _ROMAN[number] & ~((~letter & _CASE_BIT) * 0x0101010101010101))
    elif number != NO_NUMBER:
        put_number(pen, out, number)
    put_word(pen, out, _BULLET if number == NO_NUMBER else _AFTER_NUMBER)


@loop_kernel
def write_plain(stream: Bytes, _inserts: Bytes, pens: Array, out: Bytes) -> int:
    """Gives the length, which is more than that of `out` if it did not fit."""
    pen, has_mark = pens[0], False
    at = lines = tabs = items = cells = leaf = number = letter = ORIGIN
    while at < len(stream):
        stop = seek_event(stream, at)
        if at < stop:
            put_many(pen, out, NEWLINE, lines * (pen["length"] > 0))
            put_many(pen, out, TAB, tabs)
            if has_mark:
                put_many(pen, out, SPACE, 2 * (items - 1))
                _put_mark(pen, out, number, letter)
            put_bytes(pen, out, stream, at, stop)
            lines, tabs, has_mark = ORIGIN, ORIGIN, False
        kind, tag, detail, value = read_event(stream, stop)
        at = stop + EVENT_SIZE
        if kind == OPEN_LEAF:
            leaf = tag
            if (tag == TD) | (tag == TH):
                tabs, cells = tabs + detail + (cells > 0), cells + 1
            elif (detail == TAB_GAP) & (lines == 0) & (pen["length"] > 0):
                tabs = 1
            else:
                lines = max(lines, 1 + (detail == PARAGRAPH_GAP))
        elif kind == BREAK:
            if (leaf == P) | (TRAITS[leaf] & HEADING != 0):
                lines = 1
            else:
                put(pen, out, SPACE)
        elif (kind == OPEN_BOX) | (kind == CLOSE_BOX):
            if tag == LI:
                items += 1 if kind == OPEN_BOX else -1
                has_mark, number, letter, lines = kind == OPEN_BOX, value, detail, max(lines, 1)
            elif (tag == TR) | (tag == TABLE):
                lines, tabs, cells = max(lines, 1 + ((tag == TABLE) & (items == 0))), ORIGIN, ORIGIN
    return int(pen["length"])
