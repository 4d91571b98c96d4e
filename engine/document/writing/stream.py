"""The stream that every writer reads: UTF-8 text with events in it, and the steps that put bytes out.

An event is eight bytes: `EVENT`, its kind, a tag, a detail, and a 32-bit value. Text has no control character
but the tabs and line ends of listings. The stream is tidy, so that writers can be thin:

- Boxes hold boxes and leaves. A list holds only items, a table only a caption and rows, and a row only cells.
- A leaf holds text, breaks and marks. A listing holds only text.
- Nothing but a row, a cell or an image is empty, and no leaf or mark starts or ends with a space or a break.
"""

import numpy as np

from pagekin.engine.document.nodes import Record
from pagekin.engine.document.tags import NAMES, TAG
from pagekin.engine.encoding.scanner.intrinsics import WORD, byte_at, seeker, word_at
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, rare

EVENT, EVENT_SIZE = 1, WORD
OPEN_BOX, CLOSE_BOX = 1, 2  # The value of an ordered list or its item is a number, and the detail its `type`.
# A leaf's detail is the gap before it. A cell's is the places that other cells cover before it, and its value
# is its `colspan | rowspan << 8`. A listing's value is the place of its language in the inserts.
OPEN_LEAF, CLOSE_LEAF = 3, 4
OPEN_MARK, CLOSE_MARK = 5, 6  # The tag is one of the marks, and the value the place of an address.
BREAK, RULE = 7, 8

# Marks. The last three hold no others.
LINK, STRONG, EMPHASIS, DELETED, INSERTED, SUPERSCRIPT, SUBSCRIPT, CODE, TEX, IMAGE = range(1, 11)
TAB_GAP, LINE_GAP, PARAGRAPH_GAP = 1, 2, 3
NO_NUMBER = -1
DEEPEST = 17  # Boxes within boxes. Renderers of Markdown stop at about 20.

P, PRE, LI, OL, UL, QUOTE = (TAG[name] for name in ("p", "pre", "li", "ol", "ul", "blockquote"))
TABLE, TR, TD, TH, H1 = (TAG[name] for name in ("table", "tr", "td", "th", "h1"))
TAB, NEWLINE, SPACE, ZERO = b"\t\n 0"
seek_event, seek_insert_end = seeker(bytes([EVENT])), seeker(b"\n")


def event(kind: int, tag: int = 0, detail: int = 0) -> bytes:
    return bytes([EVENT, kind, tag, detail, 0, 0, 0, 0])


def by_tag(values: dict[int, str]) -> Array:
    """A table by tag, from each value and the names that have it."""
    table = np.zeros(len(NAMES), np.int64)
    for value, names in values.items():
        table[[TAG[name] for name in names.split()]] = value
    return table


def pen_type(names: str, **arrays: int) -> np.dtype[np.void]:
    """The state of a kernel that writes. `length` goes on counting when the output is full."""
    numbers = [(name, np.int64) for name in ("length", *names.split())]
    lists = [(name, np.int64, (size,)) for name, size in arrays.items()]
    # Without the last field, Numba would take one such type for a subtype of another.
    return np.dtype([*numbers, *lists, ("last_field", np.int64)])


@inline
def read_event(stream: Bytes, at: int) -> tuple[int, int, int, int]:
    """Its kind, tag, detail and value."""
    word = word_at(stream, at, at + EVENT_SIZE)
    return word >> 8 & 0xFF, word >> 16 & 0xFF, word >> 24 & 0xFF, word >> 32


@inline
def put(pen: Record, out: Bytes, byte: int) -> None:
    if pen["length"] < len(out):
        out[np.uint64(pen["length"])] = byte
    pen["length"] += 1


@rare
def put_event(pen: Record, out: Bytes, kind: int, tag: int, detail: int, value: int) -> None:
    word, at = EVENT | kind << 8 | tag << 16 | detail << 24 | value << 32, pen["length"]
    if at + EVENT_SIZE <= len(out):
        for place in range(EVENT_SIZE):
            out[np.uint64(at + place)] = word >> 8 * place & 0xFF
    pen["length"] = at + EVENT_SIZE


@loop
def put_word(pen: Record, out: Bytes, word: int) -> None:
    """Up to eight ASCII characters, from `word_of`."""
    while word:
        put(pen, out, word & 0xFF)
        word >>= 8


@loop
def put_many(pen: Record, out: Bytes, byte: int, times: int) -> None:
    while times > 0:
        put(pen, out, byte)
        times -= 1


@loop
def put_bytes(pen: Record, out: Bytes, source: Bytes, at: int, stop: int) -> None:
    length = pen["length"]
    if length + stop - at <= len(out):
        for place in range(stop - at):
            out[np.uint64(length + place)] = source[np.uint64(at + place)]
    pen["length"] = length + stop - at


@loop
def put_number(pen: Record, out: Bytes, number: int) -> None:
    power = 1
    while power * 10 <= number:
        power *= 10
    while power:
        put(pen, out, ZERO + number // power % 10)
        power //= 10


@inline
def byte_before(pen: Record, out: Bytes, distance: int) -> int:
    return byte_at(out, pen["length"] - 1 - distance)
