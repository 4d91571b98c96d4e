"""Disjoint sets of pages, handled a whole array at a time."""

import numpy as np

from pagekin.kernels.arrays import Array, Int32s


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


def places_by_value(values: Array) -> dict[int, Array]:
    """The members of each set, ascending, from the name of each one's set."""
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def without_loners(names: Array, weights: Array) -> Int32s:
    """Labels from the names of sets: -1 for a set that stands for a single page."""
    return np.where(np.bincount(names, weights)[names] > 1, names, -1).astype(np.int32)
