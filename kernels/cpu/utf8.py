"""Telling ASCII and UTF-8 from other bytes, without the GIL."""

import numpy as np

from pagekin.kernels.arrays import Bytes, Int64s
from pagekin.kernels.compiling import inline, loop, loop_kernel
from pagekin.kernels.cpu.text_intrinsics import BLOCK, at_least_bits, equal_bits, high_bits

ASCII, UTF8, MARKED_UTF8, OTHER = range(4)
ESCAPE = 27


@loop_kernel
def classify_text(data: Bytes, starts: Int64s, ends: Int64s, kinds: Bytes) -> None:
    """Fills `kinds`. ASCII with an escape or a NUL is OTHER, as it may be ISO-2022-JP or UTF-16."""
    for span in range(len(starts)):
        at = starts[span]
        kind = _classify(data, at, ends[span])
        is_marked = kind == UTF8 and data[at] == 0xEF and data[at + 1] == 0xBB and data[at + 2] == 0xBF
        kinds[span] = MARKED_UTF8 if is_marked else kind


@inline
def _misplaced(data: Bytes, at: int, high: int, owed: int) -> tuple[int, int]:
    """Bits for a block's bytes that break UTF-8, and for the continuations that the next block owes."""
    leads, long, longest = (
        at_least_bits(data, at, 0xC0),
        at_least_bits(data, at, 0xE0),
        at_least_bits(data, at, 0xF0),
    )
    wrong = (leads << 1 | long << 2 | longest << 3 | owed) ^ (high & ~leads)
    wrong |= leads & ~at_least_bits(data, at, 0xC2)
    if long:
        upper_half = at_least_bits(data, at + 1, 0xA0)
        wrong |= (equal_bits(data, at, 0xE0) & ~upper_half) | (equal_bits(data, at, 0xED) & upper_half)
    if longest:
        upper = at_least_bits(data, at + 1, 0x90)
        wrong |= (equal_bits(data, at, 0xF0) & ~upper) | (equal_bits(data, at, 0xF4) & upper)
        wrong |= at_least_bits(data, at, 0xF5)
    return wrong, (leads >> 63 & 1) | (long >> 62 & 3) | (longest >> 61 & 7)


@loop
def _classify(data: Bytes, at: int, end: int) -> int:
    kind, controls, owed = ASCII, 0, 0
    while at + BLOCK < end:
        high = high_bits(data, at)
        if high | owed:
            wrong, owed = _misplaced(data, at, high, owed)
            if wrong:
                return OTHER
            kind = UTF8
        elif kind == ASCII:
            controls |= equal_bits(data, at, ESCAPE) | equal_bits(data, at, 0)
        at += BLOCK
    while owed:  # Back to the start of the character that the last block cut.
        at -= 1
        owed = data[at] < 0xC0
    while at < end:
        if data[at] < 0x80:
            controls |= 1 if data[at] == ESCAPE or data[at] == 0 else 0
            at += 1
            continue
        kind = UTF8
        while at < end and data[np.uint64(at)] >= 0x80:
            lead = np.int64(data[np.uint64(at)])
            size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
            if lead < 0xC2 or lead > 0xF4 or at + size > end:
                return OTHER
            # The second byte's range rules out overlong forms, surrogates and points past U+10FFFF.
            least = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
            most = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
            second, last = data[np.uint64(at + 1)], data[np.uint64(at + size - 1)]
            if second < least or second > most or last >> 6 != 2 or data[np.uint64(at + size // 2)] >> 6 != 2:
                return OTHER
            at += size
    return OTHER if controls and kind == ASCII else kind
