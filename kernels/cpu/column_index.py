"""An index of some pages, the *columns*, that serves any threshold."""

from typing import NamedTuple

from pagekin.kernels.arrays import Int32s, Int64s
from pagekin.kernels.compiling import kernel
from pagekin.kernels.cpu.bundles import Bundles
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.dense import Tiles

COLUMN, RARER = range(2)


class ColumnIndex(NamedTuple):
    bundles: Bundles  # Of every page.
    pages: Int32s  # [columns]
    sizes: Int32s  # [columns]
    list_offsets: Int64s  # [bundles + 1], into entries
    # [entries, 2]: a column that has the bundle, and how many of its items are rarer. A list rises in those.
    entries: Int32s
    tiles: Tiles  # For the rows that the lists do not settle.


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
