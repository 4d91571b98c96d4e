"""DBSCAN's passes for any measure, from its upper bounds and its scores of single pairs.

A costly measure is asked only about pairs that pass their bound and can still change the answer, the
likeliest first. Where the bounds are the scores, whole blocks are settled at once.
"""

from collections.abc import Iterator

import numpy as np

from pagekin.engine.search.joined_sets import JoinedSets, places_by_value
from pagekin.engine.search.passes import WHOLE, Share
from pagekin.engine.search.scores import Decider, Scores
from pagekin.kernels.arrays import Array, Bools, Floats, Int32s, Int64s
from pagekin.kernels.pages import TOLERANCE
from pagekin.kernels.threads import stop_if_asked

BYTES_A_CELL = 96  # A bound and, if it passes, its entries in the sorted lists of candidates.
MOST_CELLS = 1 << 20  # Larger blocks fall out of the cache.
PACK_PAGES = 256  # Small partitions are searched together, so that calls stay few and fill the cores.
COUNTED_COLUMNS = 2048
FIRST_TRIES = (1, 2, 4, 8)  # Candidates a page in each pass that comes before the exhaustive one.
NO_LABEL = np.iinfo(np.int32).max


class BoundedSearch:
    def __init__(self, scorer: Scores, threshold: float, partition: Int32s) -> None:
        self.scorer = scorer
        self.threshold = threshold
        self.partition = partition
        self.decide = scorer.decide if isinstance(scorer, Decider) else self._decide_by_score
        self.cells = max(1, min(MOST_CELLS, scorer.memory // BYTES_A_CELL))
        _, group, sizes = np.unique(partition, return_inverse=True, return_counts=True)
        starts = np.cumsum(sizes) - sizes
        self.pack = np.where(sizes >= PACK_PAGES, -1 - starts, starts // PACK_PAGES)[group]

    def count(self, rows: Int32s, weights: Int64s, enough: int) -> Int64s:
        totals = weights[rows].astype(np.int64)
        for places, columns in self._packs(rows, np.arange(self.scorer.size, dtype=np.int32)):
            step = COUNTED_COLUMNS if self.scorer.bounds_are_scores else len(columns)
            for start in range(0, len(columns), step):
                some = columns[start : start + step].astype(np.int32)
                for block in self._blocks(places[totals[places] < enough], len(some)):
                    totals[block] += self._count_block(rows[block], some, weights, enough - totals[block])
        return np.minimum(totals, enough)

    def join(self, rows: Int32s, share: Share = WHOLE) -> Int32s:
        names = rows.copy()
        for places, _ in self._packs(rows, rows):
            pages = rows[places]
            names[places] = pages[_Joiner(self, pages, places % share.parts == share.part).run()]
        return names

    def reach(self, rows: Int32s, cores: Int32s, labels: Int32s) -> Int32s:
        least = np.full(len(rows), NO_LABEL, np.int32)
        for places, core_places in self._packs(rows, cores):
            for block in self._blocks(places, len(core_places)):
                least[block] = self._reach_block(rows[block], cores[core_places], labels[core_places])
        _, places, core_places = np.intersect1d(rows, cores, return_indices=True)
        least[places] = np.minimum(least[places], labels[core_places])
        return np.where(least == NO_LABEL, np.int32(-1), least)

    def candidates(self, rows: Int32s, columns: Int32s) -> tuple[Bools, Floats]:
        """Which pairs of different pages may be neighbours, and their bounds. `columns` is ascending."""
        stop_if_asked()
        if self.scorer.bounds_are_scores:
            bounds = self.scorer.block(rows, columns, self.threshold)
        else:
            bounds = self.scorer.bounds(rows, columns)
        possible = bounds >= self.threshold - TOLERANCE
        if self.pack[rows[0]] >= 0:
            possible &= self.partition[rows][:, None] == self.partition[columns]
        own = np.minimum(np.searchsorted(columns, rows), len(columns) - 1)
        possible[np.arange(len(rows)), own] &= columns[own] != rows
        return possible, bounds

    def rows_a_block(self, columns: int) -> int:
        return max(1, self.cells // max(1, columns))

    def _decide_by_score(self, left: Int32s, right: Int32s, threshold: float) -> Bools:
        return self.scorer.pairs(left, right, threshold) >= threshold - TOLERANCE

    def _blocks(self, rows: Array, columns: int) -> Iterator[Array]:
        step = self.rows_a_block(columns)
        return (rows[start : start + step] for start in range(0, len(rows), step))

    def _packs(self, rows: Int32s, columns: Int32s) -> Iterator[tuple[Array, Array]]:
        """The places in `rows` and in `columns` of each pack of whole partitions that both have."""
        column_places = places_by_value(self.pack[columns])
        for pack, places in places_by_value(self.pack[rows]).items():
            if pack in column_places:
                yield places, column_places[pack]

    def _count_block(self, rows: Int32s, columns: Int32s, weights: Int64s, wanted: Int64s) -> Int64s:
        possible, bounds = self.candidates(rows, columns)
        if self.scorer.bounds_are_scores:
            return np.asarray(np.einsum("ij,j->i", possible, weights[columns]))
        found = np.zeros(len(rows), np.int64)
        row, place = np.nonzero(possible)
        order = np.lexsort((-bounds[row, place], row))
        row, column = row[order], columns[place[order]]
        for turn in _turns(row):
            tried = turn[found[row[turn]] < wanted[row[turn]]]
            if len(tried):
                near = tried[self.decide(rows[row[tried]], column[tried], self.threshold)]
                np.add.at(found, row[near], weights[column[near]])
        return found

    def _reach_block(self, rows: Int32s, cores: Int32s, labels: Int32s) -> Int32s:
        possible, bounds = self.candidates(rows, cores)
        if self.scorer.bounds_are_scores:
            return np.asarray(np.where(possible, labels, NO_LABEL).min(axis=1))
        least = np.full(len(rows), NO_LABEL, np.int32)
        row, core = np.nonzero(possible)
        order = np.lexsort((-bounds[row, core], labels[core], row))
        row, core = row[order], core[order]
        for turn in _turns(row):
            tried = turn[least[row[turn]] == NO_LABEL]
            if len(tried):
                near = tried[self.decide(rows[row[tried]], cores[core[tried]], self.threshold)]
                np.minimum.at(least, row[near], labels[core[near]])
        return least


class _Joiner:
    """The components of one pack. Pages go by their place in it.

    A pair belongs to the share that owns its first page.
    """

    def __init__(self, search: BoundedSearch, pages: Int32s, owned: Bools) -> None:
        self.search = search
        self.pages = pages
        self.owned = owned
        self.sets = JoinedSets(len(pages))
        self.tried = np.zeros(0, np.int64)  # Sorted keys of the pairs that the first passes took.

    def run(self) -> Array:
        if not self.search.scorer.bounds_are_scores:
            for tries in FIRST_TRIES:
                if not self._try_likeliest(tries):
                    break
        self._sweep()
        return self.sets.roots

    def _try_likeliest(self, tries: int) -> bool:
        """Try each page's best few links to other sets, and say whether any held.

        A pair that would fail need never be scored once other pairs have joined its pages.
        """
        roots, everyone = self.sets.roots, np.arange(len(self.pages))
        sizes = np.bincount(roots)
        outside = (roots != sizes.argmax()) | (sizes.max() == 1)  # The others will find the largest set.
        rows = np.flatnonzero(self.owned & outside)
        step, keys, likelihoods = self.search.rows_a_block(len(everyone)), [], []
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            possible, bounds = self.search.candidates(self.pages[block], self.pages)
            bounds = np.where(possible & (roots[block][:, None] != roots), bounds, -1.0)
            for first, second in (np.divmod(self.tried, len(everyone))[::way] for way in (1, -1)):
                place = np.minimum(np.searchsorted(block, first), len(block) - 1)
                here = block[place] == first
                bounds[place[here], second[here]] = -1.0
            for _ in range(tries):
                best = (everyone[: len(block)], bounds.argmax(axis=1))
                found = bounds[best] > -1.0
                keys.append(self._keys(block[found], best[1][found]))
                likelihoods.append(bounds[best][found])
                bounds[best] = -1.0
        if not keys:
            return False
        chosen, first_seen = np.unique(np.concatenate(keys), return_index=True)
        self.tried = np.union1d(self.tried, chosen)
        return self._settle(chosen, np.concatenate(likelihoods)[first_seen])

    def _sweep(self) -> None:
        """Compare every owned page with all that it has not met, skipping a set's own pages as a whole."""
        waiting = self.owned.copy()
        while len(rows := np.flatnonzero(waiting)):
            roots = self.sets.roots
            largest = np.bincount(roots[rows]).argmax()
            members = rows[roots[rows] == largest]
            wanted = waiting | ~self.owned
            if len(members) >= self.search.rows_a_block(int(np.count_nonzero(wanted))):
                rows, wanted = members, wanted & (roots != largest)
            wanted[: rows[0]] &= self.owned[: rows[0]]
            columns = np.flatnonzero(wanted)
            rows = rows[: self.search.rows_a_block(len(columns))]
            waiting[rows] = False
            if len(columns):
                self._sweep_block(rows, columns, waiting)

    def _sweep_block(self, rows: Array, columns: Array, waiting: Bools) -> None:
        possible, bounds = self.search.candidates(self.pages[rows], self.pages[columns])
        row, column = np.divmod(np.flatnonzero(possible), len(columns))
        left, right = rows[row], columns[column]
        if self.search.scorer.bounds_are_scores:
            return self.sets.join(left, right)
        keys = self._keys(left, right)
        fresh = ((left < right) | waiting[right]) & self.sets.apart(left, right)
        fresh[fresh] = ~np.isin(keys[fresh], self.tried)
        self._settle(keys[fresh], bounds[row[fresh], column[fresh]])

    def _settle(self, keys: Int64s, bounds: Floats) -> bool:
        """Decide pairs in waves, which grow while they join nothing. Says whether any joined."""
        left, right = np.divmod(keys[np.argsort(-bounds, kind="stable")], len(self.pages))
        least = max(4 * self.search.scorer.jobs, len(self.pages) // 64)
        start, size, joined = 0, least, False
        while start < len(keys):
            a, b = left[start : start + size], right[start : start + size]
            start, size = start + size, 2 * size
            apart = self.sets.apart(a, b)
            if apart.any():
                a, b = a[apart], b[apart]
                near = self.search.decide(self.pages[a], self.pages[b], self.search.threshold)
                if near.any():
                    self.sets.join(a[near], b[near])
                    size, joined = max(least, size // 4), True
        return joined

    def _keys(self, left: Array, right: Array) -> Int64s:
        return np.asarray(
            np.minimum(left, right).astype(np.int64) * len(self.pages) + np.maximum(left, right)
        )


def _turns(row: Array) -> Iterator[Array]:
    """Places in an ascending list of rows: each row's first entry, then its next two, its next four..."""
    rank = np.arange(len(row)) - np.searchsorted(row, row)
    yield from places_by_value(np.log2(rank + 1).astype(np.int8)).values()
