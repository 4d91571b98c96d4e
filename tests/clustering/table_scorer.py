"""A measure whose scores are looked up, for testing the algorithms apart from any real one."""

import numpy as np

from pagekin.engine.measures.scorer import Scorer


def scattered_scores(rng, size, decimals=2):
    """Points in a square. Rounding puts some pairs exactly on the threshold."""
    points = rng.random((size, 2)) * 0.7
    return np.round(1 - np.linalg.norm(points[:, None] - points, axis=2), decimals)


class TableScorer(Scorer):
    def __init__(self, scores, *, cheap=False, slack=0.3, memory=1 << 30):
        super().__init__(len(scores), 1, memory)
        self.scores, self.slack, self.bounds_are_scores = scores, 0 if cheap else slack, cheap
        self.asked, self.blocks = [], []

    def pairs(self, left, right, cutoff=0.0):
        assert left.dtype == right.dtype == np.int32
        self.asked += zip(left.tolist(), right.tolist(), strict=True)
        scores = self.scores[left, right]
        return np.where(scores >= cutoff - 1e-9, scores, -1.0)

    def block(self, rows, columns, cutoff=0.0):
        assert rows.dtype == columns.dtype == np.int32
        self.blocks.append(len(rows) * len(columns))
        scores = self.scores[np.ix_(rows, columns)]
        return np.where(scores >= cutoff - 1e-9, scores, -1.0)

    def bounds(self, rows, columns):
        scores = self.block(rows, columns)
        return scores + self.slack * (1 - scores)
