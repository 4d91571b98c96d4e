"""Union-find on whole arrays of links at a time."""

import numpy as np

from pagekin.kernels.arrays import Array


class JoinedSets:
    """`roots[i]` is always the least member of the set that holds `i`."""

    def __init__(self, size: int) -> None:
        self.roots: Array = np.arange(size, dtype=np.int32)

    def apart(self, left: Array, right: Array) -> Array:
        return np.asarray(self.roots[left] != self.roots[right])

    def join(self, left: Array, right: Array) -> None:
        while (apart := self.apart(left, right)).any():
            left, right = self.roots[left[apart]], self.roots[right[apart]]
            np.minimum.at(self.roots, np.maximum(left, right), np.minimum(left, right))
            while not np.array_equal(higher := self.roots[self.roots], self.roots):
                self.roots = higher
