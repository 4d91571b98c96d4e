"""The longest common subsequence of one pair, with a cutoff."""

import numpy as np

from pagekin.kernels.arrays import Array, Bytes, UInt64s
from pagekin.kernels.compiling import inline, loop
from pagekin.kernels.cpu.lcs_intrinsics import STRIP_WORDS, run_strip

STRIP = 64 * STRIP_WORDS
FIRST_TRY_FROM = 6 * STRIP  # Below this a narrow band saves little, as a band is at least a strip wide.


@loop
def lcs_length(a: Array, b: Array, needed: int, exact: bool, masks: UInt64s, carries: Bytes) -> int:
    """The LCS if it is at least `needed`, else something less than `needed`.

    Unless `exact`, any value from `needed` up to the LCS may stand for it. `masks` is
    [symbols, STRIP_WORDS] and all zero, before and after; `carries` is as long as either sequence.
    """
    shorter = min(len(a), len(b))
    head = tail = 0
    while head < shorter and a[head] == b[head]:
        head += 1
    while head + tail < shorter and a[len(a) - 1 - tail] == b[len(b) - 1 - tail]:
        tail += 1
    ends = head + tail
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    if len(a) > len(b):
        a, b = b, a
    needed = max(needed - ends, 0)
    if needed > len(a) or len(a) == 0 or (needed == 0 and not exact):
        return ends
    # Pages of one template mostly align near the diagonal, and what a narrow band finds narrows the next.
    hoped = len(a) - len(a) // 32
    if len(a) >= FIRST_TRY_FROM and 4 * (len(a) + len(b) - 2 * hoped) < len(a) + len(b) - 2 * needed:
        found = _banded(a, b, hoped, needed, masks, carries)
        if found >= hoped or (found >= needed and not exact):
            return ends + found
        needed = max(needed, found)
    return ends + _banded(a, b, needed, needed, masks, carries)


@loop
def _banded(pattern: Array, text: Array, band_for: int, needed: int, masks: UInt64s, carries: Bytes) -> int:
    """The LCS over the matches that a common subsequence of length `band_for` could use.

    After a strip, `carries[:j]` sums to the LCS of the pattern so far and `text[:j]`. Rows outside the
    band have no matches, so they would pass their carries through unchanged and can be skipped.
    """
    m, n = len(pattern), len(text)
    for j in range(n):
        carries[j] = 0
    settled = settled_sum = 0
    for first in range(0, m, STRIP):
        strip = pattern[first : first + STRIP]
        done = first + len(strip)
        start = max(0, first - (m - band_for))
        set_masks(strip, masks)
        run_strip(masks, text, carries, start, min(n, done + n - band_for))
        clear_masks(strip, masks)
        settled_sum += _total(carries[settled:start])
        settled = start
        so_far = settled_sum + _total(carries[start : n - (m - done)])
        if so_far + m - done < needed or done == m:
            return so_far
    return 0


@inline
def set_masks(strip: Array, masks: UInt64s) -> None:
    for i in range(len(strip)):
        masks[strip[i], i >> 6] |= np.uint64(1) << np.uint64(i & 63)


@inline
def clear_masks(strip: Array, masks: UInt64s) -> None:
    for symbol in strip:
        for word in range(STRIP_WORDS):
            masks[symbol, word] = 0


@inline
def strip_lcs(masks: UInt64s, text: Array, carries: Bytes) -> int:
    """For a whole pattern whose masks are set."""
    for j in range(len(text)):
        carries[j] = 0
    run_strip(masks, text, carries, 0, len(text))
    return _total(carries[: len(text)])


@inline
def _total(carries: Bytes) -> int:
    total = np.int32(0)
    for j in range(len(carries)):
        total = np.int32(total + carries[j])
    return int(total)
