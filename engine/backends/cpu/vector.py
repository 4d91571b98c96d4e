"""The `vector` measure on the CPU."""

import numpy as np

from pagekin.engine.search.scorer import Scorer
from pagekin.kernels.arrays import Floats, Int32s, UInt64s
from pagekin.kernels.cpu.vectors import score_block, score_pairs
from pagekin.kernels.threads import run_ranges

PAIRS_A_PIECE = 1 << 17  # About a millisecond, which pays for handing it to a thread.


class CpuVectorScorer(Scorer):
    bounds_are_scores = True

    def __init__(self, planes: UInt64s, jobs: int, memory: int) -> None:
        super().__init__(len(planes), jobs, memory)
        self.planes = np.ascontiguousarray(planes)

    def pairs(self, left: Int32s, right: Int32s, cutoff: float = 0.0) -> Floats:
        left, right = np.ascontiguousarray(left, np.int32), np.ascontiguousarray(right, np.int32)
        scores = np.empty(len(left))

        def score(start: int, stop: int) -> None:
            score_pairs(self.planes, left[start:stop], right[start:stop], scores[start:stop])

        run_ranges(score, len(left), self.jobs, PAIRS_A_PIECE)
        self.work["scored"] += scores.size
        return scores

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        rows, columns = np.ascontiguousarray(rows, np.int32), np.ascontiguousarray(columns, np.int32)
        scores = np.empty((len(rows), len(columns)))

        def score(start: int, stop: int) -> None:
            score_block(self.planes, rows[start:stop], columns, scores[start:stop])

        run_ranges(score, len(rows), self.jobs, max(1, PAIRS_A_PIECE // max(1, len(columns))))
        self.work["scored"] += scores.size
        return scores
