"""Items that always occur together, counted once with a weight, and sets of them as rows of bits.

A block of markup brings all of its tokens at once, so a page has several times fewer bundles than items.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Int32s, Int64s, UInt32s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.postings import Sets
from pagekin.kernels.intrinsics import popcount

CHUNK = 1024  # Columns whose overlaps stay in the first-level cache.


class Bundles(NamedTuple):
    """Two sets' overlap is the summed weight of the bundles that both have."""

    offsets: Int64s  # [sets + 1], into members
    members: UInt32s  # Ascending within a set, which is rarest first.
    weights: Int32s  # [bundles]: the items in each


class Packing(NamedTuple):
    """The bits that stand for each bundle, if any. Their words' weights sum to the bundle's."""

    offsets: Int64s  # [bundles + 1], into bits
    bits: Int32s
    word_weights: Int32s  # Each divides the one before it, and the last is 1.


@kernel
def split_items(sets: Sets, part_of: Int32s, sizes: Int32s, spare: Int32s, moves: Int32s) -> None:
    """Partition refinement: each set splits every part into the items that it has and the rest.

    All items start in part 0, and `spare` lists the unused parts. `moves` is [parts, 2], and starts at -1:
    the last set that split a part, and where its items went.
    """
    offsets, items, chosen = sets
    unused = len(spare)
    for number in range(len(chosen)):
        for item in items[offsets[chosen[number]] : offsets[chosen[number] + 1]]:
            old = part_of[item]
            if moves[old, 0] != number:
                unused -= 1
                moves[old, 0], moves[old, 1] = number, spare[unused]
            part_of[item] = moves[old, 1]
            sizes[moves[old, 1]] += 1
            sizes[old] -= 1
            if sizes[old] == 0:
                spare[unused] = old
                unused += 1


@kernel
def list_holders(sets: Sets, bundle_led: Int32s, ends: Int64s, holders: Int32s, counts: Int32s) -> None:
    """Lists the sets of each bundle from its place in `ends`, and counts each set's bundles.

    One item of a bundle leads it; `bundle_led` is -1 for the others.
    """
    offsets, items, chosen = sets
    for number in range(len(chosen)):
        for item in items[offsets[chosen[number]] : offsets[chosen[number] + 1]]:
            bundle = bundle_led[item]
            if bundle >= 0:
                holders[ends[bundle]] = number
                ends[bundle] += 1
                counts[number] += 1


@kernel
def transpose(offsets: Int64s, holders: Int32s, ends: Int64s, members: UInt32s) -> None:
    """From each bundle's sets to each set's bundles, which thus come out ascending."""
    for bundle in range(len(offsets) - 1):
        for holder in holders[offsets[bundle] : offsets[bundle + 1]]:
            members[ends[holder]] = bundle
            ends[holder] += 1


@inline
def pack_set(bundles: Bundles, packing: Packing, number: int, words: UInt32s) -> None:
    for word in range(len(words)):
        words[word] = 0
    for bundle in bundles.members[bundles.offsets[number] : bundles.offsets[number + 1]]:
        for at in range(packing.offsets[bundle], packing.offsets[bundle + 1]):
            words[packing.bits[at] >> 5] |= 1 << (packing.bits[at] & 31)


@kernel
def pack_sets(bundles: Bundles, packing: Packing, numbers: Int32s, words: UInt32s) -> None:
    for row in range(len(numbers)):
        pack_set(bundles, packing, wide(numbers[row]), words[row])


@inline
def add_overlaps(row: UInt32s, word_weights: Int32s, columns: UInt32s, first: int, overlaps: Int32s) -> None:
    """`columns` is [words, sets], so that one vector instruction serves many. They start at `first`."""
    for word in range(len(row)):
        mine, weight, theirs = row[word], word_weights[word], columns[word][first:]
        for column in range(len(overlaps) if mine else 0):
            overlaps[column] += np.int32(weight * np.int32(popcount(np.uint32(mine & theirs[column]))))
