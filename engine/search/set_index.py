"""Sets of names, indexed so that the nearest to any other set is found exactly and quickly."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pagekin.engine.pages.features import Tokens
from pagekin.engine.search import costs
from pagekin.kernels.arrays import Floats, Int32s, Int64s, UInt32s, offsets_of
from pagekin.kernels.cpu.postings import Sets
from pagekin.kernels.cpu.set_index import (
    COMMON,
    COMMON_WORDS,
    IndexArrays,
    fill_index,
    find_ranks,
    nearest_sets,
)
from pagekin.kernels.pages import TOLERANCE
from pagekin.kernels.threads import run_ranges

if TYPE_CHECKING:
    from pagekin.kernels.cpu.dense import Tiles

SET_OF_MEASURE = {"layout": "layout", "style": "classes"}  # The measures that are the Jaccard of one set.
DENSE_FROM = 3e8  # Nanoseconds that the dense kernel would have saved. Short jobs never compile it.


class SetIndex:
    """Queries may come with any token table, as names are matched by their hashes.

    Lists serve them until the work shows that the dense kernel would be quicker.
    """

    def __init__(self, sets: Tokens) -> None:
        holders = np.bincount(sets.values, minlength=len(sets.hashes))
        by_rank = np.argsort(-holders, kind="stable")
        ranks = np.empty(len(holders), np.int32)
        ranks[by_rank] = np.arange(len(holders))
        lengths = holders[by_rank]
        lengths[:COMMON] = 0
        self._sets, self._rank_of = sets, ranks
        self._forgone, self._tiling = 0.0, threading.Lock()
        self._tiles: Tiles | None = None
        self.size = len(sets.offsets) - 1
        self._arrays = IndexArrays(
            np.diff(sets.offsets).astype(np.int32),
            np.zeros((self.size, COMMON_WORDS), np.uint64),
            offsets_of(lengths),
            np.empty(int(lengths.sum()), np.uint32),
        )
        fill_index(sets.offsets, sets.values, ranks, self._arrays)
        by_hash = np.argsort(sets.hashes)
        self._hashes, self._ranks = sets.hashes[by_hash], ranks[by_hash]
        bits = len(by_hash).bit_length() + 1
        self._shift = 64 - bits
        buckets = (self._hashes >> np.uint64(self._shift)).astype(np.int64)
        self._starts = offsets_of(np.bincount(buckets, minlength=1 << bits))

    def nearest(self, sets: Tokens, spans: Int64s, top: int, jobs: int = 1) -> tuple[Int32s, Floats]:
        """Each set's `top` nearest members in its span, best first, and their Jaccard; padded with -1."""
        ranks = find_ranks(sets.hashes, self._hashes, self._ranks, self._starts, self._shift)
        found, scores = np.empty((len(spans), top), np.int32), np.empty((len(spans), top))

        def search(start: int, stop: int) -> None:
            piece, offsets = slice(start, stop), sets.offsets[start : stop + 1]
            if self._forgone > DENSE_FROM:
                found[piece], scores[piece] = self._densely(offsets, sets.values, ranks, spans[piece], top)
                return
            found[piece], scores[piece], met = nearest_sets(
                offsets, sets.values, ranks, spans[piece], self._arrays, top
            )
            dense = costs.dense_cost(stop - start, int(offsets[-1] - offsets[0]), self.size, top)
            self._forgone += costs.WALKED_ENTRY * met - dense

        run_ranges(search, len(spans), jobs, least=512, most=512)
        return found, scores

    def _densely(
        self, offsets: Int64s, values: UInt32s, ranks: Int32s, spans: Int64s, top: int
    ) -> tuple[Int32s, Floats]:
        from pagekin.engine.search.dense_sets import best_columns, tiles_of

        with self._tiling:
            if self._tiles is None:
                members = self._as_sets(self._sets.offsets, self._sets.values, self._rank_of)
                self._tiles = tiles_of(members, self._arrays.sizes, 1, by_size=True)
        table = np.column_stack([np.diff(offsets), np.full(len(spans), -1), spans]).astype(np.int32)
        return best_columns(self._as_sets(offsets, values, ranks), table, self._tiles, top, -TOLERANCE, 1)

    def _as_sets(self, offsets: Int64s, values: UInt32s, ranks: Int32s) -> Sets:
        """An item is a rank plus one, so that no member holds item 0."""
        items = (ranks[values[offsets[0] : offsets[-1]]] + 1).view(np.uint32)
        return Sets(offsets - offsets[0], items, np.arange(len(offsets) - 1, dtype=np.int32), self._weights)

    @cached_property
    def _weights(self) -> Int32s:
        return np.ones(len(self._ranks) + 1, np.int32)
