"""Sets of names, indexed so that the nearest to any other set is found exactly and quickly."""

import numpy as np

from pagekin.engine.pages.features import Tokens
from pagekin.kernels.arrays import Floats, Int32s, Int64s, offsets_of
from pagekin.kernels.cpu.set_index import (
    COMMON,
    COMMON_WORDS,
    IndexArrays,
    fill_index,
    find_ranks,
    nearest_sets,
)
from pagekin.kernels.threads import run_ranges

SET_OF_MEASURE = {"layout": "layout", "style": "classes"}  # The measures that are the Jaccard of one set.


class SetIndex:
    """Queries may come with any token table, as names are matched by their hashes."""

    def __init__(self, sets: Tokens) -> None:
        holders = np.bincount(sets.values, minlength=len(sets.hashes))
        by_rank = np.argsort(-holders, kind="stable")
        ranks = np.empty(len(holders), np.int32)
        ranks[by_rank] = np.arange(len(holders))
        lengths = holders[by_rank]
        lengths[:COMMON] = 0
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
            found[start:stop], scores[start:stop] = nearest_sets(
                sets.offsets[start : stop + 1], sets.values, ranks, spans[start:stop], self._arrays, top
            )

        run_ranges(search, len(spans), jobs, least=512)
        return found, scores
