"""Nearest pages and pairs above a threshold, through an index of the columns."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from pagekin.engine.backends.cpu.pair_scorer import PairScorer
from pagekin.engine.backends.cpu.pool import Pool
from pagekin.engine.search.bundles import count_bundles
from pagekin.engine.search.scores import Edges
from pagekin.kernels.arrays import Int32s, offsets_of
from pagekin.kernels.cpu.column_index import ColumnIndex, count_rarer, fill_lists
from pagekin.kernels.cpu.dense import Tiles
from pagekin.kernels.cpu.nearest import SPENT, Query, find_best, new_finder
from pagekin.kernels.cpu.pairs import Rule
from pagekin.kernels.pages import TOLERANCE
from pagekin.kernels.threads import run_each

PIECES_A_THREAD = 8
MOST_ROWS = 1024  # In a piece.


class IndexedColumns:
    def __init__(self, scorer: PairScorer, columns: Int32s, tiles: Tiles) -> None:
        self.scorer = scorer
        bundles, sizes = scorer.bundles, scorer.pages.set_sizes[columns]
        offsets = offsets_of(count_bundles(bundles, columns))
        entries = np.empty((offsets[-1], 2), np.int32)
        self.index = index = ColumnIndex(bundles, columns, sizes, offsets, entries, tiles)
        by_rarer = np.zeros(sizes.max() + 1, np.int64)
        count_rarer(bundles, columns, sizes, by_rarer)
        fill_lists(index, offsets_of(by_rarer), offsets.copy(), np.empty_like(entries))
        self._finders = Pool(lambda: new_finder(index, scorer.pages.symbol_count))

    def entries_walked(self, rows: Int32s, table: Int32s, top: int, cutoff: float) -> int:
        """What `best` costs for these rows, in entries of a list."""
        query = Query(self.scorer.pages, self.index, Rule(self.scorer.weight, cutoff - TOLERANCE), top)
        found = np.empty(1, np.int64), np.empty(top, np.int32), np.empty(top)
        with self.scorer.scratch() as scratch, self._finders.borrow() as finder:
            finder.counts[SPENT] = 0
            for row in range(len(rows)):
                find_best(query, rows[row : row + 1], table[row : row + 1], finder, scratch, found)
            scratch.work.fill(0)  # The rows will be searched again.
            return int(finder.counts[SPENT])

    def best(self, rows: Int32s, table: Int32s, top: int, cutoff: float) -> Iterator[Edges]:
        """Each row's `top` best columns that reach the cutoff, in parts whose size the memory bounds."""
        scorer = self.scorer
        query = Query(scorer.pages, self.index, Rule(scorer.weight, cutoff - TOLERANCE), top)
        pieces = PIECES_A_THREAD * scorer.jobs
        spare = max(1, scorer.block_cells // pieces)

        def search(start: int, stop: int) -> tuple[int, Edges]:
            room = min(top * (stop - start), top + spare)
            counts, columns, scores = (
                np.empty(stop - start, np.int64),
                np.empty(room, np.int32),
                np.empty(room),
            )
            with scorer.scratch() as scratch, self._finders.borrow() as finder:
                done = find_best(
                    query, rows[start:stop], table[start:stop], finder, scratch, (counts, columns, scores)
                )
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
