"""What the elements within a line do to the stream: marks, signs, formulas and images."""

from pagekin.engine.document.nodes import FORMULA, LOWERED, RAISED, STRUCK, Record
from pagekin.engine.document.tags import TAG
from pagekin.engine.document.writing import raising, stream
from pagekin.engine.document.writing.flow import (
    DIGITS,
    LETTERS,
    MARKED,
    SPELLED,
    WORDS,
    add_text,
    owe_gap,
    settle,
)
from pagekin.engine.document.writing.stream import PARAGRAPH_GAP, by_tag, seek_insert_end
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, rare

IS_TEX, IS_DISPLAYED = 1, 2  # In the first byte of a formula's insert.
_MARKS = by_tag(
    {stream.LINK: "a", stream.STRONG: "b strong", stream.EMPHASIS: "em i", stream.INSERTED: "ins"}
    | {stream.CODE: "code kbd samp tt"}
)
_GUARDS = by_tag({DIGITS: "ins label time", LETTERS: "embed iframe img input select svg", WORDS: "button"})
_OFF_THE_LINE = 1 << stream.SUPERSCRIPT | 1 << stream.SUBSCRIPT
_Q = TAG["q"]


@inline
def guard_edge(flow: Record, record: Record) -> None:
    flow["guard"] |= _GUARDS[record["tag"]] | WORDS * (record["flags"] & STRUCK != 0)


@inline
def has_signs(record: Record) -> bool:
    return bool((record["flags"] & (RAISED | LOWERED) != 0) | (record["tag"] == _Q))


@inline
def is_spelled(flow: Record) -> bool:
    """A mark cannot nest in itself, so even HTML spells what is raised twice."""
    return bool(flow["options"] & SPELLED | flow["wanted_marks"] & _OFF_THE_LINE)


@loop
def _want(flow: Record, mark: int, end: int, value: int) -> None:
    if flow["options"] & MARKED and (end > flow["mark_ends"][mark]) | (value > 0):
        flow["mark_ends"][mark], flow["mark_values"][mark] = end, value
        flow["mark_owners"][mark] = flow["node"]
        flow["wanted_marks"] |= 1 << mark
        flow["stale_marks"] |= (value > 0) << mark | 1 << mark & _OFF_THE_LINE


@inline
def start_marks(flow: Record, record: Record, insert: int, with_signs: bool) -> None:
    mark, flags, end = _MARKS[record["tag"]], record["flags"], record["end"] + ORIGIN
    if mark == stream.LINK:
        if insert:
            _want(flow, mark, end, insert)
    elif mark and flow["node"] >= flow["mark_ends"][stream.CODE]:
        _want(flow, mark, end, 0)
    if flags & STRUCK:
        _want(flow, stream.DELETED, end, 0)
    if flags & (RAISED | LOWERED) and not with_signs:
        _want(flow, stream.SUPERSCRIPT + (flags & RAISED == 0), end, 0)


@rare
def _add_signs(flow: Record, out: Bytes, boxes: Array, spelling: int, is_closing: bool) -> None:
    """A closing sign goes before any space that is owed."""
    space, flow["space"] = flow["space"] * is_closing, flow["space"] * (not is_closing)
    signs = raising.SIGNS[spelling, 0 + is_closing]
    if signs:
        flow["guard"] *= not is_closing
        settle(flow, out, boxes, signs & 0xFF)
        stream.put_word(flow, out, signs)
        flow["is_fresh"] = not is_closing
    flow["space"] |= space
    flow["guard"] |= DIGITS * (spelling == raising.APART) | LETTERS * (
        is_closing & (spelling >= raising.CENTS)
    )


@inline
def start_signs(flow: Record, out: Bytes, boxes: Array, spelling: int) -> None:
    flow["closers"] = flow["closers"] << 4 | spelling
    _add_signs(flow, out, boxes, spelling, False)


@inline
def end_marks(flow: Record, out: Bytes, boxes: Array, record: Record, element: int) -> None:
    if has_signs(record):
        _add_signs(flow, out, boxes, flow["closers"] & 15, True)
        flow["closers"] = flow["closers"] >> 4 & (1 << 60) - 1
    guard_edge(flow, record)
    if flow["wanted_marks"]:
        for mark in range(1, stream.IMAGE + 1):
            flow["wanted_marks"] &= ~((flow["mark_owners"][mark] == element) << mark)


@rare
def add_insert(flow: Record, out: Bytes, boxes: Array, record: Record, inserts: Bytes, at: int) -> None:
    """A formula is a byte that says its kind and then its text. An image is its address and then its text."""
    stop, kind = seek_insert_end(inserts, at), byte_at(inserts, at) * (record["flags"] & FORMULA != 0)
    is_code = flow["node"] < flow["code_end"]
    flow["guard"] |= LETTERS
    if kind & IS_DISPLAYED:
        owe_gap(flow, PARAGRAPH_GAP * (not is_code))
    if kind & IS_TEX:
        _want(flow, stream.TEX, record["end"] + ORIGIN, 1)
    elif not kind:
        if is_code:
            return
        _want(flow, stream.IMAGE, record["end"] + ORIGIN, at)
        settle(flow, out, boxes, 0)
        at, stop = stop, seek_insert_end(inserts, stop + 1)
    add_text(flow, out, boxes, inserts, at + 1, stop, True)
    flow["guard"] |= LETTERS
    if kind & IS_DISPLAYED:
        owe_gap(flow, PARAGRAPH_GAP * (not is_code))
