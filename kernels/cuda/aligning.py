"""What the LCS kernels share: reading a page's tags, and drawing pairs from a batch."""

from typing import Any

import numpy as np

from pagekin.kernels.arrays import Int32s, Int64s
from pagekin.kernels.cuda.bounds import length_of
from pagekin.kernels.cuda.goals import is_wanted, link_if_near, read_run
from pagekin.kernels.cuda.intrinsics import as_int, atomic_add, count_in_block, thread_index
from pagekin.kernels.cuda.launching import step
from pagekin.kernels.cuda.layout import LONG_PAIR, RARE, TILE, WARP, Batch, Goal, Pages

ANY_RARE = np.uint64(RARE * 0x0101010101010101)
TOP_BYTE = 1 << 24


@step
def symbol_at(pages: Pages, at: int) -> int:
    if pages.wide_tags:
        return as_int(pages.tags[2 * at]) | as_int(pages.tags[2 * at + 1]) << 16
    return as_int(pages.tags[at])


@step
def code_at(codes: Any, byte: int) -> int:
    return as_int((codes >> np.uint64(8 * byte)) & np.uint64(0xFF))


@step
def first_word(pages: Pages, page: int) -> int:
    return as_int((pages.tag_offsets[page] >> 3) + page)


@step
def word_count(pages: Pages, page: int) -> int:
    return (length_of(pages, page) + 7) >> 3


@step
def next_job(batch: Batch, counter: int, ticket: Int64s) -> int:
    """Blocks draw jobs as they come free, since jobs differ so much in size."""
    count_in_block(True)
    if thread_index() == 0:
        ticket[0] = atomic_add(batch.counters, counter, 1)
    count_in_block(True)
    return as_int(ticket[0])


@step
def read_single(batch: Batch, job: int) -> tuple[int, int, int]:
    """The two pages, and where their results are."""
    a, source, _, target = read_run(batch, batch.singles[job] // TILE)
    place = batch.singles[job] % TILE
    return a, as_int(batch.right[source + place]), target + place


@step
def takes_single(pages: Pages, goal: Goal, a: int, b: int, long: bool, total: Int32s) -> bool:
    """Whether the pair is of this kernel's length, and is still wanted. Clears `total`."""
    leads = thread_index() == 0
    if leads:
        total[0] = 0
    is_long = max(length_of(pages, a), length_of(pages, b)) > LONG_PAIR
    # Other blocks change the answer at any moment, so one lane asks for all.
    return count_in_block(leads and is_long == long and is_wanted(goal, a, b)) > 0


@step
def pattern_first(pages: Pages, a: int, b: int, strip: int) -> tuple[int, int]:
    """The way round that takes a warp fewer steps."""
    forwards = (length_of(pages, a) + strip - 1) // strip * (word_count(pages, b) + WARP)
    backwards = (length_of(pages, b) + strip - 1) // strip * (word_count(pages, a) + WARP)
    return (a, b) if forwards <= backwards else (b, a)


@step
def record(pages: Pages, goal: Goal, batch: Batch, a: int, b: int, target: int, lcs: int) -> int:
    """Acts on an aligned pair, and returns its cells."""
    batch.lcs[target] = lcs
    link_if_near(pages, goal, a, b, as_int(batch.overlap[target]), lcs)
    return length_of(pages, a) * length_of(pages, b)
