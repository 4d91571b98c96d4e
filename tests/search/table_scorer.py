"""A measure whose scores are looked up, for testing the algorithms apart from any real one."""

import numpy as np

from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.search.scorer import Scorer
from tests.oracles import by_size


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


def collapsed(scores, weights=None, partition=None, **keywords):
    """Distinct pages, and the scores and groups of all the pages that they stand for."""
    weights = np.ones(len(scores), np.int64) if weights is None else weights
    partition = np.zeros(len(scores), np.int32) if partition is None else partition.astype(np.int32)
    page_of = np.repeat(np.arange(len(scores), dtype=np.int32), weights)
    rows = (np.cumsum(weights) - weights).astype(np.int32)
    distinct = Distinct(TableScorer(scores, **keywords), rows, weights, partition, page_of)
    return distinct, scores[np.ix_(page_of, page_of)], partition[page_of]


def labels_of(clusters, size):
    labels = np.full(size, -1)
    for number, pages in enumerate(clusters):
        labels[list(pages)] = number if len(pages) > 1 else -1
    return by_size(labels).tolist()
