"""Passes over runs of numbers, one run a page: folding, renumbering, hashing and comparing them."""

import numpy as np

from pagekin.kernels.arrays import Array, Bools, Bytes, Int32s, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.pages import SET_WORDS

BIT_SHIFT = 64 - (64 * SET_WORDS - 1).bit_length()
MOST_COUNTED = 65535


@inline
def scatter(value: int) -> np.uint32:
    """A quick 32-bit hash that vectorises."""
    mixed = np.uint32(np.uint32(value) * np.uint32(0x9E3779B1))
    mixed = np.uint32(np.uint32(mixed ^ mixed >> np.uint32(15)) * np.uint32(0x85EBCA6B))
    return np.uint32(mixed ^ mixed >> np.uint32(13))


@kernel
def fold_sets(offsets: Int64s, items: UInt32s, hashes: UInt64s, bitsets: UInt64s) -> None:
    """Each item flips the bit that its hash picks. Unlike setting it, that never fills a bitset up."""
    for page in range(len(bitsets)):
        for item in items[offsets[page] : offsets[page + 1]]:
            bit = hashes[item] >> np.uint64(BIT_SHIFT)
            bitsets[page, bit >> np.uint64(6)] ^= np.uint64(1) << (bit & np.uint64(63))


@kernel
def fold_sequences(offsets: Int64s, tags: UInt32s, buckets: Bytes, counts: Array) -> None:
    for page in range(len(counts)):
        row = counts[page]
        for tag in tags[offsets[page] : offsets[page + 1]]:
            row[buckets[tag]] = min(row[buckets[tag]] + 1, MOST_COUNTED)


@kernel
def copy_renumbered(offsets: Int64s, values: Array, rows: Int32s, new_ids: Array, out: Array) -> None:
    for row in rows:
        run = values[offsets[row] : offsets[row + 1]]
        for i in range(len(run)):
            out[i] = new_ids[run[i]]
        out = out[len(run) :]


@kernel
def digest_bytes(offsets: Int64s, data: Bytes, rows: Int32s, digests: UInt64s) -> None:
    for i in range(len(rows)):
        run, total = data[offsets[rows[i]] : offsets[rows[i] + 1]], np.uint64(0)
        for at in range(len(run)):
            total += np.uint64(scatter((at + 1) << 8 | run[at]))
        digests[i] = digests[i] * np.uint64(0x9E3779B97F4A7C15) + total


@kernel
def equal_bytes(offsets: Int64s, data: Bytes, left: Int32s, right: Int32s, equal: Bools) -> None:
    for i in range(len(left)):
        a, b = data[offsets[left[i]] : offsets[left[i] + 1]], data[offsets[right[i]] : offsets[right[i] + 1]]
        same = len(a) == len(b)
        for at in range(min(len(a), len(b))):
            same &= a[at] == b[at]
        equal[i] &= same
