"""Sends each pair to a device and a window that hold both of its pages, and joins the results."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from pagekin.engine.backends.cuda.batches import Method, score_block, score_pairs
from pagekin.engine.backends.cuda.fleet import Fleet, Job
from pagekin.engine.backends.cuda.grid import Grid, length_keys
from pagekin.engine.backends.cuda.window import Window
from pagekin.engine.search.by_blocks import BANDS
from pagekin.engine.search.scores import Edges
from pagekin.engine.settings.progress import Advance
from pagekin.kernels.arrays import Array, Bytes, Floats, Int32s, Int64s
from pagekin.kernels.cpu.placing import MIRRORED, mirror_rows, place_rows
from pagekin.kernels.cuda.layout import TILE
from pagekin.kernels.pages import RULED_OUT
from pagekin.kernels.threads import run_ranges

T = TypeVar("T")
MakeMethod = Callable[[], Method]  # Called for each attempt, as the budget may have shrunk.

STAGED_CELLS = 1 << 23  # Scores that come back at a time.
PLACED_CELLS = 1 << 18


class Part(NamedTuple):
    """Some of a request's rows and columns: their positions in it, and their numbers in a window."""

    window: Window
    method: Method
    down: Int64s
    across: Int64s
    rows: Int32s
    columns: Int32s

    def grid(self, keep_order: bool = False) -> Grid:
        return Grid(self.window, self.method, self.columns, len(self.rows), keep_order)


class _TooManyError(Exception):
    """The pairs that some rows found would not fit in the host's memory."""


def _check_pages(fleet: Fleet, *lists: Int32s) -> None:
    """A kernel would read whatever lies at a wrong address."""
    for pages in lists:
        if len(pages) and not 0 <= pages.min() <= pages.max() < len(fleet.pages.set_sizes):
            raise IndexError("a page number is out of range")


def pair_parts(fleet: Fleet, method: MakeMethod, left: Int32s, right: Int32s) -> Int32s:
    left, right = np.asarray(left, np.int32), np.asarray(right, np.int32)
    _check_pages(fleet, left, right)
    parts = np.empty((2, len(left)), np.int32)
    # Pairs with one left page share its tables.
    if np.count_nonzero(np.bincount(right)) < np.count_nonzero(np.bincount(left)):
        left, right = right, left

    def attempt() -> None:
        slabs = fleet.slab_of(left), fleet.slab_of(right)
        keys = np.minimum(*slabs) * len(fleet.slabs) + np.maximum(*slabs)
        order = np.lexsort((left, keys))
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        places = {divmod(int(keys[at[0]]), len(fleet.slabs)): at for at in np.split(order, starts)[1:]}

        def score(window: Window, job: Job) -> None:
            at = np.array_split(places[job.first, job.second], job.parts)[job.part]
            parts[:, at] = score_pairs(window, method(), window.local(left[at]), window.local(right[at]))

        fleet.visit(places, score)

    fleet.shrinking(attempt)
    return parts


def each_part(
    fleet: Fleet, method: MakeMethod, rows: Int32s, columns: Int32s, work: Callable[[Part], T]
) -> list[T]:
    """`work` on parts that hold each pair once, in no order. If memory runs out, all of it is done again."""
    rows, columns = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    _check_pages(fleet, rows, columns)

    def attempt() -> list[T]:
        downs, acrosses, results = fleet.split(rows), fleet.split(columns), []
        row_slabs, column_slabs = ([i for i, at in enumerate(side) if len(at)] for side in (downs, acrosses))

        def visit(window: Window, job: Job) -> None:
            for ours, theirs in {(job.first, job.second), (job.second, job.first)}:
                down, across = downs[ours][job.part :: job.parts], acrosses[theirs]
                if len(down) and len(across):
                    pages = window.local(rows[down]), window.local(columns[across])
                    results.append(work(Part(window, method(), down, across, *pages)))

        fleet.visit(sorted({(min(i, j), max(i, j)) for i in row_slabs for j in column_slabs}), visit)
        return results

    return fleet.shrinking(attempt)


def block_parts(fleet: Fleet, method: MakeMethod, rows: Int32s, columns: Int32s) -> Int32s:
    parts = np.empty((2, len(rows), len(columns)), np.int32)

    def score(part: Part) -> None:
        order = np.argsort(part.window.lengths[part.columns], kind="stable")
        found = score_block(part.window, part.method, part.rows, part.columns[order])
        parts[:, part.down[:, None], part.across[order]] = found

    each_part(fleet, method, rows, columns, score)
    return parts


