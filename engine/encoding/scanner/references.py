"""Character references, such as `&amp;` and `&#x41;`."""

from html.entities import html5

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, bounded_seeker, byte_at, one_of
from pagekin.engine.encoding.scanner.tokenizer import CASE_BIT, EQUALS, SMALL_A, is_letter
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import inline, loop, rare

AMPERSAND, HASH, SEMICOLON, ZERO, SMALL_X = b"&#;0x"
REPLACEMENT, LAST_CODE_POINT = 0xFFFD, 0x10FFFF
seek_ampersand = bounded_seeker(b"&")
is_digit = one_of(b"0123456789")

_SORTED = sorted(html5)
_NAMES = np.array(_SORTED, "S33").view(np.uint8).reshape(len(_SORTED), -1)  # Each ends in a zero.
_CODE_POINTS = np.array([html5[name] for name in _SORTED], "U2").view(np.int32).reshape(-1, 2)
# Numbers from 128 to 159 mean what they do in windows-1252.
_WINDOWS = np.array([ord(bytes([code]).decode("cp1252", "ignore") or chr(code)) for code in range(128, 160)])


def decoded_size(size: int) -> int:
    """The most bytes that `size` bytes decode to: the five of `&nGt;` make six."""
    return size + size // 5 + 1


@inline
def _first_from(names: Bytes, low: int, high: int, column: int, byte: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if names[middle, column] < byte:
            low = middle + 1
        else:
            high = middle
    return low


@rare
def read_reference(page: Bytes, at: int, in_attribute: bool) -> tuple[int, int, int]:
    """For the `&` at `at`: the index past the reference, its code point, and a second one or 0.

    An `&` that opens no reference stands for itself.
    """
    if byte_at(page, at + 1) == HASH:
        base = 16 if byte_at(page, at + 2) | CASE_BIT == SMALL_X else 10
        stop = first = at + (3 if base == 16 else 2)
        code = 0
        while True:
            byte = byte_at(page, stop)
            if is_digit(byte):
                digit = byte - ZERO
            elif base == 16 and 0 <= (byte | CASE_BIT) - SMALL_A < 6:
                digit = (byte | CASE_BIT) - SMALL_A + 10
            else:
                break
            code = min(code * base + digit, LAST_CODE_POINT + 1)
            stop += 1
        if stop == first:
            return at + 1, AMPERSAND, 0
        if code == 0 or code > LAST_CODE_POINT or 0xD800 <= code <= 0xDFFF:
            code = REPLACEMENT
        elif 128 <= code < 160:
            code = int(_WINDOWS[code - 128])
        return stop + 1 if byte == SEMICOLON else stop, code, 0

    # The names in `low:high` are those that begin with the text so far.
    names = _NAMES
    high = len(names)
    low = longest = length = stop = ORIGIN
    while low < high and byte_at(page, at + 1 + length) > 0:
        byte = byte_at(page, at + 1 + length)
        low = _first_from(names, low, high, length, byte)
        high = _first_from(names, low, high, length, byte + 1)
        length += 1
        if low < high and not names[low, length]:
            longest, stop = low, at + 1 + length
    following = byte_at(page, stop)
    runs_on = following == EQUALS or is_letter(following) or is_digit(following) != 0
    if not stop or (in_attribute and runs_on and byte_at(page, stop - 1) != SEMICOLON):
        return at + 1, AMPERSAND, 0
    codes = _CODE_POINTS
    return stop, int(codes[longest, 0]), int(codes[longest, 1])


@loop
def decode(page: Bytes, at: int, stop: int, in_attribute: bool, out: Bytes) -> int:
    """Writes `page[at:stop]`, a whole value or text, to `out` with references decoded; gives the length."""
    length = 0
    while at < stop:
        if byte_at(page, at) != AMPERSAND:
            out[length] = byte_at(page, at)
            length += 1
            at += 1
            continue
        at, code, second = read_reference(page, at, in_attribute)
        while code:
            extra = 0 if code < 0x80 else 1 if code < 0x800 else 2 if code < 0x10000 else 3
            out[length] = (0xFF80 >> extra & 0xFF if extra else 0) | code >> 6 * extra
            length += 1
            while extra:
                extra -= 1
                out[length] = 0x80 | (code >> 6 * extra & 0x3F)
                length += 1
            code, second = second, 0
    return length
