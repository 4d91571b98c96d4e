"""Exact neighbours for any measure, selected from blocks of its scores. `Scorer` says what each returns."""

from collections.abc import Iterator

import numpy as np

from pagekin.engine.search.scores import Decider, Edges, Scores
from pagekin.engine.settings.progress import Advance
from pagekin.kernels.arrays import Bools, Bytes, Floats, Int32s, Int64s
from pagekin.kernels.pages import RULED_OUT, TOLERANCE

BANDS = 32  # Each band of rows is scored against the columns from its own start, which skips most mirrors.


def fill_band(scorer: Scores, pages: Int32s, rows: slice, cutoff: float, scores: Floats) -> int:
    """Fills the rows from the diagonal on, and their mirror image. Returns how many cells that is."""
    strip = scorer.block(pages[rows], pages[rows.start :], cutoff)
    scores[rows, rows.start :], scores[rows.start :, rows] = strip, strip.T
    return 2 * strip.size - len(strip) ** 2


def pairs_above(
    scorer: Scores, rows: Int32s, columns: Int32s, cutoff: float, later_only: bool
) -> Iterator[Edges]:
    height, band = max(1, scorer.block_cells // max(1, len(columns))), max(16, -(-len(rows) // BANDS))
    for top in range(0, len(rows), band):
        first = int(np.searchsorted(columns, rows[top])) if later_only else 0
        for start in range(top, min(top + band, len(rows)), height):
            strip = rows[start : min(start + height, top + band)]
            scores = scorer.block(strip, columns[first:], cutoff)
            near = scores >= cutoff - TOLERANCE
            row, column = np.nonzero(near & (strip[:, None] < columns[first:]) if later_only else near)
            order = np.lexsort((-scores[row, column], row))
            yield start + row[order], first + column[order], scores[row, column][order]


def mark_near(scorer: Scores, pages: Int32s, cutoff: float, bits: Bytes, advance: Advance) -> None:
    """Strips on and above the diagonal are scored, and mirrored. Each starts on a whole byte."""
    height = 8 * max(1, min(scorer.block_cells // 2 // len(pages), max(64, len(pages) // 16)) // 8)
    for start in range(0, len(pages), height):
        near = _near(scorer, pages[start : start + height], pages[start:], cutoff)
        for strip in (near, np.ascontiguousarray(near.T)):
            packed = np.packbits(strip, axis=1, bitorder="little")
            bits[start : start + len(strip), start // 8 : start // 8 + packed.shape[1]] |= packed
        advance(len(near))


def mark_rows(scorer: Scores, pages: Int32s, rows: slice, cutoff: float, bits: Bytes) -> None:
    height, some, marks = max(1, scorer.block_cells // len(pages)), pages[rows], bits[rows]
    for start in range(0, len(some), height):
        packed = np.packbits(
            _near(scorer, some[start : start + height], pages, cutoff), axis=1, bitorder="little"
        )
        marks[start : start + height, : packed.shape[1]] = packed


def mark_edges(edges: Iterator[Edges], order: Int64s, bits: Bytes, advance: Advance) -> None:
    """Sets both bits of each edge. Their ends are places in `order`, and their rows ascend."""
    done = 0
    for row, column, _ in edges:
        for i, j in ((order[row], order[column]), (order[column], order[row])):
            np.bitwise_or.at(bits, (i, j >> 3), (1 << (j & 7)).astype(np.uint8))
        reached = int(row.max(initial=done))
        advance(reached - done)
        done = reached
    advance(len(order) - done)


def _near(scorer: Scores, rows: Int32s, columns: Int32s, cutoff: float) -> Bools:
    if not isinstance(scorer, Decider):
        return scorer.block(rows, columns, cutoff) >= cutoff - TOLERANCE
    near = scorer.bounds(rows, columns) >= cutoff - TOLERANCE
    row, column = np.nonzero(near)
    near[row, column] = scorer.decide(rows[row], columns[column], cutoff)
    return near


def nearest(scorer: Scores, rows: Int32s, columns: Int32s, top: int, cutoff: float) -> tuple[Int64s, Floats]:
    positions = np.full((len(rows), top), -1, np.int64)
    scores = np.full((len(rows), top), float(RULED_OUT))
    height = max(1, scorer.block_cells // max(1, len(columns)))
    for start in range(0, len(rows) if len(columns) else 0, height):
        block = _leading_scores(scorer, rows[start : start + height], columns, top, cutoff)
        row, column = np.nonzero(_among_best(block, top) & (block >= cutoff - TOLERANCE))
        order = np.lexsort((-block[row, column], row))
        row, column = row[order], column[order]
        rank = np.arange(len(row)) - np.searchsorted(row, row)
        positions[start + row, rank], scores[start + row, rank] = column, block[row, column]
    return positions, scores


def _kth_best(scores: Floats, k: int) -> Floats:
    if k == 1:
        return np.asarray(scores.max(axis=1, keepdims=True))
    at = max(0, scores.shape[1] - k)
    return np.partition(scores, at, axis=1)[:, at, None]


def _among_best(scores: Floats, k: int) -> Bools:
    """At most `k` cells of each row."""
    least = _kth_best(scores, k)
    chosen = scores >= least
    crowded = np.flatnonzero(chosen.sum(axis=1) > k)
    tied = scores[crowded] == least[crowded]
    room = k - (scores[crowded] > least[crowded]).sum(axis=1, keepdims=True)
    chosen[crowded] &= ~tied | (tied.cumsum(axis=1) <= room)
    return chosen


def _leading_scores(scorer: Scores, rows: Int32s, columns: Int32s, top: int, cutoff: float) -> Floats:
    """A block with at least each row's best scored: by falling bound, until none can displace them."""
    bounds = scorer.bounds(rows, columns)
    if scorer.bounds_are_scores:
        return bounds
    scores = np.full(bounds.shape, float(RULED_OUT))
    open_rows, batch = np.arange(len(rows)), top
    while len(open_rows):
        floors = np.maximum(_kth_best(scores[open_rows], top), cutoff) - TOLERANCE
        left = bounds[open_rows]
        row, column = np.nonzero(_among_best(left, batch) & (left >= floors))
        # A cutoff narrows the alignment, so rows with like floors go together.
        levels = np.floor(np.maximum(floors[row, 0], 0) * 32) / 32
        for level in np.unique(levels):
            i, j = open_rows[row[levels == level]], column[levels == level]
            scores[i, j] = scorer.pairs(rows[i], columns[j], max(float(level), cutoff))
        bounds[open_rows[row], column] = RULED_OUT
        open_rows, batch = open_rows[np.unique(row)], 4 * batch
    return scores
