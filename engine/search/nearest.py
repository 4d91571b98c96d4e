"""Exact neighbours, a block at a time."""

from collections.abc import Iterator

import numpy as np

from pagekin.engine.search.scorer import Scorer
from pagekin.kernels.arrays import Bools, Floats, Int32s, Int64s
from pagekin.kernels.pages import RULED_OUT, TOLERANCE

Edges = tuple[Int64s, Int64s, Floats]  # Positions in `rows`, positions in `columns`, and scores.


def edges(scorer: Scorer, rows: Int32s, columns: Int32s, cutoff: float) -> Iterator[Edges]:
    """Every pair that reaches the cutoff, by row and then by column, in parts."""
    height = max(1, scorer.block_cells // max(1, len(columns)))
    for start in range(0, len(rows), height):
        scores = scorer.block(rows[start : start + height], columns, cutoff)
        row, column = np.nonzero(scores >= cutoff - TOLERANCE)
        yield start + row, column, scores[row, column]


def nearest(
    scorer: Scorer, rows: Int32s, columns: Int32s, top: int, cutoff: float = 0.0
) -> tuple[Int64s, Floats]:
    """Each row's `top` best columns that reach the cutoff, best first, ties by position.

    Returns their positions in `columns` and their scores, both [rows, top] and padded with -1.
    """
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


def _leading_scores(scorer: Scorer, rows: Int32s, columns: Int32s, top: int, cutoff: float) -> Floats:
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
