"""Lifts the long strings out of lines of JSON, so that a JSON library has only the short rest to parse.

A library would turn each page into a Python string and back, holding the GIL throughout.
"""

import numpy as np

from pagekin.kernels.arrays import Bytes, Int64s
from pagekin.kernels.compiling import inline, kernel, loop
from pagekin.kernels.cpu.text_intrinsics import (
    BLOCK,
    clear_lowest,
    copy_block,
    count_bits,
    equal_bits,
    lowest_bit,
)

LONG = 256  # The fewest bytes, quotes included, of a string that is lifted.
DIGITS = 10
QUOTE, BACKSLASH, NEWLINE, COLON, SPACE, LETTER_U, ZERO = b'"\\\n: u0'
_MARK = np.frombuffer(b'"\\u0000', np.uint8)
_ESCAPED = np.zeros(256, np.uint8)
_ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -1 << 16, np.int64)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


@kernel
def count_newlines(data: Bytes) -> tuple[int, int]:
    """How many there are, and the index after the last."""
    count, whole = 0, len(data) - len(data) % BLOCK
    for at in range(0, whole, BLOCK):
        count += count_bits(equal_bits(data, at, NEWLINE))
    for at in range(whole, len(data)):
        count += data[at] == NEWLINE
    after = len(data) if count else 0
    while after > 0 and data[after - 1] != NEWLINE:
        after -= 1
    return count, after


@kernel
def lift_strings(data: Bytes, text: Bytes, rest: Bytes, spans: Int64s, lines: Int64s) -> tuple[int, int]:
    """Copies each line to `rest`, with the long strings unescaped into `text` instead.

    Lifted string k is `text[spans[k]:spans[k + 1]]`, and leaves in its place a string of a NUL and then k.
    Line i is `data[lines[i, 0]:lines[i + 1, 0]]`, and becomes `rest[lines[i, 1]:lines[i + 1, 1]]`. That is
    empty for a line which needs a full parser: one with a bad escape, a lone surrogate, an open string, a
    long key, or a string that starts with a NUL itself.

    `text` and `rest` are as long as `data`, `spans` has `len(data) // LONG + 1` entries, and `lines` a row
    more than there are lines. Returns the numbers of lines and of lifted strings.
    """
    at = kept = count = lifted = 0
    spans[0] = lines[0, 0] = lines[0, 1] = 0
    while at < len(data):
        at, kept, lifted = _lift_line(data, at, text, rest, kept, spans, lifted)
        count += 1
        lines[count, 0], lines[count, 1] = at, kept
    return count, lifted


@loop
def _lift_line(
    data: Bytes, at: int, text: Bytes, rest: Bytes, kept: int, spans: Int64s, lifted: int
) -> tuple[int, int, int]:
    first_kept, first_lifted, after_long = kept, lifted, False
    while at < len(data):
        byte, stop = data[at], at + 1
        if byte == QUOTE:
            start = spans[lifted]
            stop, filled = _unescape(data, at + 1, text, start)
            if stop < 0 or (filled > start and text[start] == 0):
                break
            if stop - at >= LONG:
                kept = _write_mark(rest, kept, lifted)
                lifted += 1
                spans[lifted], at, after_long = filled, stop, True
                continue
        if after_long and byte == COLON:
            break
        after_long = after_long and byte <= SPACE
        while at < stop:
            rest[np.uint64(kept)] = data[np.uint64(at)]
            kept, at = kept + 1, at + 1
        if byte == NEWLINE:
            return at, kept, lifted
    if at == len(data):
        return at, kept, lifted
    while at < len(data) - 1 and data[at] != NEWLINE:
        at += 1
    return at + 1, first_kept, first_lifted


@inline
def _write_mark(rest: Bytes, kept: int, number: int) -> int:
    for index in range(len(_MARK)):
        rest[kept + index] = _MARK[index]
    kept += len(_MARK) + DIGITS
    for index in range(DIGITS):
        rest[kept - 1 - index] = ZERO + number % 10
        number //= 10
    rest[kept] = QUOTE
    return kept + 1


@loop
def _unescape(data: Bytes, at: int, text: Bytes, filled: int) -> tuple[int, int]:
    """Returns the index after the closing quote, or -1, and the new end of `text`.

    `filled <= at` throughout, so a block that can be read at `at` can be written at `filled`.
    """
    while at < len(data):
        if at + 2 * BLOCK + 2 <= len(data):
            at, filled = _unescape_block(data, at, text, filled)
            if at < 0:
                at = -at
            else:
                continue
        byte = data[at]
        if byte == QUOTE:
            return at + 1, filled
        if byte == NEWLINE or (byte == BACKSLASH and at + 1 == len(data)):
            break
        if byte == BACKSLASH and data[at + 1] == LETTER_U:
            point, at = _code_point(data, at)
            if point < 0:
                break
            filled = _write_utf8(text, filled, point)
            continue
        if byte == BACKSLASH:
            at += 1
            byte = _ESCAPED[data[at]]
            if byte == 0:
                break
        text[filled] = byte
        at, filled = at + 1, filled + 1
    return -1, filled


@inline
def _unescape_block(data: Bytes, at: int, text: Bytes, filled: int) -> tuple[int, int]:
    """Goes through a block's text and two-byte escapes. A negative index is where something else stands."""
    base = at
    stops = equal_bits(data, at, BACKSLASH) | equal_bits(data, at, QUOTE) | equal_bits(data, at, NEWLINE)
    while stops != 0:
        stop = base + lowest_bit(stops)
        copy_block(data, at, text, filled)
        filled += stop - at
        plain = _ESCAPED[data[np.uint64(stop + 1)]]
        if data[np.uint64(stop)] != BACKSLASH or plain == 0:
            return -stop, filled
        text[np.uint64(filled)] = plain
        at, filled = stop + 2, filled + 1
        stops = clear_lowest(stops) & ~(2 << (stop - base))
    copy_block(data, at, text, filled)
    left = max(base + BLOCK - at, 0)
    return at + left, filled + left


@inline
def _hex4(data: Bytes, at: int) -> int:
    """The value of the \\uXXXX at `at`; negative if there is none."""
    if at + 6 > len(data) or data[at] != BACKSLASH or data[at + 1] != LETTER_U:
        return -1
    value = 0
    for index in range(2, 6):
        value = value << 4 | _HEX[data[np.uint64(at + index)]]
    return value


@inline
def _code_point(data: Bytes, at: int) -> tuple[int, int]:
    point = _hex4(data, at)
    if point < 0xD800 or point > 0xDFFF:
        return point, at + 6
    low = _hex4(data, at + 6)
    if point > 0xDBFF or low < 0xDC00 or low > 0xDFFF:
        return -1, at
    return 0x10000 + ((point - 0xD800) << 10) + low - 0xDC00, at + 12


@inline
def _write_utf8(text: Bytes, filled: int, point: int) -> int:
    size = 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    for index in range(size - 1, 0, -1):
        text[np.uint64(filled + index)] = 0x80 | point & 0x3F
        point >>= 6
    text[np.uint64(filled)] = point if size == 1 else (0xF00 >> size | point) & 0xFF
    return filled + size
