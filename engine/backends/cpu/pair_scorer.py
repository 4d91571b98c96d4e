"""Single pairs and alignments on the CPU, which its searches are built on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pagekin.engine.backends.cpu.pool import Pool
from pagekin.engine.search.blend_scorer import BlendScorer
from pagekin.kernels.arrays import Int32s
from pagekin.kernels.cpu.lcs_block import lcs_lanes, new_masks
from pagekin.kernels.cpu.lcs_intrinsics import LANES
from pagekin.kernels.cpu.pairs import WORK, Rule, Scratch, new_scratch, score_pairs
from pagekin.kernels.pages import TOLERANCE, PageArrays
from pagekin.kernels.threads import run_ranges

LANE_SPEEDUP = 4  # About how many pairs the lanes align while one is aligned alone.


class PairScorer(BlendScorer):
    def __init__(self, pages: PageArrays, weight: float, jobs: int, memory: int) -> None:
        super().__init__(pages, float(weight), jobs, memory)
        longest = int(self.lengths.max(initial=0))
        self._scratch = Pool(lambda: new_scratch(pages, longest))
        self._lane_masks = Pool(lambda: new_masks(pages.symbol_count))
        self._counting = threading.Lock()

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        with self._scratch.borrow() as scratch:
            yield scratch
            with self._counting:
                self.work.update({name: n for name, n in zip(WORK, scratch.work.tolist(), strict=False) if n})
            scratch.work.fill(0)

    def pair_parts(self, left: Int32s, right: Int32s, cutoff: float) -> tuple[Int32s, Int32s]:
        left, right, rule = page_numbers(left), page_numbers(right), Rule(self.weight, cutoff - TOLERANCE)
        overlap, lcs = np.empty(len(left), np.int32), np.empty(len(left), np.int32)

        def score(start: int, stop: int) -> None:
            piece = slice(start, stop)
            with self.scratch() as scratch:
                score_pairs(self.pages, left[piece], right[piece], rule, scratch, overlap[piece], lcs[piece])

        run_ranges(score, len(left), self.jobs, 16 if self.weight else 8192)
        return overlap, lcs

    def lcs_block(self, rows: Int32s, columns: Int32s) -> Int32s:
        """The LCS of a few rows with many columns."""
        if len(rows) < LANES // LANE_SPEEDUP:
            return np.stack([self.pair_parts(np.full_like(columns, row), columns, 0.0)[1] for row in rows])
        lcs = np.empty((len(rows), len(columns)), np.int32)

        def align(start: int, stop: int) -> None:
            for first in range(0, len(rows), LANES):
                band = rows[first : first + LANES]
                lcs[first : first + LANES, start:stop] = self.align_lanes(band, columns[start:stop])

        run_ranges(align, len(columns), self.jobs, 16, most=256)
        return lcs

    def align_lanes(self, rows: Int32s, columns: Int32s) -> Int32s:
        with self._lane_masks.borrow() as masks:
            lcs = lcs_lanes(self.pages.tag_offsets, self.pages.tags, rows, columns, masks)
        with self._counting:
            self.work["pairs aligned"] += len(rows) * len(columns)
            self.work["cells aligned"] += int(self.lengths[rows].sum() * self.lengths[columns].sum())
        return lcs[: len(rows)]


def page_numbers(numbers: Int32s) -> Int32s:
    return np.ascontiguousarray(numbers, np.int32)
