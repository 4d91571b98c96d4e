"""The search for a few pages, which pay neither for an index nor for compiling its kernels."""

import numpy as np

from pagekin.engine.search.passes import WHOLE, Share
from pagekin.engine.search.scorer import Scorer
from pagekin.kernels.arrays import Int32s, Int64s
from pagekin.kernels.pages import TOLERANCE


class AllPairs:
    def __init__(self, scorer: Scorer, threshold: float, partition: Int32s) -> None:
        left, right = np.array(np.nonzero(np.triu(partition[:, None] == partition, 1)), np.int32)
        self.near = np.eye(scorer.size, dtype=bool)
        self.near[left, right] = scorer.pairs(left, right, threshold) >= threshold - TOLERANCE
        self.near |= self.near.T

    def count(self, rows: Int32s, weights: Int64s, enough: int) -> Int64s:
        return np.minimum(self.near[rows] @ weights, enough)

    def join(self, rows: Int32s, share: Share = WHOLE) -> Int32s:
        near, names = self.near[np.ix_(rows, rows)], rows
        while not np.array_equal(least := np.where(near, names, names[:, None]).min(axis=1), names):
            names = least
        return names

    def reach(self, rows: Int32s, cores: Int32s, labels: Int32s) -> Int32s:
        none = labels.max() + 1
        least = np.where(self.near[np.ix_(rows, cores)], labels, none).min(axis=1)
        return np.where(least == none, -1, least).astype(np.int32)
