"""Content that React streams in after the frame, put where the browser will put it.

`<template id="B:0">` marks a place and is followed by a fallback; `<div hidden id="S:0">` later holds the
content. `P:` marks a place that has no fallback.
"""

from pagekin.engine.encoding.scanner.interning import Table, find
from pagekin.engine.encoding.scanner.intrinsics import byte_at, word_at, word_of
from pagekin.engine.encoding.scanner.keys import pair_key, text_key
from pagekin.engine.encoding.scanner.tokenizer import Span
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import inline, loop

COLON, BOUNDARY, PLACE, SEGMENT = b":BPS"
NO_PLACE = -1
_BOUNDARY_END = word_of(b"<!--/$--")


@inline
def streaming_mark(page: Bytes, own_id: Span) -> int:
    """The letter before the colon of an id such as `S:0`, or 0."""
    return (
        byte_at(page, own_id[0]) if own_id[1] - own_id[0] > 2 and byte_at(page, own_id[0] + 1) == COLON else 0
    )


@inline
def ends_fallback(page: Bytes, less: int) -> bool:
    return word_at(page, less, len(page)) == _BOUNDARY_END


@loop
def swap_place(known: Table, page: Bytes, number: int, own_id: Span, place: int) -> int:
    """Notes `place` under the id's number, and gives what was noted there before in this page."""
    entry = known.entries[find(known, pair_key(COLON, text_key(page, own_id[0] + 2, own_id[1])))[0]]
    before = entry["note"] if entry["last_page"] == number else NO_PLACE
    entry["note"] = place
    entry["last_page"] = number
    return int(before)
