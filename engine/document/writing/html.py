"""The stream as HTML, which has only tags of structure and nothing that could run."""

import numpy as np

from pagekin.engine.document.nodes import Record
from pagekin.engine.document.tags import NAMES, TAG
from pagekin.engine.document.writing.stream import (
    BREAK,
    CLOSE_BOX,
    CLOSE_LEAF,
    CLOSE_MARK,
    EVENT,
    EVENT_SIZE,
    IMAGE,
    LINK,
    NEWLINE,
    OL,
    OPEN_BOX,
    OPEN_LEAF,
    OPEN_MARK,
    PRE,
    TD,
    TEX,
    TH,
    P,
    pen_type,
    put,
    put_bytes,
    put_number,
    put_word,
    read_event,
    seek_insert_end,
)
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, bounded_seeker, byte_at, word_of
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, loop_kernel

PEN = pen_type("")
_MARK_NAMES = "a strong em del ins sup sub code span img"
_MARK_TAGS = np.array([0, *(TAG[name] for name in _MARK_NAMES.split())])
_NAMES = np.array([[word_of(name[:8].encode()), word_of(name[8:16].encode())] for name in NAMES])
_HOLDS_TEXT = np.isin(NAMES, ["li", "dd", "dt", "figcaption"])  # Its first paragraph needs no tag.
_ENTITIES = np.zeros(256, np.int64)
_ENTITIES[[*b'&<>"']] = [*map(word_of, (b"&amp;", b"&lt;", b"&gt;", b"&quot;"))]
_seek_special = bounded_seeker(bytes([EVENT]) + b'&<>"')
_LESS, _GREATER, _QUOTE = b'<>"'
_END, _HREF, _SRC, _ALT, _START, _TYPE = map(
    word_of, (b"</", b' href="', b' src="', b' alt="', b' start="', b' type="')
)
_COL, _ROW, _SPAN, _CLASS, _LANGUAGE = map(word_of, (b" col", b" row", b'span="', b' class="', b"language"))
_CODE_TAG, _BR_TAG, _HR_TAG, _DASH = TAG["code"], word_of(b"<br>"), word_of(b"<hr>\n"), ord("-")
_END_OF_IMAGE = word_of(b'">')


@loop
def _put_escaped(pen: Record, out: Bytes, text: Bytes, at: int, stop: int, is_value: bool) -> int:
    """Stops at an event too, and gives where."""
    while True:
        special = _seek_special(text, at, stop)
        put_bytes(pen, out, text, at, special)
        byte = byte_at(text, special)
        if special == stop or byte == EVENT:
            return special
        put_word(pen, out, byte if byte == _QUOTE and not is_value else _ENTITIES[byte])
        at = special + 1


@loop
def _put_name(pen: Record, out: Bytes, opening: int, tag: int) -> None:
    put_word(pen, out, opening)
    put_word(pen, out, _NAMES[tag, 0])
    put_word(pen, out, _NAMES[tag, 1])


@loop
def _put_insert(pen: Record, out: Bytes, name: int, inserts: Bytes, at: int) -> None:
    put_word(pen, out, name)
    _put_escaped(pen, out, inserts, at, seek_insert_end(inserts, at), True)
    put(pen, out, _QUOTE)


@loop
def _put_count(pen: Record, out: Bytes, name: int, rest: int, count: int) -> None:
    if count != 1:
        put_word(pen, out, name)
        put_word(pen, out, rest)
        put_number(pen, out, count)
        put(pen, out, _QUOTE)


@inline
def _open(pen: Record, out: Bytes, inserts: Bytes, tag: int, detail: int, value: int) -> None:
    _put_name(pen, out, _LESS, tag)
    if tag == PRE:
        put(pen, out, _GREATER)
        _put_name(pen, out, _LESS, _CODE_TAG)
        if value:
            put_word(pen, out, _CLASS)
            put_word(pen, out, _LANGUAGE)
            _put_insert(pen, out, _DASH, inserts, value)
    elif (tag == TD) | (tag == TH):
        _put_count(pen, out, _COL, _SPAN, value & 0xFF)
        _put_count(pen, out, _ROW, _SPAN, value >> 8)
    elif tag == OL:
        _put_count(pen, out, _START, 0, value)
        if detail:
            put_word(pen, out, _TYPE)
            put_word(pen, out, detail | _QUOTE << 8)
    put(pen, out, _GREATER)


@loop_kernel
def write_html(stream: Bytes, inserts: Bytes, pens: Array, out: Bytes) -> int:
    """Gives the length, which is more than that of `out` if it did not fit."""
    pen, at, depth = pens[0], ORIGIN, ORIGIN
    is_in_image = is_bare = may_be_bare = False
    while True:
        at = _put_escaped(pen, out, stream, at, len(stream), is_in_image)
        if at >= len(stream):
            return int(pen["length"])
        kind, tag, detail, value = read_event(stream, at)
        at += EVENT_SIZE
        if kind == OPEN_MARK:
            is_in_image = tag == IMAGE
            if tag != TEX:
                _put_name(pen, out, _LESS, _MARK_TAGS[tag])
                if is_in_image | (tag == LINK):
                    _put_insert(pen, out, _SRC if is_in_image else _HREF, inserts, value)
                put_word(pen, out, _ALT if is_in_image else _GREATER)
        elif kind == CLOSE_MARK:
            if tag != TEX and not is_in_image:
                _put_name(pen, out, _END, _MARK_TAGS[tag])
            put_word(pen, out, _END_OF_IMAGE if is_in_image else _GREATER * (tag != TEX))
            is_in_image = False
        elif (kind == OPEN_BOX) | (kind == OPEN_LEAF):
            is_bare, may_be_bare = may_be_bare & (tag == P), _HOLDS_TEXT[tag]
            depth += 1
            if not is_bare:
                _open(pen, out, inserts, tag, detail, value)
        elif (kind == CLOSE_BOX) | (kind == CLOSE_LEAF):
            if tag == PRE:
                _put_name(pen, out, _END, _CODE_TAG)
                put(pen, out, _GREATER)
            if not is_bare:
                _put_name(pen, out, _END, tag)
                put(pen, out, _GREATER)
            depth, is_bare = depth - 1, False
            put_word(pen, out, NEWLINE * ((depth == 0) & (at < len(stream))))
        else:
            put_word(pen, out, _BR_TAG if kind == BREAK else _HR_TAG)
