"""Kernels that find the runs which several texts have, without a table of all runs.

Such a table would miss the cache on every lookup. So each *block* of texts sorts its runs into *parts*, by
the first bits of their hashes, and each part is then gone through alone, across all blocks. An *entry* is the
rest of a run's hash, then its text's place in the block. Numbering a part puts a mark in the hash's place.
"""

from typing import Any

import numpy as np
from numba import carray, types

from pagekin.kernels.arrays import Bools, Int32s, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import kernel, loop_kernel
from pagekin.kernels.intrinsics import bit_length, intrinsic

BITS = 11
PARTS = BLOCK_TEXTS = 1 << BITS
LONE, REPEAT, FIRST_SHARED = range(3)  # Marks: no other text has the run; this text had it already; a number.


@intrinsic
def _pointer(typing: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.int64)(types.int64), build


@loop_kernel
def sort_into_parts(runs: UInt64s, counts: Int64s, entries: Int64s, bounds: Int64s) -> None:
    """Part `p` becomes `entries[bounds[p]:bounds[p + 1]]`, in the texts' order. `bounds` starts as zeros."""
    shift, ends = np.uint64(64 - BITS), bounds[1:]
    for run in runs:
        ends[run >> shift] += 1
    start = 0
    for part in range(PARTS):
        start, ends[part] = start + ends[part], start
    for text in range(len(counts)):
        for run in runs[: counts[text]]:
            entries[np.uint64(ends[run >> shift])] = np.int64(run << np.uint64(BITS)) | text
            ends[run >> shift] += 1
        runs = runs[counts[text] :]


@kernel
def number_part(addresses: Int64s, lengths: Int64s, scramble: int) -> int:
    """Marks one part, whose entries in each block lie at an address. Returns the number of shared runs.

    `scramble` is odd and secret, so that no input can aim at one slot.
    """
    total = 1
    for length in lengths:
        total += length
    bits = bit_length(3 * total)
    slots, last = np.zeros(1 << bits, np.uint32), np.uint64((1 << bits) - 1)
    # For each distinct run: its hash, the last text that had it, and its mark, or else minus its one address.
    hashes, holders, marks = np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total, np.int64)
    distinct = shared = 0
    for block in range(len(addresses)):
        entries = carray(_pointer(addresses[block]), lengths[block])
        for at in range(len(entries)):
            run, text = entries[at] >> BITS, entries[at] & BLOCK_TEXTS - 1
            slot = np.uint64(run * scramble) >> np.uint64(64 - bits)
            holder, mark = block << BITS | text, LONE
            while slots[slot] and hashes[slots[slot]] != run:
                slot = slot + np.uint64(1) & last
            known = np.uint64(slots[slot])
            if not known:
                distinct += 1
                slots[slot], known = distinct, np.uint64(distinct)
                hashes[known], marks[known] = run, -(addresses[block] + 8 * at)
            elif holders[known] == holder:
                mark = REPEAT
            else:
                if marks[known] < 0:
                    first = carray(_pointer(-marks[known]), 1)
                    first[0] |= FIRST_SHARED + shared << BITS
                    marks[known], shared = FIRST_SHARED + shared, shared + 1
                mark = marks[known]
            holders[known], entries[at] = holder, mark << BITS | text
    return shared


@loop_kernel
def count_marks(entries: Int64s, counts: Int32s) -> None:
    """`counts` is [texts, 3]: each one's lone, repeated and shared runs."""
    for entry in entries:
        counts[np.uint64(entry & BLOCK_TEXTS - 1), np.uint64(min(entry >> BITS, FIRST_SHARED))] += 1


@loop_kernel
def list_shared(
    entries: Int64s, bounds: Int64s, firsts: Int64s, wanted: Bools, ends: Int64s, tokens: UInt32s
) -> None:
    """Lists each wanted text's shared runs from its place in `ends`. A part's numbers start at `firsts`."""
    for part in range(PARTS):
        for entry in entries[bounds[part] : bounds[part + 1]]:
            text = np.uint64(entry & BLOCK_TEXTS - 1)
            if wanted[text] & (entry >> BITS >= FIRST_SHARED):
                tokens[ends[text]] = firsts[part] + (entry >> BITS) - FIRST_SHARED
                ends[text] += 1
