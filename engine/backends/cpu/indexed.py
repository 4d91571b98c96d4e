"""Nearest pages, pairs above a threshold and neighbourhoods, through an index of the columns."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial

import numpy as np

from pagekin.engine.backends.cpu.pool import Pool
from pagekin.engine.search.blend_scorer import BlendScorer
from pagekin.engine.search.bundles import commonest, count_bundles, packed, plan_packing
from pagekin.engine.search.scores import Edges
from pagekin.engine.settings.progress import Advance
from pagekin.kernels.arrays import Bytes, Int32s, offsets_of
from pagekin.kernels.cpu.column_index import ColumnIndex, count_rarer, fill_lists, flag_near
from pagekin.kernels.cpu.nearest import Query, find_best, new_finder
from pagekin.kernels.cpu.pairs import Rule, Scratch
from pagekin.kernels.pages import TOLERANCE
from pagekin.kernels.threads import run_each, run_ranges

PACKED_SHARE = 32  # A bit is cheaper than a list once one column in this many holds the bundle.
MOST_PACKED = 2048
PIECES_A_THREAD = 8
MOST_ROWS = 1024  # In a piece.


class IndexedColumns:
    def __init__(
        self, scorer: BlendScorer, columns: Int32s, scratch: Callable[[], AbstractContextManager[Scratch]]
    ) -> None:
        self.scorer, self.columns, self._scratch = scorer, columns, scratch
        bundles, sizes = scorer.bundles, scorer.pages.set_sizes[columns]
        counts = count_bundles(bundles, columns)
        packing = plan_packing(bundles, commonest(counts, max(2, len(columns) // PACKED_SHARE), MOST_PACKED))
        words, offsets = packed(bundles, packing, columns, scorer.jobs).T.copy(), offsets_of(counts)
        entries = np.empty((offsets[-1], 2), np.int32)
        self.index = index = ColumnIndex(bundles, columns, sizes, offsets, entries, packing, words)
        by_rarer = np.zeros(sizes.max() + 1, np.int64)
        count_rarer(bundles, columns, sizes, by_rarer)
        fill_lists(index, offsets_of(by_rarer), offsets.copy(), np.empty_like(entries))
        self._finders = Pool(lambda: new_finder(index, scorer.pages.symbol_count))
        self._column_of = np.full(scorer.size, -1, np.int32)
        self._column_of[columns] = np.arange(len(columns))

    def best(self, rows: Int32s, top: int, cutoff: float, later_only: bool = False) -> Iterator[Edges]:
        """Each row's `top` best columns that reach the cutoff, in parts whose size the memory bounds."""
        scorer, top = self.scorer, min(top, len(self.columns))
        query = Query(scorer.pages, self.index, Rule(scorer.weight, cutoff - TOLERANCE), top)
        firsts = np.searchsorted(self.columns, rows, "right") if later_only else np.zeros_like(rows)
        table = np.stack([rows, self._column_of[rows], firsts], axis=1).astype(np.int32)
        pieces = PIECES_A_THREAD * scorer.jobs
        spare = max(1, scorer.block_cells // pieces)

        def search(start: int, stop: int) -> tuple[int, Edges]:
            room = min(top * (stop - start), top + spare)
            counts, columns, scores = (
                np.empty(stop - start, np.int64),
                np.empty(room, np.int32),
                np.empty(room),
            )
            with self._scratch() as scratch, self._finders.borrow() as finder:
                done = find_best(query, table[start:stop], finder, scratch, (counts, columns, scores))
            row = np.repeat(np.arange(start, start + done), counts[:done])
            return start + done, (row, columns[: len(row)].astype(np.int64), scores[: len(row)].copy())

        def piece(cuts: list[int], number: int) -> tuple[int, Edges]:
            return search(cuts[number], cuts[number + 1])

        start, height = 0, 1
        while start < len(rows):
            cuts = np.unique(np.minimum(start + height * np.arange(pieces + 1), len(rows))).tolist()
            most = 1
            results = run_each(partial(piece, cuts), len(cuts) - 1, scorer.jobs)
            for stop, (done, edges) in zip(cuts[1:], results, strict=True):
                most = max(most, len(edges[0]))
                yield edges
                while done < stop:  # The piece filled up.
                    done, edges = search(done, stop)
                    yield edges
            start, height = cuts[-1], max(1, min(MOST_ROWS, 2 * height, height * spare // (2 * most)))

    def mark_near(self, cutoff: float, bits: Bytes, advance: Advance) -> None:
        """Sets a bit for each pair of columns whose Jaccard reaches the cutoff."""
        index, floor = self.index, cutoff - TOLERANCE

        def mark(start: int, stop: int) -> None:
            near, rows = np.empty((stop - start, len(index.pages)), bool), slice(start, stop)
            with self._finders.borrow() as finder:
                flag_near(
                    index, index.pages[rows], index.sizes[rows], floor, finder.row, finder.scanned, near
                )
            bits[rows, : -(-len(index.pages) // 8)] = np.packbits(near, axis=1, bitorder="little")
            advance(stop - start)

        height = max(1, min(64, self.scorer.block_cells // (self.scorer.jobs * len(index.pages))))
        run_ranges(mark, len(index.pages), self.scorer.jobs, height, height)
        self.scorer.work["pairs scored"] += len(index.pages) ** 2
