"""Measuring and searching a stretch of UTF-8."""

from typing import cast

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import WORD, byte_at, lower_word, word_at, word_of
from pagekin.engine.encoding.scanner.references import is_digit
from pagekin.engine.encoding.scanner.tokenizer import SPACE
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import inline, loop

_BRACKET = ord("]")
_WIDE = 0xE3  # The first byte of U+3000. From there on, a character is mostly a syllable or a word.


def word(letters: bytes) -> int:
    """Up to eight bytes as a NumPy integer: Numba would compile a step anew for each plain one."""
    return cast(int, np.int64(word_of(letters)))


_DOTS, _ELLIPSIS = word(b"..."), word("\u2026".encode())


@inline
def stripped(text: Bytes) -> slice:
    """The part between any white space at the ends. Steps that cannot allocate cannot return an array."""
    start, stop = 0, len(text)
    while start < stop and text[start] <= SPACE:
        start += 1
    while start < stop and text[stop - 1] <= SPACE:
        stop -= 1
    return slice(start, stop)


@loop
def length_of(text: Bytes) -> int:
    """Two for each Chinese, Japanese or Korean character, none for white space, and one for any other."""
    length = 0
    for at in range(len(text)):
        byte = text[at]
        if byte < 0xC0:
            length += SPACE < byte < 0x80
        elif byte >= _WIDE:  # U+3000 itself is a space.
            length += 0 if byte == _WIDE and byte_at(text, at + 1) == byte_at(text, at + 2) == 0x80 else 2
        elif byte == 0xE2:  # U+2000 to U+200F are spaces and invisible marks.
            length += not (byte_at(text, at + 1) == 0x80 and byte_at(text, at + 2) < 0x90)
        else:
            length += not (byte == 0xC2 and byte_at(text, at + 1) == 0xA0)  # The no-break space.
    return length


@inline
def has_at(text: Bytes, at: int, wanted: int) -> bool:
    """Whether the `word` of some small letters stands at `at`, in any case."""
    size = 1
    while size < WORD and wanted >> 8 * size:
        size += 1
    return lower_word(word_at(text, at, at + size)) == wanted


@loop
def contains(text: Bytes, wanted: int) -> bool:
    at = 0
    while at < len(text) and not has_at(text, at, wanted):
        at += 1
    return at < len(text)


@inline
def trails_off(text: Bytes) -> bool:
    stop = len(text) - (byte_at(text, len(text) - 1) == _BRACKET)
    last = byte_at(text, stop - 3) | byte_at(text, stop - 2) << 8 | byte_at(text, stop - 1) << 16
    return (last == _DOTS) | (last == _ELLIPSIS)


@inline
def is_page_number(text: Bytes) -> bool:
    at = 0
    while is_digit(byte_at(text, at)):
        at += 1
    return at == len(text) <= 3
