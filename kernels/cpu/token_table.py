"""Giving each 64-bit hash a dense id, in order of first sight."""

import numpy as np

from pagekin.kernels.arrays import Bytes, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import kernel
from pagekin.kernels.intrinsics import bit_length, prefetch

AHEAD = 16  # A large table misses the cache twice a lookup, so both loads are started early.


@kernel
def intern(new: UInt64s, slots: UInt32s, known: UInt64s, count: int, scramble: int, ids: UInt32s) -> int:
    """Fill `ids`, append unseen hashes to `known[:count]`, and return the new count.

    `slots` holds id + 1 or 0; its size is a power of two, with room to spare. `scramble` is odd and secret,
    so that no input can aim at one slot.
    """
    last = len(slots) - 1
    shift = np.uint64(64 - bit_length(last))
    for i in range(len(new)):
        if i + 2 * AHEAD < len(new):
            prefetch(slots, np.int64(new[i + 2 * AHEAD] * np.uint64(scramble) >> shift))
            prefetch(known, np.int64(slots[new[i + AHEAD] * np.uint64(scramble) >> shift]) - 1)
        slot = np.int64(new[i] * np.uint64(scramble) >> shift)
        while slots[slot] and known[np.int64(slots[slot]) - 1] != new[i]:
            slot = (slot + 1) & last
        if not slots[slot]:
            known[count] = new[i]
            count += 1
            slots[slot] = count
        ids[i] = slots[slot] - 1
    return count


@kernel
def copy_names(
    ids: UInt32s, offsets: Int64s, text: Bytes, first: int, to_offsets: Int64s, to_text: Bytes
) -> None:
    """Append the names of the ids from `first` up, which `intern` has just handed out.

    `to_offsets` starts with the place of the first.
    """
    count = 0
    for i in range(len(ids)):
        if ids[i] == first + count:
            name, room = text[offsets[i] : offsets[i + 1]], to_text[to_offsets[count] :]
            for at in range(len(name)):
                room[at] = name[at]
            to_offsets[count + 1] = to_offsets[count] + len(name)
            count += 1
