"""Scores of sets and sequences on the CPU: cuts the work up for the kernels and runs it on threads."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING

import numpy as np

from pagekin.engine.backends.cpu.pair_scorer import LANE_SPEEDUP, PairScorer, page_numbers
from pagekin.engine.search.by_blocks import mark_edges
from pagekin.engine.search.passes import Search
from pagekin.engine.search.scores import Edges
from pagekin.engine.settings.progress import Advance, stage
from pagekin.kernels.arrays import Bytes, Floats, Int32s, Int64s
from pagekin.kernels.cpu.lcs_intrinsics import LANES
from pagekin.kernels.cpu.score_block import blend_tile
from pagekin.kernels.pages import RULED_OUT, TOLERANCE, Stars
from pagekin.kernels.threads import run_each

if TYPE_CHECKING:
    from pagekin.engine.backends.cpu.columns import Columns

TEXT_TAGS_A_PIECE = 1 << 18  # A piece's tags and carries stay in the second-level cache.
INDEX_FROM = 1 << 16  # Pairs. Fewer do not pay for an index, or for compiling its kernels.
SAMPLED = 128


class CpuBlendScorer(PairScorer):
    _kept: "Columns | None" = None

    def bounds(self, rows: Int32s, columns: Int32s) -> Floats:
        self.work["pairs bounded"] += len(rows) * len(columns)
        return self._columns(columns).jaccards(page_numbers(rows), bounded=self.weight > 0)

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        rows, columns = page_numbers(rows), page_numbers(columns)
        if self.weight > 0 and (cutoff > 0 or len(rows) < LANES // LANE_SPEEDUP):
            scores = self.bounds(rows, columns)
            row, column = np.nonzero(scores >= cutoff - TOLERANCE)
            cells = np.dot(self.lengths[rows[row]].astype(float), self.lengths[columns[column]])
            lanes = self.lengths[rows].sum(dtype=float) * max(1, LANES / max(1, len(rows)))
            if LANE_SPEEDUP * cells <= lanes * self.lengths[columns].sum():
                scores.fill(RULED_OUT)
                scores[row, column] = self.pairs(rows[row], columns[column], cutoff)
                return scores
        scores = self._columns(columns).jaccards(rows, bounded=False)
        if self.weight > 0:
            self._blend_lanes(rows, columns, scores, upper_half=False)
        self.work["pairs scored"] += scores.size
        return scores

    def matrix(self, pages: Int32s, cutoff: float = 0.0) -> Floats:
        if self.weight > 0 and cutoff > 0:
            return super().matrix(pages, cutoff)
        pages = page_numbers(pages)
        scores = self._columns(pages).jaccards(pages, bounded=False)
        if self.weight > 0:
            self._blend_lanes(pages, pages, scores, upper_half=True)
        self.work["pairs scored"] += len(pages) * (len(pages) - 1) // 2
        return scores

    def nearest(self, rows: Int32s, columns: Int32s, top: int, cutoff: float = 0.0) -> tuple[Int64s, Floats]:
        if len(rows) * len(columns) < INDEX_FROM:
            return super().nearest(rows, columns, top, cutoff)
        return self._columns(columns).nearest(page_numbers(rows), top, cutoff)

    def pairs_above(
        self, rows: Int32s, columns: Int32s, cutoff: float, later_only: bool = False
    ) -> Iterator[Edges]:
        if len(rows) * len(columns) < INDEX_FROM or self._lanes_pay(rows, columns, cutoff):
            return super().pairs_above(rows, columns, cutoff, later_only)
        return self._columns(columns).pairs_above(page_numbers(rows), cutoff, later_only)

    def mark_near(self, pages: Int32s, cutoff: float, bits: Bytes, advance: Advance) -> None:
        if len(pages) ** 2 < INDEX_FROM or self._lanes_pay(pages, pages, cutoff):
            super().mark_near(pages, cutoff, bits, advance)
        elif self.weight == 0:
            self._columns(pages).mark_near(slice(None), cutoff, bits, advance)
        else:
            order = np.argsort(pages)
            mark_edges(self.pairs_above(pages[order], pages[order], cutoff, True), order, bits, advance)

    def mark_rows(self, pages: Int32s, rows: slice, cutoff: float, bits: Bytes) -> None:
        if self.weight:
            super().mark_rows(pages, rows, cutoff, bits)
        else:
            self._columns(pages).mark_near(rows, cutoff, bits, lambda done: None)

    def _lanes_pay(self, rows: Int32s, columns: Int32s, cutoff: float) -> bool:
        """Whether so many pairs pass their bounds that aligning all of them in lanes is quicker."""
        if self.weight == 0:
            return False
        random = np.random.default_rng(0)
        bounds = self.bounds(random.choice(rows, SAMPLED), random.choice(columns, SAMPLED))
        return bool(LANE_SPEEDUP * np.mean(bounds >= cutoff - TOLERANCE) > 1)

    def _columns(self, pages: Int32s) -> "Columns":
        from pagekin.engine.backends.cpu.columns import Columns

        kept = self._kept
        if kept is None or not np.array_equal(kept.pages, pages):  # Callers mostly keep their columns.
            kept = self._kept = Columns(self, np.array(pages, np.int32))
        return kept

    def search_from(self, stars: Stars, threshold: float, partition: Int32s) -> Search:
        from pagekin.engine.backends.cpu.search import CpuSearch

        return CpuSearch(self, stars, threshold, partition)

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
                lcs = self.align_lanes(rows[i], columns[j])
                lengths = self.lengths[rows[i]], self.lengths[columns[j]]
                blend_tile(lcs, lengths, self.weight, (i, j), start - first if upper_half else -1, jaccards)
            advance(1)

        with stage("score", bands * (len(cuts) - 1)) if upper_half else nullcontext(int) as advance:
            run_each(align, bands * (len(cuts) - 1), self.jobs)
