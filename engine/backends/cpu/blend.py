"""Scores of sets and sequences on the CPU: cuts the work up for the kernels and runs it on threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import numpy as np

from pagekin.engine.backends.cpu.pool import Pool
from pagekin.engine.search.blend_scorer import BlendScorer
from pagekin.engine.search.scorer import Edges, Search
from pagekin.engine.settings.progress import Advance, stage
from pagekin.kernels.arrays import Bytes, Floats, Int32s, Int64s
from pagekin.kernels.cpu.lcs_block import lcs_lanes, new_masks
from pagekin.kernels.cpu.lcs_intrinsics import LANES
from pagekin.kernels.cpu.pairs import WORK, Rule, Scratch, new_scratch, score_pairs
from pagekin.kernels.cpu.score_block import Columns, blend_bounds, blend_tile, index_columns, jaccard_rows
from pagekin.kernels.pages import RULED_OUT, TOLERANCE, PageArrays, Stars
from pagekin.kernels.threads import run_each, run_ranges

if TYPE_CHECKING:
    from pagekin.engine.backends.cpu.indexed import IndexedColumns

TEXT_TAGS_A_PIECE = 1 << 18  # A piece's tags and carries stay in the second-level cache.
LANE_SPEEDUP = 4  # About how many pairs the lanes align while one is aligned alone.
INDEX_FROM = 1 << 16  # Pairs. Fewer do not pay for an index, or for compiling its kernels.
SAMPLED = 128


class CpuBlendScorer(BlendScorer):
    def __init__(self, pages: PageArrays, weight: float, jobs: int, memory: int) -> None:
        super().__init__(pages, float(weight), jobs, memory)
        longest = int(self.lengths.max(initial=0))
        self._scratch = Pool(lambda: new_scratch(pages, longest))
        self._lane_masks = Pool(lambda: new_masks(pages.symbol_count))
        self._columns: Columns | None = None
        self._indexed: IndexedColumns | None = None
        self._counting = threading.Lock()

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        with self._scratch.borrow() as scratch:
            yield scratch
            with self._counting:
                self.work.update({name: n for name, n in zip(WORK, scratch.work.tolist(), strict=False) if n})
            scratch.work.fill(0)

    def pair_parts(self, left: Int32s, right: Int32s, cutoff: float) -> tuple[Int32s, Int32s]:
        left, right, rule = _pages(left), _pages(right), Rule(self.weight, cutoff - TOLERANCE)
        overlap, lcs = np.empty(len(left), np.int32), np.empty(len(left), np.int32)

        def score(start: int, stop: int) -> None:
            piece = slice(start, stop)
            with self.scratch() as scratch:
                score_pairs(self.pages, left[piece], right[piece], rule, scratch, overlap[piece], lcs[piece])

        run_ranges(score, len(left), self.jobs, 16 if self.weight else 1024)
        return overlap, lcs

    def lcs_block(self, rows: Int32s, columns: Int32s) -> Int32s:
        """The LCS of a few rows with many columns."""
        if len(rows) < LANES // LANE_SPEEDUP:
            return np.stack([self.pair_parts(np.full_like(columns, row), columns, 0.0)[1] for row in rows])
        lcs = np.empty((len(rows), len(columns)), np.int32)

        def align(start: int, stop: int) -> None:
            for first in range(0, len(rows), LANES):
                band = rows[first : first + LANES]
                lcs[first : first + LANES, start:stop] = self._align_lanes(band, columns[start:stop])

        run_ranges(align, len(columns), self.jobs, 16, most=256)
        return lcs

    def _align_lanes(self, rows: Int32s, columns: Int32s) -> Int32s:
        with self._lane_masks.borrow() as masks:
            lcs = lcs_lanes(self.pages.tag_offsets, self.pages.tags, rows, columns, masks)
        with self._counting:
            self.work["pairs aligned"] += len(rows) * len(columns)
            self.work["cells aligned"] += int(self.lengths[rows].sum() * self.lengths[columns].sum())
        return lcs[: len(rows)]

    def bounds(self, rows: Int32s, columns: Int32s) -> Floats:
        self.work["pairs bounded"] += len(rows) * len(columns)
        return self._from_jaccards(_pages(rows), _pages(columns), bounded=self.weight > 0)

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        rows, columns = _pages(rows), _pages(columns)
        if self.weight > 0 and (cutoff > 0 or len(rows) < LANES // LANE_SPEEDUP):
            scores = self.bounds(rows, columns)
            row, column = np.nonzero(scores >= cutoff - TOLERANCE)
            cells = np.dot(self.lengths[rows[row]].astype(float), self.lengths[columns[column]])
            lanes = self.lengths[rows].sum(dtype=float) * max(1, LANES / max(1, len(rows)))
            if LANE_SPEEDUP * cells <= lanes * self.lengths[columns].sum():
                scores.fill(RULED_OUT)
                scores[row, column] = self.pairs(rows[row], columns[column], cutoff)
                return scores
        scores = self._from_jaccards(rows, columns, bounded=False)
        if self.weight > 0:
            self._blend_lanes(rows, columns, scores, upper_half=False)
        self.work["pairs scored"] += scores.size
        return scores

    def matrix(self, pages: Int32s, cutoff: float = 0.0) -> Floats:
        if self.weight > 0 and cutoff > 0:
            return super().matrix(pages, cutoff)
        pages = _pages(pages)
        scores = self._from_jaccards(pages, pages, bounded=False)
        if self.weight > 0:
            self._blend_lanes(pages, pages, scores, upper_half=True)
        self.work["pairs scored"] += len(pages) * (len(pages) - 1) // 2
        return scores

    def nearest(self, rows: Int32s, columns: Int32s, top: int, cutoff: float = 0.0) -> tuple[Int64s, Floats]:
        if len(rows) * len(columns) < INDEX_FROM:
            return super().nearest(rows, columns, top, cutoff)
        positions, scores = np.full((len(rows), top), -1), np.full((len(rows), top), float(RULED_OUT))
        for row, column, found in self._index(columns).best(_pages(rows), top, cutoff):
            rank = np.arange(len(row)) - np.searchsorted(row, row)
            positions[row, rank], scores[row, rank] = column, found
        return positions, scores

    def pairs_above(
        self, rows: Int32s, columns: Int32s, cutoff: float, later_only: bool = False
    ) -> Iterator[Edges]:
        if len(rows) * len(columns) < INDEX_FROM or self._lanes_pay(rows, columns, cutoff):
            return super().pairs_above(rows, columns, cutoff, later_only)
        return self._index(columns).best(_pages(rows), len(columns), cutoff, later_only)

    def mark_near(self, pages: Int32s, cutoff: float, bits: Bytes, advance: Advance) -> None:
        if len(pages) ** 2 < INDEX_FROM or self._lanes_pay(pages, pages, cutoff):
            super().mark_near(pages, cutoff, bits, advance)
        elif self.weight == 0:
            self._index(pages).mark_near(cutoff, bits, advance)
        else:
            order, done = np.argsort(pages), 0
            for row, column, _ in self.pairs_above(pages[order], pages[order], cutoff, later_only=True):
                for i, j in ((order[row], order[column]), (order[column], order[row])):
                    np.bitwise_or.at(bits, (i, j >> 3), (1 << (j & 7)).astype(np.uint8))
                reached = int(row.max(initial=done))
                advance(reached - done)
                done = reached
            advance(len(pages) - done)

    def _lanes_pay(self, rows: Int32s, columns: Int32s, cutoff: float) -> bool:
        """Whether so many pairs pass their bounds that aligning all of them in lanes is quicker."""
        if self.weight == 0:
            return False
        random = np.random.default_rng(0)
        bounds = self.bounds(random.choice(rows, SAMPLED), random.choice(columns, SAMPLED))
        return bool(LANE_SPEEDUP * np.mean(bounds >= cutoff - TOLERANCE) > 1)

    def _index(self, columns: Int32s) -> "IndexedColumns":
        from pagekin.engine.backends.cpu.indexed import IndexedColumns

        if self._indexed is None or not np.array_equal(self._indexed.columns, columns):
            self._indexed = IndexedColumns(self, np.array(columns, np.int32), self.scratch)
        return self._indexed

    def search_from(self, stars: Stars, threshold: float, partition: Int32s) -> Search:
        from pagekin.engine.backends.cpu.search import CpuSearch

        return CpuSearch(self, stars, threshold, partition)

    def _from_jaccards(self, rows: Int32s, columns: Int32s, bounded: bool) -> Floats:
        indexed = self._columns
        if indexed is None or not np.array_equal(
            indexed.pages, columns
        ):  # Callers mostly keep their columns.
            indexed = self._columns = index_columns(self.pages, columns.copy())
        scores = np.empty((len(rows), len(columns)))

        def score(start: int, stop: int) -> None:
            jaccard_rows(self.pages, rows[start:stop], indexed, scores[start:stop])
            if bounded:
                blend_bounds(self.pages, rows[start:stop], columns, self.weight, scores[start:stop])

        run_ranges(score, len(rows), self.jobs, 1 + 100_000 // (len(columns) + 200))
        return scores

    def _blend_lanes(self, rows: Int32s, columns: Int32s, jaccards: Floats, upper_half: bool) -> None:
        """Turn Jaccards into scores, in place. With `upper_half`, rows and columns are the same pages."""
        by_length = np.argsort(-self.lengths[rows], kind="stable")
        across = by_length if upper_half else np.arange(len(columns))
        piece_of = np.cumsum(self.lengths[columns[across]] + 64) // TEXT_TAGS_A_PIECE
        cuts = [0, *(np.flatnonzero(np.diff(piece_of)) + 1).tolist(), len(columns)]
        bands = -(-len(rows) // LANES)

        def align(task: int) -> None:
            first, piece = LANES * (task // (len(cuts) - 1)), task % (len(cuts) - 1)
            start = max(cuts[piece], first) if upper_half else cuts[piece]
            i, j = by_length[first : first + LANES], across[start : cuts[piece + 1]]
            if len(j):
                lcs = self._align_lanes(rows[i], columns[j])
                lengths = self.lengths[rows[i]], self.lengths[columns[j]]
                blend_tile(lcs, lengths, self.weight, (i, j), start - first if upper_half else -1, jaccards)
            advance(1)

        with stage("score", bands * (len(cuts) - 1)) if upper_half else nullcontext(int) as advance:
            run_each(align, bands * (len(cuts) - 1), self.jobs)


def _pages(numbers: Int32s) -> Int32s:
    return np.ascontiguousarray(numbers, np.int32)
