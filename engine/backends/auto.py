"""The back end `auto`, whose scorers hand each stage to the dispatcher."""

import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.backends.dispatcher import Dispatcher
from pagekin.engine.search import by_blocks
from pagekin.engine.search.blend_scorer import BlendScorer
from pagekin.engine.search.passes import WHOLE, Search, Share
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.search.scores import Edges
from pagekin.engine.search.stars import find_stars
from pagekin.engine.settings.progress import Advance
from pagekin.kernels.arrays import Bytes, Floats, Int32s, Int64s, UInt64s, offsets_of
from pagekin.kernels.pages import PageArrays

T = TypeVar("T")

LEAST_ROWS = 16  # In a slice.
LEAST_BAND = 64  # Where all pairs are aligned: fewer rows would be too unlike in length to share lanes.


class AutoBackend(Dispatcher):
    name = "auto"

    def blend_scorer(self, pages: PageArrays, weight: float) -> Scorer:
        return AutoScorer(self, lambda backend: backend.blend_scorer(pages, weight))

    def vector_scorer(self, planes: UInt64s) -> Scorer:
        return AutoScorer(self, lambda backend: backend.vector_scorer(planes))


class AutoScorer(Scorer):
    """Single pairs, bounds, and blocks that need no alignment stay on the CPU: handling their results is
    most of their cost, and the host would have to do that anyway."""

    def __init__(self, dispatcher: Dispatcher, make: Callable[[Backend], Scorer]) -> None:
        self.dispatcher, self._make, self._cpu = dispatcher, make, make(dispatcher.cpu)
        self._gpu: Scorer | None = None
        self._making = threading.Lock()
        super().__init__(self._cpu.size, self._cpu.jobs, self._cpu.memory)
        self.work, self.bounds_are_scores, self.pages = (
            self._cpu.work,
            self._cpu.bounds_are_scores,
            self._cpu.pages,
        )

    def pairs(self, left: Int32s, right: Int32s, cutoff: float = 0.0) -> Floats:
        return self._cpu.pairs(left, right, cutoff)

    def bounds(self, rows: Int32s, columns: Int32s) -> Floats:
        return self._cpu.bounds(rows, columns)

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        if self.bounds_are_scores:
            return self._cpu.block(rows, columns, cutoff)
        scores = np.empty((len(rows), len(columns)))

        def fill(scorer: Scorer, some: slice) -> None:
            scores[some] = scorer.block(rows[some], columns, cutoff)

        self._for_rows("scores", np.full(len(rows), len(columns)), fill, LEAST_BAND)
        return scores

    def matrix(self, pages: Int32s, cutoff: float = 0.0) -> Floats:
        return self._cpu.matrix(pages, cutoff) if self.bounds_are_scores else super().matrix(pages, cutoff)

    def fill_matrix(self, pages: Int32s, cutoff: float, scores: Floats, advance: Advance) -> None:
        def fill(scorer: Scorer, some: slice) -> None:
            if some.stop == len(pages) and some.stop - some.start > LEAST_BAND:
                scorer.fill_matrix(pages[some], cutoff, scores[some, some], advance)
            else:
                advance(by_blocks.fill_band(scorer, pages, some, cutoff, scores))

        self._for_rows("scores", np.arange(len(pages), 0, -1), fill, LEAST_BAND)

    def nearest(self, rows: Int32s, columns: Int32s, top: int, cutoff: float = 0.0) -> tuple[Int64s, Floats]:
        positions, scores = np.empty((len(rows), top), np.int64), np.empty((len(rows), top))

        def fill(scorer: Scorer, some: slice) -> None:
            positions[some], scores[some] = scorer.nearest(rows[some], columns, top, cutoff)

        self._for_rows("nearest", np.full(len(rows), len(columns)), fill)
        return positions, scores

    def pairs_above(
        self, rows: Int32s, columns: Int32s, cutoff: float, later_only: bool = False
    ) -> Iterator[Edges]:
        firsts, done = np.searchsorted(columns, rows, "right") if later_only else np.zeros_like(rows), 0

        def search(backend: Backend, some: slice) -> Iterator[Edges]:
            start = max(some.start, done)  # The GPU may have failed after giving some of these rows.
            for row, column, scores in self.on(backend).pairs_above(
                rows[start : some.stop], columns, cutoff, later_only
            ):
                yield start + row, column, scores

        for edges in self.dispatcher.in_slices("near", offsets_of(len(columns) - firsts), LEAST_ROWS, search):
            done = int(edges[0].max(initial=done - 1)) + 1
            yield edges

    def mark_near(self, pages: Int32s, cutoff: float, bits: Bytes, advance: Advance) -> None:
        if not self.bounds_are_scores:
            order = np.argsort(pages)
            edges = self.pairs_above(pages[order], pages[order], cutoff, later_only=True)
            return by_blocks.mark_edges(edges, order, bits, advance)

        def mark(scorer: Scorer, some: slice) -> None:
            height = max(LEAST_ROWS, 32 * self.block_cells // len(pages))
            for start in range(some.start, some.stop, height):
                scorer.mark_rows(pages, slice(start, min(start + height, some.stop)), cutoff, bits)
            advance(some.stop - some.start)

        self._for_rows("near", np.full(len(pages), len(pages)), mark)

    def search(self, threshold: float, partition: Int32s) -> Search:
        stars = find_stars(self._cpu, threshold, partition) if isinstance(self._cpu, BlendScorer) else None

        def search(backend: Backend) -> Search:
            scorer = self.on(backend)
            if stars and isinstance(scorer, BlendScorer):
                return scorer.search_from(stars, threshold, partition)
            return scorer.search(threshold, partition)

        return RacedSearch(self.dispatcher, search)

    def on(self, backend: Backend) -> Scorer:
        if backend is self.dispatcher.cpu:
            return self._cpu
        with self._making:
            if self._gpu is None:
                self._gpu = self._make(backend)
                self._gpu.work = self.work
            return self._gpu

    def _for_rows(
        self, job: str, pairs: Int64s, work: Callable[[Scorer, slice], None], least_rows: int = LEAST_ROWS
    ) -> None:
        """`pairs` has each row's."""

        def run(backend: Backend, some: slice) -> tuple[()]:
            work(self.on(backend), some)
            return ()

        list(self.dispatcher.in_slices(job, offsets_of(pairs), least_rows, run))


class RacedSearch:
    """A pass has no slices that cost both back ends alike: each link that is found spares later pairs."""

    def __init__(self, dispatcher: Dispatcher, make: Callable[[Backend], Search]) -> None:
        self._dispatcher, self._make = dispatcher, make
        self._searches: dict[str, Search] = {}

    def count(self, rows: Int32s, weights: Int64s, enough: int) -> Int64s:
        return self._race(lambda search: search.count(rows, weights, enough))

    def join(self, rows: Int32s, share: Share = WHOLE) -> Int32s:
        if share != WHOLE:  # Back ends cut their shares differently, so all machines must use the same.
            return self._on(self._dispatcher.cpu).join(rows, share)
        return self._race(lambda search: search.join(rows))

    def reach(self, rows: Int32s, cores: Int32s, labels: Int32s) -> Int32s:
        return self._race(lambda search: search.reach(rows, cores, labels))

    def _race(self, work: Callable[[Search], T]) -> T:
        return self._dispatcher.first_to_end("search", lambda backend: work(self._on(backend)))

    def _on(self, backend: Backend) -> Search:
        if backend.name not in self._searches:
            self._searches[backend.name] = self._make(backend)
        return self._searches[backend.name]
