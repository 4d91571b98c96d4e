"""What the host and the kernels agree on. On a device every array is a bare pointer to flat memory."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagekin.kernels.arrays import Int32s, Int64s, UInt32s, UInt64s

WARP = 32
TILE = 64  # Pages along each side of a tile, and the most pairs in a run.

# Alignment reads a byte for each tag, which names a row of a table of match masks.
TABLE_ROWS = 96
BLANK_ROW = TABLE_ROWS - 1  # Matches nothing; it pads a page to whole words.
RARE = 128  # Set in the byte of a tag that has no row to itself, and is matched digit by digit.
DIGIT_BITS = 3
STRIP = 1024  # The tags of one page that a table covers.
LONG_PAGE = 8192  # Past this many tags, one thread would hold up its whole launch.
LONG_PAIR = 3 * STRIP  # From here on, a warp takes fewer instructions with wide lanes than with more strips.

# What is done with a pair that passes.
SCORE, COUNT, JOIN, REACH = range(4)

# Places in `Batch.counters`.
SLOTS, RUNS, CROWDED_RUNS, SINGLES, NEXT_CROWDED_RUN, NEXT_SINGLE, NEXT_LONG_SINGLE, PAUSED = range(8)
SIFTED, SCORED, ALIGNED, CELLS = range(8, 12)
BY_TILES, BY_BITSETS, BY_LENGTHS, BY_PIVOTS, BY_COUNTS, BY_SETS = range(12, 18)
COUNTERS = 18

# Columns of `Traits.table`. After them come a set distance and an Indel distance for each pivot.
PARTITION, SIZE, LENGTH, SLACK, HOME, FIRST_PIVOT = range(6)

# Columns of `Batch.runs`.
RUN_LEFT, RUN_SOURCE, RUN_COUNT, RUN_TARGET, RUN_FIELDS = range(5)

# Columns of the tasks of `sift`. Step s compares a tile of rows with column tile
# `FIRST + (SHIFT + s) % SPAN`; a task makes the steps from `CURSOR` to `STOP`, and has listed `LISTED` pairs.
ROW_TILE, FIRST, SPAN, SHIFT, CURSOR, STOP, LISTED, TASK_FIELDS = range(8)


class Pages(NamedTuple):
    """`PageArrays` on a device."""

    bits: UInt64s
    sizes: Int32s
    set_offsets: Int64s
    items: UInt32s
    tag_offsets: Int64s
    tags: NDArray[np.uint16]
    wide_tags: int  # If so each takes two places, the low half first.
    # A byte a tag. A page's start at word `tag_offsets[page] // 8 + page`, so each has whole words.
    codes: UInt64s
    common: int  # Symbols below this have a row of their own.
    digits: int  # The digits of any other.
    counts: UInt32s  # Two tag counts in each.
    count_words: int


class Goal(NamedTuple):
    """What a pair must score, and what follows if it does. Both arrays have an entry for each page.

    mode    state                           mark
    COUNT   weight still to find            weight
    JOIN    parent in a union-find forest   rank: a pair is tried from its lower page only
    REACH   least label found               label
    """

    mode: int
    weight: float
    cutoff: float  # With the tolerance taken off.
    state: Int64s
    mark: Int64s


class Batch(NamedTuple):
    """Pairs, as runs: one left page against `right[source : source + count]`, results from `target` on."""

    runs: Int32s
    right: Int32s
    overlap: Int32s
    lcs: Int32s
    crowded_runs: Int32s  # Runs to align with a thread for each pair.
    singles: Int64s  # Pairs to align with a warp each, as `run * TILE + place`.
    counters: Int64s


class Block(NamedTuple):
    """A batch of all pairs of `rows` and its `right` pages. Results are at `row * stride + column`."""

    rows: Int32s
    positions: Int32s  # Of each column, in the order that the caller knows.
    sizes: Int32s  # Of each column, so that a warp reads them in one piece.
    height: int
    width: int
    stride: int  # Whole tiles.
    later_only: int  # If so, a row meets only the pages after it.
    of_vectors: int


class Traits(NamedTuple):
    table: Int32s  # [pages, width]
    width: int
    bit_words: int  # 0 when no page has a set.
    bits_are_sets: int  # 0 for vectors, whose bits bound the score through `SLACK` alone.


class Side(NamedTuple):
    """The rows or the columns of a sweep, in tiles."""

    pages: Int32s
    size: int
    low: Int32s  # [tiles, width]: the least of each trait
    high: Int32s
    keys: Int64s  # [size]: how each page stood with the goal when the round began
    key_range: Int64s  # [tiles, 2]
