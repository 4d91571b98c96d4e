"""Reading text a character at a time, and the classes of characters that measure it in any script."""

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import byte_at
from pagekin.engine.encoding.scanner.references import AMPERSAND, REPLACEMENT, read_reference
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import inline

# Each is the place of a bit.
VISIBLE, WORDY, CAPITAL, DIGIT, COMMA, FULL_STOP, IDEOGRAPH, SEPARATOR = range(8)
_LETTER = 1 << VISIBLE | 1 << WORDY
_CAPITAL, _SIGN = _LETTER | 1 << CAPITAL, 1 << VISIBLE
_RANGES = (
    (0x0000, 0x0020, 0),
    (0x0021, 0x00BF, _SIGN),
    (0x0030, 0x0039, _LETTER | 1 << DIGIT),
    (0x0041, 0x005A, _CAPITAL),
    (0x0061, 0x007A, _LETTER),
    (0x007F, 0x00A0, 0),
    (0x00C0, 0x00DE, _CAPITAL),
    (0x0391, 0x03AB, _CAPITAL),
    (0x0400, 0x042F, _CAPITAL),
    (0x2000, 0x200F, 0),
    (0x2010, 0x303F, _SIGN),
    (0x2028, 0x202F, 0),
    (0x205F, 0x206F, 0),
    (0x3000, 0x3000, 0),
    (0x3040, 0x30FF, _LETTER | 1 << IDEOGRAPH),
    (0x3400, 0x9FFF, _LETTER | 1 << IDEOGRAPH),
    (0xE000, 0xF8FF, 0),  # Fonts of icons use these.
    (0xFE00, 0xFE0F, 0),
    (0xFEFF, 0xFEFF, 0),
    (0xFF00, 0xFF0F, _SIGN),
    (0xFF1A, 0xFF20, _SIGN),
    (0xFFFD, 0xFFFF, _SIGN),
)
LAST_CLASSED = 0xFFFF  # Later code points, which are mostly emoji, count as this one.
CLASSES = np.full(LAST_CLASSED + 1, _LETTER, np.uint8)
for _first, _last, _bits in _RANGES:
    CLASSES[_first : _last + 1] = _bits
for _signs, _bit in ((",;،؛、，；", COMMA), (".!?…。！？؟۔।", FULL_STOP), ("|/:>»›·•：｜", SEPARATOR)):
    CLASSES[list(map(ord, _signs))] = _SIGN | 1 << _bit


@inline
def next_character(page: Bytes, at: int) -> tuple[int, int]:
    """The code point at an index of text, and the index after it."""
    if byte_at(page, at) != AMPERSAND:
        return read_utf8(page, at)
    at, code, _ = read_reference(page, at, False)
    return code, at


@inline
def read_utf8(page: Bytes, at: int) -> tuple[int, int]:
    """Likewise, in text that has no references."""
    code = byte_at(page, at)
    if code < 0x80:
        return code, at + 1
    if code < 0xC0:
        return REPLACEMENT, at + 1
    if code < 0xE0:
        return (code & 0x1F) << 6 | byte_at(page, at + 1) & 0x3F, at + 2
    rest = (byte_at(page, at + 1) & 0x3F) << 6 | byte_at(page, at + 2) & 0x3F
    if code < 0xF0:
        return (code & 0x0F) << 12 | rest, at + 3
    return (code & 0x07) << 18 | rest << 6 | byte_at(page, at + 3) & 0x3F, at + 4


@inline
def class_of(code: int) -> int:
    return int(CLASSES[min(code, LAST_CLASSED)])
