"""An index of some pages, the *columns*, that serves any threshold, and a page's overlap with all of them."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Bools, Int32s, Int64s, UInt32s
from pagekin.kernels.compiling import kernel, loop
from pagekin.kernels.cpu.bundles import CHUNK, Bundles, Packing, add_overlaps, pack_set
from pagekin.kernels.cpu.casts import wide

COLUMN, RARER = range(2)


class ColumnIndex(NamedTuple):
    bundles: Bundles  # Of every page.
    pages: Int32s  # [columns]
    sizes: Int32s  # [columns]
    list_offsets: Int64s  # [bundles + 1], into entries
    # [entries, 2]: a column that has the bundle, and how many of its items are rarer. A list rises in those.
    entries: Int32s
    packing: Packing
    words: UInt32s  # [words, columns]


@kernel
def count_rarer(bundles: Bundles, pages: Int32s, sizes: Int32s, counts: Int64s) -> None:
    """How many entries have each number of rarer items."""
    for column in range(len(pages)):
        rarer = wide(sizes[column])
        for at in range(bundles.offsets[pages[column] + 1] - 1, bundles.offsets[pages[column]] - 1, -1):
            rarer -= bundles.weights[bundles.members[at]]
            counts[rarer] += 1


@kernel
def fill_lists(index: ColumnIndex, starts: Int64s, ends: Int64s, sorted_entries: Int32s) -> None:
    """Two counting sorts: by rarer items from `starts`, and then by bundle from `ends`."""
    bundles, pages = index.bundles, index.pages
    for column in range(len(pages)):
        rarer = wide(index.sizes[column])
        for at in range(bundles.offsets[pages[column] + 1] - 1, bundles.offsets[pages[column]] - 1, -1):
            rarer -= bundles.weights[bundles.members[at]]
            sorted_entries[starts[rarer], 0], sorted_entries[starts[rarer], 1] = column, bundles.members[at]
            starts[rarer] += 1
    rarer = 0
    for at in range(len(sorted_entries)):
        while starts[rarer] <= at:
            rarer += 1
        column, bundle = sorted_entries[at, 0], sorted_entries[at, 1]
        index.entries[ends[bundle], COLUMN], index.entries[ends[bundle], RARER] = column, rarer
        ends[bundle] += 1


@loop
def all_overlaps(index: ColumnIndex, page: int, first: int, row: UInt32s, overlaps: Int32s) -> None:
    """The page's overlap with each column from `first` on, lone items aside. `row` is scratch."""
    bundles, packing = index.bundles, index.packing
    pack_set(bundles, packing, page, row)
    for start in range(first, len(overlaps), CHUNK):
        chunk = overlaps[start : start + CHUNK]
        for column in range(len(chunk)):
            chunk[column] = 0
        add_overlaps(row, packing.word_weights, index.words, start, chunk)
    for bundle in bundles.members[bundles.offsets[page] : bundles.offsets[page + 1]]:
        if packing.offsets[bundle] == packing.offsets[bundle + 1]:
            weight, entries = bundles.weights[bundle], index.entries
            for at in range(index.list_offsets[bundle], index.list_offsets[bundle + 1]):
                overlaps[np.uint32(entries[np.uint64(at), COLUMN])] += weight


@kernel
def flag_near(
    index: ColumnIndex, rows: Int32s, sizes: Int32s, floor: float, row: UInt32s, overlaps: Int32s, near: Bools
) -> None:
    """Whether the Jaccard of each of `rows`, of these `sizes`, with each other column reaches the floor."""
    theirs = index.sizes
    for at in range(len(rows)):
        all_overlaps(index, wide(rows[at]), wide(0), row, overlaps)
        flags, size = near[at], sizes[at]
        for column in range(len(overlaps)):
            union = np.int32(size + theirs[column] - overlaps[column])
            flags[column] = (union == 0) | (np.float64(overlaps[column]) / np.float64(union) >= floor)