def fill_block(
    fleet: Fleet,
    method: MakeMethod,
    rows: Int32s,
    columns: Int32s,
    scores: Floats,
    advance: Advance | None = None,
) -> None:
    """With `advance`, rows and columns are the same pages, and each pair is aligned about once."""

    def score(part: Part) -> None:
        down, pages, height = part.down, part.rows, max(1, STAGED_CELLS // len(part.across))
        if advance:
            order = np.argsort(length_keys(part.window, pages))
            down, pages, height = down[order], pages[order], min(height, max(TILE, len(pages) // BANDS))
        grid = Grid(part.window, part.method, part.columns, min(height, len(pages)))
        for strip, found in grid.scores(pages, shorter_only=bool(advance)):
            _place(found, scores, down[strip], part.across, part.method.scorer.jobs)
            if advance:
                advance(found.size)

    each_part(fleet, method, rows, columns, score)


def _place(found: Floats, scores: Floats, down: Int64s, across: Int64s, jobs: int) -> None:
    """On every core, each with one piece: the first write to a page of memory is most of the cost."""

    def place(start: int, stop: int) -> None:
        place_rows(found[start:stop], down[start:stop], across, scores)

    run_ranges(place, len(found), jobs, max(-(-len(found) // jobs), PLACED_CELLS // len(across)))


def mirror(scores: Floats, jobs: int) -> None:
    """Gives each cell that is `RULED_OUT` the score of its mirror image."""
    run_ranges(partial(mirror_rows, scores), len(scores), jobs, MIRRORED, MIRRORED)


def nearest(
    fleet: Fleet, method: MakeMethod, rows: Int32s, columns: Int32s, top: int
) -> tuple[Int64s, Floats]:
    positions, scores = np.full((len(rows), top), -1), np.full((len(rows), top), float(RULED_OUT))

    def select(part: Part) -> list[tuple[Array, Array, Floats]]:
        """What is left to merge: nothing, if the part has all the columns."""
        strips = part.grid().nearest(part.rows, most := min(top, len(part.across)))
        if len(part.across) < len(columns):
            return [(part.down[strip], np.append(part.across, -1)[at], best) for strip, at, best in strips]
        for strip, found, best in strips:
            positions[part.down[strip], :most], scores[part.down[strip], :most] = found, best
        return []

    if to_merge := [strip for strips in each_part(fleet, method, rows, columns, select) for strip in strips]:
        positions[:], scores[:] = -1, RULED_OUT  # An attempt that ran out of memory may have left some.
    for down, found, best in to_merge:
        found, best = np.hstack([positions[down], found]), np.hstack([scores[down], best])
        order = np.lexsort((found, -best))[:, :top]
        positions[down], scores[down] = (
            np.take_along_axis(found, order, 1),
            np.take_along_axis(best, order, 1),
        )
    return positions, scores


def pairs_above(
    fleet: Fleet, method: MakeMethod, rows: Int32s, columns: Int32s, later_only: bool, most: int
) -> Iterator[Edges]:
    """Parts grow while they have well under `most` pairs, and one that would have more is given up."""
    safe = height = max(1, most // max(1, len(columns)))
    start, counts = 0, list[int]()

    def collect(part: Part) -> list[Edges]:
        found = []
        for row, column, scores in part.grid().pairs_above(part.rows, later_only):
            found.append((start + part.down[row], part.across[column], scores))
            counts.append(len(row))
            if height > safe and sum(counts) > most:
                raise _TooManyError
        return found

    while start < len(rows) and len(columns):
        counts.clear()
        try:
            parts = each_part(fleet, method, rows[start : start + height], columns, collect)
        except _TooManyError:
            height = safe
            continue
        row, column, scores = map(
            np.concatenate, zip(*(edges for part in parts for edges in part), strict=True)
        )
        order = np.lexsort((column, -scores, row))
        yield row[order], column[order], scores[order]
        start, height = start + height, height * (4 if 8 * len(row) < most else 1)


def mark_near(fleet: Fleet, method: MakeMethod, pages: Int32s, strip: slice, bits: Bytes) -> None:
    """Sets the bits of the rows `strip`."""

    def mark(part: Part) -> list[tuple[Array, Array, Array]]:
        found = []
        for row, word, masks in part.grid(keep_order=True).near_words(part.rows):
            if len(part.across) < len(pages):  # A slab's columns are scattered among the others.
                entry, bit = np.nonzero(masks[:, None] >> np.arange(32, dtype=np.uint32) & 1)
                row, column = row[entry], part.across[32 * word[entry] + bit]
                word, masks = column >> 5, (1 << (column & 31)).astype(np.uint32)
            found.append((part.down[row], word, masks))
        return found

    for part_words in each_part(fleet, method, pages[strip], pages, mark):
        for row, word, masks in part_words:
            np.bitwise_or.at(bits[strip].view("<u4"), (row, word), masks)
