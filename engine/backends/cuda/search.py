"""The three passes of DBSCAN on GPUs.

Each pass keeps one number a page on the host. A window takes a copy of its own pages' numbers, sweeps
them on its device, and the host merges what comes back, so windows and devices need not wait for each other.
"""

import threading
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pagekin.engine.backends.cpu.search import Families
from pagekin.engine.backends.cuda.batches import Method
from pagekin.engine.backends.cuda.devices import upload
from pagekin.engine.backends.cuda.fleet import Fleet, Job
from pagekin.engine.backends.cuda.grid import Grid
from pagekin.engine.backends.cuda.sweep import Standing, Sweep
from pagekin.engine.backends.cuda.window import Window
from pagekin.engine.search.passes import WHOLE, Share
from pagekin.kernels.arrays import Array, Int32s, Int64s
from pagekin.kernels.cuda.layout import COUNT, JOIN, REACH, TILE, Goal
from pagekin.kernels.pages import TOLERANCE

NO_LABEL = 1 << 40
PROBES = 4


class CudaSearch:
    """Each page is known to be a neighbour of its `pivot`, and to have none outside its family."""

    def __init__(self, fleet: Fleet, method: Callable[[], Method], pivot: Int32s, families: Families) -> None:
        self.fleet, self.method, self.pivot = fleet, method, pivot
        self.pages = np.arange(len(pivot), dtype=np.int32)
        self.partition = np.unique(families.of_page, return_inverse=True)[1].astype(np.int32)
        self.is_dense = families.is_dense
        self._merging = threading.Lock()

    def count(self, rows: Int32s, weights: Int64s, enough: int) -> Int64s:
        weights, pivot = np.asarray(weights, np.int64), self.pivot
        enough = min(enough, int(weights.sum()) + 1)
        known = weights + np.where(
            pivot[pivot] == self.pages, 0, weights[pivot]
        )  # Else it is a follower too.
        np.add.at(known, pivot, np.where(pivot == self.pages, 0, weights))
        missing = np.where(known >= enough, 0, enough - weights)
        missing = self._pass(COUNT, self._by_stars, rows[missing[rows] > 0], self.pages, missing, weights)
        return enough - np.maximum(missing[rows], 0)

    def join(self, rows: Int32s, share: Share = WHOLE) -> Int32s:
        tied = rows[np.isin(self.pivot[rows], rows)]
        roots = self._probed(rows, _lowest_connected(len(self.pages), tied, self.pivot[tied]))
        standing = self.standing(roots)
        # The order does not depend on the memory budget, so different machines agree on the shares.
        ordered = rows[np.argsort(standing.place[rows])]
        # A family that is one component already has nothing left to find.
        components = np.bincount(self.partition[np.unique(roots[rows])])
        ordered = ordered[components[self.partition[ordered]] > 1]
        ours = _deal(ordered, *share)
        return self._pass(JOIN, standing, ours, ordered, roots, standing.group)[rows].astype(np.int32)

    def reach(self, rows: Int32s, cores: Int32s, labels: Int32s) -> Int32s:
        marks = np.full(len(self.pages), NO_LABEL)
        marks[cores] = labels
        least = self._pass(REACH, self._by_stars, rows, cores, np.minimum(marks, marks[self.pivot]), marks)[
            rows
        ]
        return np.where(least == NO_LABEL, -1, least).astype(np.int32)

    def _probed(self, rows: Int32s, roots: Int64s) -> Int64s:
        """The roots, once a few pages of each component have tried the heart of their family's largest.

        That joins most of them for a few pairs each, where tiles would set them against all of its pages.
        """
        sizes, followers = np.bincount(roots)[roots[rows]], np.bincount(self.pivot, minlength=len(roots))
        rows = rows[np.lexsort((-followers[rows], roots[rows], -sizes, self.partition[rows]))]
        families, places = self.partition[rows], np.arange(len(rows))
        hearts = rows[np.searchsorted(families, families)]
        ranks = places - np.maximum.accumulate(np.where(np.diff(roots[rows], prepend=-1), places, 0))
        tries = (ranks < PROBES) & (roots[rows] != roots[hearts])
        method, left, right = self.method(), hearts[tries], rows[tries]
        near = method.scorer.pairs(left, right, method.cutoff + TOLERANCE) >= method.cutoff
        return np.asarray(_lowest_connected(len(roots), roots[left[near]], roots[right[near]])[roots])

    def standing(self, roots: Int64s) -> Standing:
        """Groups, and the pages within each, go by size, so that a tile's pages are alike."""
        pages = self.fleet.pages
        size = np.diff(pages.tag_offsets) if self.method().weight > 0.5 else pages.set_sizes
        heads = np.flatnonzero(roots == self.pages)
        group, place = np.empty_like(roots), np.empty_like(roots)
        group[heads[np.lexsort((size[heads], self.partition[heads]))]] = np.arange(len(heads))
        group = group[roots]
        place[np.argsort(group << 32 | size, kind="stable")] = self.pages
        return Standing(self.partition, group, place, np.bincount(self.pivot, minlength=len(roots)))

    @cached_property
    def _by_stars(self) -> Standing:
        return self.standing(_lowest_connected(len(self.pages), self.pages, self.pivot))

    def _pass(
        self, mode: int, standing: Standing, rows: Int32s, columns: Int32s, start: Int64s, marks: Int64s
    ) -> Int64s:
        """The state of every page once all pairs of `rows` and `columns` are settled."""
        if not len(rows) or not len(columns):
            return start
        rows, columns = (pages[np.argsort(standing.place[pages], kind="stable")] for pages in (rows, columns))

        def attempt() -> Int64s:
            state = start.copy()
            slab_rows, slab_columns = (
                [pages[at] for at in self.fleet.split(pages)] for pages in (rows, columns)
            )

            def open_sides(first: int, second: int) -> Iterator[tuple[Int32s, Int32s]]:
                for down, across in {(first, second), (second, first)}:
                    ours, theirs = slab_rows[down], slab_columns[across]
                    with self._merging:
                        ours = _unsettled(mode, state, marks, ours, theirs)
                    if len(ours):
                        yield ours, theirs

            def sweep(window: Window, job: Job) -> None:
                for ours, theirs in open_sides(job.first, job.second):
                    # Shares are dealt from a fixed list, as other devices change which rows are settled.
                    if job.parts > 1:
                        ours = ours[np.isin(ours, _deal(rows, job.part, job.parts))]
                    if len(ours):
                        self._sweep(mode, window, standing, ours, theirs, state, marks)

            slab_pairs = self._slab_pairs(rows, columns)
            self.fleet.visit((pair for pair in slab_pairs if any(True for _ in open_sides(*pair))), sweep)
            return state

        return self.fleet.shrinking(attempt)

    def _slab_pairs(self, rows: Int32s, columns: Int32s) -> list[tuple[int, int]]:
        """Those with a partition in common, nearest first: crawls keep a site's pages together."""
        if len(self.fleet.slabs) == 1:
            return [(0, 0)]
        shape = len(self.fleet.slabs), len(self.pages)
        ours, theirs = (
            coo_array(
                (np.ones(len(pages), bool), (self.fleet.slab_of(pages), self.partition[pages])), shape
            ).tocsr()
            for pages in (rows, columns)
        )
        pairs = {(int(min(pair)), int(max(pair))) for pair in zip(*(ours @ theirs.T).nonzero(), strict=True)}
        return sorted(pairs, key=lambda pair: (pair[1] - pair[0], pair[0]))

    def _sweep(
        self,
        mode: int,
        window: Window,
        standing: Standing,
        rows: Int32s,
        columns: Int32s,
        state: Int64s,
        marks: Int64s,
    ) -> None:
        device, method, pages = window.device, self.method(), window.numbers
        with self._merging:
            before = state[pages]
        if mode == JOIN:  # A component's root may be outside the window, so its lowest page inside stands in.
            _, lowest, component = np.unique(before, return_index=True, return_inverse=True)
            before = lowest[component]
        goal = Goal(
            mode,
            method.weight,
            method.cutoff,
            upload(device, np.int64, before),
            upload(device, np.int64, marks[pages]),
        )
        sifted = [window.local(side[~self.is_dense[side]]) for side in (rows, columns)]
        if all(map(len, sifted)):
            Sweep(window, method, standing.of(pages), *sifted).run(goal)
        for family in np.unique(self.partition[rows[self.is_dense[rows]]]):
            ours, theirs = (window.local(side[self.partition[side] == family]) for side in (rows, columns))
            if len(theirs):
                Grid(window, method, theirs, len(ours)).link(ours, goal)
        after = method.read(device, goal.state)
        with self._merging:
            if mode == COUNT:
                state[pages] += after - before
            elif mode == REACH:
                state[pages] = np.minimum(state[pages], after)
            elif len(moved := np.flatnonzero(after != before)):
                state[:] = _lowest_connected(len(state), state[pages[moved]], state[pages[after[moved]]])[
                    state
                ]


def _unsettled(mode: int, state: Int64s, marks: Int64s, rows: Int32s, columns: Int32s) -> Int32s:
    """The rows that some column might still change."""
    if not len(columns):
        return rows[:0]
    if mode == JOIN:
        low, high = state[columns].min(), state[columns].max()
        return np.compress((state[rows] != low) | (low != high), rows)
    return np.compress(state[rows] > (marks[columns].min() if mode == REACH else 0), rows)


def _deal(rows: Int32s, part: int, parts: int) -> Int32s:
    """Every so many tiles of rows."""
    return np.compress(np.arange(len(rows)) // TILE % parts == part, rows)


def _lowest_connected(size: int, left: Array, right: Array) -> Int64s:
    """For each page, the lowest that these links connect it to."""
    links = coo_array((np.ones(len(left), bool), (left, right)), (size, size))
    components = connected_components(links, directed=False)[1]
    lowest = np.full(size, size)
    np.minimum.at(lowest, components, np.arange(size))
    found: Int64s = lowest[components]
    return found
