"""Sets laid out for the dense kernel, which meets every one of them, 512 at a time."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from pagekin.engine.search.scores import Edges
from pagekin.kernels.arrays import Floats, Int32s, Int64s, UInt64s, offsets_of
from pagekin.kernels.cpu.dense import Tiles, fill_holders, fill_lines
from pagekin.kernels.cpu.dense_search import Best, select_best
from pagekin.kernels.cpu.lines import LINE_BITS, LINE_WORDS
from pagekin.kernels.cpu.postings import Sets, count_holders
from pagekin.kernels.pages import RULED_OUT
from pagekin.kernels.threads import run_ranges

LINED_SHARE = 1024  # Lines are quicker than a list once one column in this many holds the item.
BITS_AN_ENTRY = 128  # On average, so that lines take no more memory than an index would.
FREE_BITS = 1 << 27  # This many are allowed whatever the entries.
SORTED_TILES = 32  # Only so many are sorted together, so that a range of columns skips the other tiles.
ROWS_A_PIECE = 16, 512  # The least and the most. They share each tile while it is in the cache.
PAIRS_A_PIECE = 1 << 21  # Fewer do not pay for a thread.
FIRST_ROOM = 32


def tiles_of(sets: Sets, sizes: Int32s, jobs: int, by_size: bool = False) -> Tiles:
    """`sizes` has each chosen set's tokens. With `by_size` a tile's sets are alike in size, which lets one
    least overlap serve them all; otherwise slots are columns."""
    count, tiles = len(sizes), -(-len(sizes) // LINE_BITS)
    order = _by_size(sizes) if by_size else np.arange(count, dtype=np.int32)
    holders = np.zeros(len(sets.weights), np.int32)
    count_holders(sets.offsets, sets.items, sets.chosen, holders)
    lined, line_of = _lined_items(holders, tiles * LINE_BITS), np.zeros(len(holders), np.uint32)
    line_of[lined], holders[lined] = LINE_WORDS * (1 + np.arange(len(lined))), 0
    starts, filler = offsets_of(holders), (0, tiles * LINE_BITS - count)
    by_tile = [np.pad(each, filler, "edge").reshape(tiles, LINE_BITS) for each in (sizes[order], order)]
    made = Tiles(
        _aligned_zeros(tiles * (len(lined) + 1)).reshape(tiles, (len(lined) + 1) * LINE_WORDS),
        line_of,
        starts,
        np.empty(starts[-1], np.int32),
        np.pad(order, filler, constant_values=-1),
        by_tile[0].reshape(-1),
        np.stack([bound(each, axis=1) for each in by_tile for bound in (np.min, np.max)], axis=1),
    )
    in_slots = sets._replace(chosen=sets.chosen[order])
    run_ranges(partial(fill_lines, in_slots, made), tiles, jobs, 8)
    if len(made.holders):
        fill_holders(in_slots, made, starts.copy())
    return made


def _by_size(sizes: Int32s) -> Int32s:
    """Whole tiles are then shuffled: in order of size, each would displace the best of the one before."""
    order = np.lexsort((sizes, np.arange(len(sizes)) // (SORTED_TILES * LINE_BITS))).astype(np.int32)
    whole, random = (
        order[: len(order) - len(order) % LINE_BITS].reshape(-1, LINE_BITS),
        np.random.default_rng(0),
    )
    for first in range(0, len(whole), SORTED_TILES):
        random.shuffle(whole[first : first + SORTED_TILES])
    return order


def _lined_items(holders: Int32s, slots: int) -> Int64s:
    common = np.flatnonzero(holders > slots // LINED_SHARE)
    common = common[np.argsort(-holders[common], kind="stable")]
    allowed = FREE_BITS + BITS_AN_ENTRY * offsets_of(holders[common])[1:]
    return common[slots * np.arange(1, len(common) + 1) <= allowed]


def _aligned_zeros(lines: int) -> UInt64s:
    """A line that spanned two cache lines would take two loads."""
    words = np.zeros((lines + 1) * LINE_WORDS, np.uint64)
    return words[-words.ctypes.data // 8 % LINE_WORDS :][: lines * LINE_WORDS]


def pieces_of_rows(columns: int) -> tuple[int, int]:
    """The least and the most rows for a thread to take at a time."""
    least, most = ROWS_A_PIECE
    return min(most, max(least, PAIRS_A_PIECE // max(1, columns))), most


def best_columns(
    rows: Sets, table: Int32s, tiles: Tiles, top: int, floor: float, jobs: int
) -> tuple[Int32s, Floats]:
    """Columns and scores, [rows, top] and padded with -1. `select_best` says what they and `table` are."""
    best = _select(rows, table, tiles, top, floor, np.full(len(table), top), jobs)
    return best.columns.reshape(-1, top), best.scores.reshape(-1, top)


def columns_above(
    rows: Sets, table: Int32s, tiles: Tiles, floor: float, jobs: int, most: int
) -> Iterator[Edges]:
    """Every pair that reaches the floor, in parts of about `most`. Rows with many are searched twice."""
    height, every = max(1, most // FIRST_ROOM), len(tiles.columns) + FIRST_ROOM
    for start in range(0, len(table), height):
        chosen, part = rows.chosen[start : start + height], table[start : start + height]
        few = _select(
            rows._replace(chosen=chosen), part, tiles, every, floor, np.full(len(part), FIRST_ROOM), jobs
        )
        cuts = np.flatnonzero(np.diff(offsets_of(few.counts)[:-1] // most)) + 1
        for places in np.split(np.arange(len(part)), cuts):
            counts = few.counts[places]
            row, crowded = np.repeat(places, counts), places[counts > FIRST_ROOM]
            is_crowded = few.counts[row] > FIRST_ROOM
            rank = np.arange(len(row)) - np.repeat(offsets_of(counts)[:-1], counts)
            cells = FIRST_ROOM * row + np.where(is_crowded, 0, rank)
            columns, scores = few.columns[cells].astype(np.int64), few.scores[cells]
            again = rows._replace(chosen=chosen[crowded])
            many = _select(again, part[crowded], tiles, every, floor, few.counts[crowded], jobs)
            columns[is_crowded], scores[is_crowded] = many.columns, many.scores
            yield start + row, columns, scores


def _select(
    rows: Sets, table: Int32s, tiles: Tiles, top: int, floor: float, rooms: Int64s, jobs: int
) -> Best:
    starts = offsets_of(rooms)
    found = np.full(starts[-1], -1, np.int32), np.full(starts[-1], float(RULED_OUT))
    best = Best(starts, rooms, np.zeros_like(rooms), *found)

    def select(start: int, stop: int) -> None:
        piece = slice(start, stop)
        part = Best(starts[piece], rooms[piece], best.counts[piece], *found)
        select_best(rows._replace(chosen=rows.chosen[piece]), table[piece], tiles, floor, int(top), part)

    run_ranges(select, len(table), jobs, *pieces_of_rows(len(tiles.columns)))
    return best
