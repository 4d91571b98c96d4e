"""Sets of names, indexed so that the nearest to any other set is found exactly and quickly."""

import numpy as np

from pagekin.engine.features import Tokens
from pagekin.kernels.arrays import Floats, Int32s, Int64s, offsets_of
from pagekin.kernels.cpu.set_index import COMMON, COMMON_WORDS, IndexArrays, fill_index, nearest_sets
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

    def nearest(self, sets: Tokens, spans: Int64s, top: int, jobs: int = 1) -> tuple[Int32s, Floats]:
        """Each set's `top` nearest members in its span, best first, and their Jaccard; padded with -1."""
        ranks = np.full(len(sets.hashes), -1, np.int32)
        if len(self._hashes):
            places = np.searchsorted(self._hashes, sets.hashes) % len(self._hashes)
            ranks = np.where(self._hashes[places] == sets.hashes, self._ranks[places], ranks)
        found, scores = np.empty((len(spans), top), np.int32), np.empty((len(spans), top))

        def search(start: int, stop: int) -> None:
            found[start:stop], scores[start:stop] = nearest_sets(
                sets.offsets[start : stop + 1], sets.values, ranks, spans[start:stop], self._arrays, top
            )

        run_ranges(search, len(spans), jobs, least=512)
        return found, scores
