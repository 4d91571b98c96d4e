"""Keeps a page's text from turning into Markdown. Each rule looks at the stream, where text has no seams."""

import unicodedata

import numpy as np

from pagekin.engine.document.characters import read_utf8
from pagekin.engine.document.nodes import Record
from pagekin.engine.document.writing.stream import (
    BREAK,
    CLOSE_MARK,
    EVENT,
    EVENT_SIZE,
    OPEN_MARK,
    SPACE,
    byte_before,
    put,
    put_bytes,
    put_word,
    read_event,
    seek_insert_end,
)
from pagekin.engine.encoding.scanner.intrinsics import (
    ORIGIN,
    bounded_seeker,
    byte_at,
    one_of,
    word_at,
    word_of,
)
from pagekin.engine.encoding.scanner.references import AMPERSAND, is_digit
from pagekin.engine.encoding.scanner.tokenizer import is_letter
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import inline, loop

# What a character means for a delimiter beside it. Renderers differ on whether a symbol is punctuation.
WORDY, PUNCTUATION, BLANK, SYMBOL = range(4)
_LAST_SORTED = 0xFFFF
_SORTS = np.full(_LAST_SORTED + 1, WORDY, np.uint8)
for _code in (*range(0x3400), *range(0x4DC0, 0x4E00), *range(0xA000, 0xAC00), *range(0xFB00, 0x10000)):
    _SORTS[_code] = {"P": PUNCTUATION, "S": SYMBOL, "Z": BLANK}.get(
        unicodedata.category(chr(_code))[0], WORDY
    )
_SORTS[[*b"$+<=>^`|~"]], _SORTS[_LAST_SORTED] = PUNCTUATION, SYMBOL

BACKSLASH, BACKTICK, DOLLAR, BAR, LESS, HASH, UNDERSCORE = b"\\`$|<#_"
_BANG, _SEMICOLON, _EQUALS, _OPENING, _CLOSING, _ROUND, _PERCENT = b"!;=[](%"
_GREATER, _COLON, _AT_SIGN = b">:@"
LONGEST_REFERENCE, LONGEST_TEX = 34, 8000
seek_special = bounded_seeker(bytes([EVENT]) + b"\\`*_[]<&~!#|$")
_seek_in_address = bounded_seeker(b" ()<>\\`|&")
_seek_after_name = bounded_seeker(b"@<> \\")
_seek_brace = bounded_seeker(bytes([EVENT]) + b"}")
_is_in_scheme, _ends_name = (
    one_of(b"+-."),
    one_of(bytes([EVENT]) + b" />:\xc2\xe1\xe2\xe3"),
)  # Or wide spaces.
_seek_in_tex = bounded_seeker(bytes([EVENT]) + b"\\$")
_may_start_block, _ends_number, _starts_tag = one_of(b"-+=:|#"), one_of(b".)"), one_of(b"/!?")
_BEGIN, _END, _AMP = word_of(b"\\begin{"), word_of(b"\\end{"), word_of(b"&amp;")
_HEX = np.frombuffer(b"0123456789ABCDEF", np.uint8).copy()


@loop
def sort_at(text: Bytes, at: int) -> tuple[int, int]:
    """A character's sort, and the index after it."""
    code, at = read_utf8(text, at)
    return int(_SORTS[min(max(code, 0), _LAST_SORTED)]), at


@inline
def start_before(text: Bytes, at: int) -> int:
    """Where the character before an index starts."""
    start = at - 1
    while start > at - 4 and byte_at(text, start) & 0xC0 == 0x80:
        start -= 1
    return start


@inline
def _is_alphanumeric(byte: int) -> bool:
    return is_letter(byte) | (is_digit(byte) != 0)


@loop
def _may_be_reference(text: Bytes, at: int) -> bool:
    """An event may write nothing, so what follows one is unknown."""
    stop = at + 1
    while stop < at + LONGEST_REFERENCE and _is_alphanumeric(byte_at(text, stop)) | (
        byte_at(text, stop) == HASH
    ):
        stop += 1
    return (byte_at(text, stop) == _SEMICOLON) | (byte_at(text, stop) == EVENT)


@inline
def _may_be_tag(stream: Bytes, at: int) -> bool:
    """Or an e-mail address in angle brackets, which may start with nearly anything."""
    name_end = at + 1
    while _is_alphanumeric(byte_at(stream, name_end)) or _is_in_scheme(byte_at(stream, name_end)):
        name_end += 1
    if (is_letter(byte_at(stream, at + 1)) and _ends_name(byte_at(stream, name_end))) or _starts_tag(
        byte_at(stream, at + 1)
    ):
        return True
    return byte_at(stream, _seek_after_name(stream, at + 1, len(stream))) == _AT_SIGN


