"""Some pages that rows are searched against, and the choice between an index and the dense kernel."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from pagekin.engine.backends.cpu.indexed import IndexedColumns
from pagekin.engine.backends.cpu.pair_scorer import PairScorer
from pagekin.engine.search import costs
from pagekin.engine.search.dense_sets import best_columns, columns_above, pieces_of_rows, tiles_of
from pagekin.engine.search.scores import Edges
from pagekin.engine.settings.progress import Advance
from pagekin.kernels.arrays import Bytes, Floats, Int32s, Int64s
from pagekin.kernels.cpu.dense import Tiles
from pagekin.kernels.cpu.dense_search import OWN, jaccard_rows, mark_near
from pagekin.kernels.cpu.postings import Sets
from pagekin.kernels.cpu.score_block import blend_bounds
from pagekin.kernels.pages import RULED_OUT, TOLERANCE
from pagekin.kernels.threads import run_ranges

PART_FROM = 1024  # Rows.
SAMPLED_ROWS = 32
SCORES_A_PIECE = 1 << 18


class Columns:
    """Each layout is built when it is first needed."""

    def __init__(self, scorer: PairScorer, pages: Int32s) -> None:
        self.scorer, self.pages = scorer, pages
        self._dense_cost = 0.0  # Of all the searches so far, had the dense kernel done them.

    def jaccards(self, rows: Int32s, bounded: bool) -> Floats:
        """With `bounded`, upper bounds on the scores that they are part of."""
        scorer, tiles, scores = self.scorer, self._in_order, np.empty((len(rows), len(self.pages)))

        def score(start: int, stop: int) -> None:
            some, part = rows[start:stop], scores[start:stop]
            jaccard_rows(self._sets(some), scorer.pages.set_sizes, tiles, self.pages, part)
            if bounded:
                blend_bounds(scorer.pages, some, self.pages, scorer.weight, part)

        height = 1 + SCORES_A_PIECE // (len(self.pages) + 200)
        run_ranges(score, len(rows), scorer.jobs, height, max(height, 256))
        return scores

    def mark_near(self, rows: slice, cutoff: float, bits: Bytes, advance: Advance) -> None:
        """Sets a bit where the Jaccard of one of these columns with any other reaches the cutoff."""
        tiles, pages, words = self._in_order, self.pages[rows], bits[rows].view("<u8")

        def mark(start: int, stop: int) -> None:
            some = pages[start:stop]
            sizes = self.scorer.pages.set_sizes[some]
            mark_near(self._sets(some), sizes, tiles, cutoff - TOLERANCE, words[start:stop])
            advance(stop - start)

        run_ranges(mark, len(pages), self.scorer.jobs, *pieces_of_rows(len(self.pages)))
        self.scorer.work["pairs multiplied"] += len(pages) * len(self.pages)

    def nearest(self, rows: Int32s, top: int, cutoff: float) -> tuple[Int64s, Floats]:
        positions, scores = np.full((len(rows), top), -1), np.full((len(rows), top), float(RULED_OUT))
        table, top = self._table(rows, later_only=False), min(top, len(self.pages))
        if self._index_pays(rows, table, top, cutoff):
            for row, column, found in self._index.best(rows, table, top, cutoff):
                rank = np.arange(len(row)) - np.searchsorted(row, row)
                positions[row, rank], scores[row, rank] = column, found
        else:
            self.scorer.work["pairs multiplied"] += len(rows) * len(self.pages)
            positions[:, :top], scores[:, :top] = best_columns(
                self._sets(rows), table, self._by_size, top, cutoff - TOLERANCE, self.scorer.jobs
            )
        return positions, scores

    def pairs_above(self, rows: Int32s, cutoff: float, later_only: bool) -> Iterator[Edges]:
        scorer, table = self.scorer, self._table(rows, later_only)
        if self._index_pays(rows, table, len(self.pages), cutoff):
            return self._index.best(rows, table, len(self.pages), cutoff)
        scorer.work["pairs multiplied"] += len(rows) * len(self.pages)
        floor = cutoff - TOLERANCE
        return columns_above(
            self._sets(rows), table, self._by_size, floor, scorer.jobs, scorer.block_cells // 4 + 1
        )

    def _index_pays(self, rows: Int32s, table: Int32s, top: int, cutoff: float) -> bool:
        """An index is built once the dense kernel would have cost more, and is then tried on a few rows.

        Sequences always go through it, as its order spares alignments. It scans densely where it must.
        """
        if self.scorer.weight:
            return True
        ranks = top if top < len(self.pages) else 0
        cost = costs.dense_cost(len(rows), self._items(rows), len(self.pages), ranks)
        # A caller that comes back with more of the columns as its rows is going through them all.
        is_part = self._dense_cost > 0 and len(rows) >= PART_FROM and table[:, OWN].min() >= 0
        self._dense_cost += cost
        expected = max(self._dense_cost, is_part * cost * len(self.pages) / len(rows))
        if expected / self.scorer.jobs < costs.INDEXED_ENTRY * (
            self._items(self.pages) + costs.INDEX_OVERHEAD
        ):
            return False
        some = np.linspace(0, len(rows) - 1, min(SAMPLED_ROWS, len(rows))).astype(np.int64)
        walked = self._index.entries_walked(rows[some], table[some], top, cutoff)
        return costs.WALKED_ENTRY * walked * len(rows) < cost * len(some)

    def _items(self, pages: Int32s) -> int:
        offsets = self.scorer.pages.set_offsets
        return int((offsets[pages + 1] - offsets[pages]).sum())

    def _table(self, rows: Int32s, later_only: bool) -> Int32s:
        """Each row's size, its own column or -1, and the range of the columns that it may have."""
        firsts = np.searchsorted(self.pages, rows, "right") if later_only else np.zeros_like(rows)
        fields = (
            self.scorer.pages.set_sizes[rows],
            self._column_of[rows],
            firsts,
            np.full_like(rows, len(self.pages)),
        )
        return np.stack(fields, axis=1).astype(np.int32)

    def _sets(self, chosen: Int32s) -> Sets:
        pages = self.scorer.pages
        return Sets(pages.set_offsets, pages.set_items, chosen, pages.item_weights)

    def _tiles(self, by_size: bool) -> Tiles:
        return tiles_of(
            self._sets(self.pages), self.scorer.pages.set_sizes[self.pages], self.scorer.jobs, by_size
        )

    @cached_property
    def _in_order(self) -> Tiles:
        return self._tiles(by_size=False)

    @cached_property
    def _by_size(self) -> Tiles:
        return self._tiles(by_size=True)

    @cached_property
    def _index(self) -> IndexedColumns:
        return IndexedColumns(self.scorer, self.pages, self._by_size)

    @cached_property
    def _column_of(self) -> Int32s:
        column_of = np.full(self.scorer.size, -1, np.int32)
        column_of[self.pages] = np.arange(len(self.pages))
        return column_of
