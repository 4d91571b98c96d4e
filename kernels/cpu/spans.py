"""Sets as spans of one pool of tokens, so that what many pages repeat is held once."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Bools, Int32s, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.runs import scatter

LENGTH_BITS = 24  # No page may have more tokens than this holds.
SHORTEST = 8  # Shorter repeats would save little, and would cut up the pool that later pages draw on.


class Spans(NamedTuple):
    """A row's tokens, in order, are its spans of the pool."""

    offsets: Int64s  # [rows + 1], into spans
    spans: Int64s  # start << LENGTH_BITS | length
    pool: UInt32s


def whole_rows(offsets: Int64s, values: UInt32s) -> Spans:
    """One span a row, of values that are laid end to end."""
    return Spans(np.arange(len(offsets)), offsets[:-1] << LENGTH_BITS | np.diff(offsets), values)


@inline
def start_of(span: int) -> int:
    return span >> LENGTH_BITS


@inline
def stop_of(span: int) -> int:
    return (span >> LENGTH_BITS) + (span & (1 << LENGTH_BITS) - 1)


@inline
def _slot(tokens: UInt32s, at: int, slots: int) -> int:
    key = scatter(scatter(scatter(tokens[at]) + tokens[at + SHORTEST // 2]) + tokens[at + SHORTEST - 1])
    return int(key & slots - 1)


@kernel
def index_pool(pool: UInt32s, places: UInt32s) -> None:
    """Notes in `places`, a power of two long, where each stretch of the pool was first seen."""
    for at in range(len(pool) - SHORTEST, -1, -1):
        places[_slot(pool, at, len(places))] = at


@kernel
def add_rows(rows: Int64s, tokens: UInt32s, places: UInt32s, used: int, out: Spans) -> int:
    """Writes the rows as spans, adding what is new to the pool after its first `used`. Gives its new size.

    `places` only proposes, and a comparison decides.
    """
    offsets, spans, pool = out
    count = 0
    for row in range(len(rows) - 1):
        at, end, is_adding = rows[row], rows[row + 1], False
        while at < end:
            start = length = 0
            if at + SHORTEST <= end:
                slot = _slot(tokens, at, len(places))
                start = int(places[slot])
                most = min(end - at, used - start)
                while length < most and pool[np.uint64(start + length)] == tokens[np.uint64(at + length)]:
                    length += 1
                if length < SHORTEST:
                    places[slot] = used
            if length >= SHORTEST:
                spans[count] = start << LENGTH_BITS | length
                count, at, is_adding = count + 1, at + length, False
                continue
            if not is_adding:
                spans[count] = used << LENGTH_BITS
                count, is_adding = count + 1, True
            spans[count - 1] += 1
            pool[used] = tokens[at]
            used, at = used + 1, at + 1
        offsets[row + 1] = count
    return used


@kernel
def lay_out(spans: Int64s, pool: UInt32s, out: UInt32s) -> None:
    """The spans' tokens, end to end."""
    for span in spans:
        tokens = pool[start_of(span) : stop_of(span)]
        for at in range(len(tokens)):
            out[at] = tokens[at]
        out = out[len(tokens) :]


@kernel
def digest_sets(sets: Spans, rows: Int32s, digests: UInt64s) -> None:
    for i in range(len(rows)):
        total = np.uint64(0)
        for span in sets.spans[sets.offsets[rows[i]] : sets.offsets[rows[i] + 1]]:
            tokens = sets.pool[start_of(span) : stop_of(span)]
            for at in range(len(tokens)):
                total += np.uint64(scatter(tokens[at] + 1))
        digests[i] = digests[i] * np.uint64(0x9E3779B97F4A7C15) + total


@kernel
def equal_sets(sets: Spans, left: Int32s, right: Int32s, marks: Int32s, equal: Bools) -> None:
    """Clear `equal[i]` where the two rows differ. `marks` has an entry a token, and starts at zero."""
    for i in range(len(left)):
        unmatched, same = 0, True
        for span in sets.spans[sets.offsets[left[i]] : sets.offsets[left[i] + 1]]:
            for token in sets.pool[start_of(span) : stop_of(span)]:
                marks[token] = left[i] + 1
                unmatched += 1
        for span in sets.spans[sets.offsets[right[i]] : sets.offsets[right[i] + 1]]:
            for token in sets.pool[start_of(span) : stop_of(span)]:
                same &= marks[token] == left[i] + 1
                unmatched -= 1
        equal[i] &= same and unmatched == 0