@inline
def needs_escape(pen: Record, out: Bytes, stream: Bytes, at: int) -> bool:
    """For a character that `seek_special` finds."""
    byte, following = byte_at(stream, at), byte_at(stream, at + 1)
    if byte == UNDERSCORE:
        is_inside = _is_alphanumeric(byte_before(pen, out, 0)) & _is_alphanumeric(following)
        return not is_inside or at == pen["text_start"]
    if byte == LESS:
        return (following != SPACE) & ((following != _EQUALS) | (byte_at(stream, at + 2) != SPACE))
    if byte == AMPERSAND:
        return _may_be_reference(stream, at)
    if ((byte == _OPENING) | (byte == _CLOSING)) and not pen["link"] | pen["is_image"]:
        # Only `](` makes a link, and `]:` a definition. Escaped, `[1]` would look like displayed TeX.
        at += 1
        while byte_at(stream, at) == EVENT and OPEN_MARK <= read_event(stream, at)[0] <= CLOSE_MARK:
            at += EVENT_SIZE
        return (byte == _CLOSING) & ((byte_at(stream, at) == _ROUND) | (byte_at(stream, at) == _COLON))
    if byte == _BANG:
        return following == EVENT
    if byte == HASH:
        return (
            bool(pen["is_heading"]) & (byte_before(pen, out, 0) == SPACE) & (not _is_alphanumeric(following))
        )
    return bool(pen["is_cell"]) if byte == BAR else byte != DOLLAR


@inline
def starts_block(pen: Record, stream: Bytes, at: int) -> bool:
    """For the first character of a line, or the first after the digits that start it."""
    byte, following = byte_at(stream, at), byte_at(stream, at + 1)
    if pen["length"] > pen["line_start"]:
        return bool(_ends_number(byte)) & (following <= SPACE)
    return (
        (byte == _GREATER)
        | (byte == _OPENING)
        | (bool(_may_start_block(byte)) & (not _is_alphanumeric(following)) & (following < 0x80))
    )


@loop
def tex_end(pen: Record, stream: Bytes, at: int) -> int:
    """Where the TeX ends that starts at a dollar sign or a backslash; or 0, if none does.

    A failed search is not made again, which keeps the time linear.
    """
    first, second = byte_at(stream, at), byte_at(stream, at + 1)
    is_environment = word_at(stream, at, at + 7) == _BEGIN
    is_single = (first == DOLLAR) & (second != DOLLAR)
    if first == BACKSLASH and (
        at < pen["searched"] or not is_environment | (second == _ROUND) | (second == _OPENING)
    ):
        return ORIGIN
    closer = DOLLAR if first == DOLLAR else _CLOSING if second == _OPENING else _ROUND + 1
    place, stop, depth, has_command = at + 2 - is_single, min(len(stream), at + LONGEST_TEX), 1, False
    while place < stop:
        place = _seek_in_tex(stream, place, stop)
        byte, following = byte_at(stream, place), byte_at(stream, place + 1)
        if byte == EVENT:
            if read_event(stream, place)[0] != BREAK or is_single:
                break
            place += EVENT_SIZE
        elif byte == BACKSLASH:
            has_command |= is_letter(following)
            if is_environment:
                depth += (word_at(stream, place, place + 7) == _BEGIN) - (
                    word_at(stream, place, place + 5) == _END
                )
                if not depth:
                    brace = _seek_brace(stream, place, stop)
                    return brace + 1 if byte_at(stream, brace) != EVENT and brace < stop else place + 2
            elif (first == BACKSLASH) & (following == closer):
                return place + 2
            place += 1 + (following != EVENT)
        elif first == DOLLAR and place < stop:
            if not is_single:
                return (place + 2) * ((following == DOLLAR) & (place > at + 2))
            is_tight = (second != SPACE) & (byte_at(stream, place - 1) != SPACE)
            return (place + 1) * ((is_tight | has_command) & (not is_digit(following)))
        else:
            place += 1
    if first == BACKSLASH:
        pen["searched"] = place
    return ORIGIN


@loop
def put_tex(pen: Record, out: Bytes, stream: Bytes, at: int, stop: int) -> None:
    """As it is written, but for a space, which TeX ignores, wherever a tag or a link could start."""
    is_escaped = False
    while at < stop:
        byte, following = byte_at(stream, at), byte_at(stream, at + 1)
        if byte == EVENT:
            put(pen, out, SPACE)
            at, is_escaped = at + EVENT_SIZE, False
            continue
        is_bracket = ((byte == _OPENING) | (byte == _CLOSING)) & (pen["link"] > 0)
        if ((byte == BACKTICK) | is_bracket) & (not is_escaped) | ((byte == BAR) & (pen["is_cell"] > 0)):
            put(pen, out, BACKSLASH)
        put(pen, out, byte)
        is_tag = byte == LESS and _may_be_tag(stream, at)
        is_link = (byte == _CLOSING) & ((following == _ROUND) | (following == _COLON))
        if (is_tag | is_link | (byte == AMPERSAND and _may_be_reference(stream, at))) & (not is_escaped):
            put(pen, out, SPACE)
        at, is_escaped = at + 1, (byte == BACKSLASH) & (not is_escaped)


@loop
def put_address(pen: Record, out: Bytes, inserts: Bytes, at: int) -> None:
    stop = seek_insert_end(inserts, at)
    while at < stop:
        special = _seek_in_address(inserts, at, stop)
        put_bytes(pen, out, inserts, at, special)
        byte, at = byte_at(inserts, special), special + 1
        if byte == AMPERSAND:
            put_word(pen, out, _AMP if _may_be_reference(inserts, special) else AMPERSAND)
        elif special < stop:
            put_word(pen, out, _PERCENT | (_HEX[byte >> 4] + ORIGIN) << 8 | (_HEX[byte & 15] + ORIGIN) << 16)
