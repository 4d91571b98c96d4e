"""Sets of weighted items, or *bundles*, as rows of bits."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Int32s, Int64s, UInt32s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.intrinsics import popcount

CHUNK = 1024  # Columns whose overlaps stay in the first-level cache.


class Bundles(NamedTuple):
    """Two sets' overlap is the summed weight of the bundles that both have."""

    offsets: Int64s  # [sets + 1], into members
    members: UInt32s  # Ascending within a set, which is rarest first.
    weights: Int32s  # [bundles]: the tokens in each


class Packing(NamedTuple):
    """The bits that stand for each bundle, if any. Their words' weights sum to the bundle's."""

    offsets: Int64s  # [bundles + 1], into bits
    bits: Int32s
    word_weights: Int32s  # Each divides the one before it, and the last is 1.


@kernel
def transpose(offsets: Int64s, values: UInt32s, ends: Int64s, out: UInt32s) -> None:
    """Lists, for each value and from its place in `ends`, the runs that have it. They come out ascending."""
    for run in range(len(offsets) - 1):
        for value in values[offsets[run] : offsets[run + 1]]:
            out[ends[value]] = run
            ends[value] += 1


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
