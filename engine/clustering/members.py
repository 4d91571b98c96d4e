"""Pages listed cluster by cluster."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Bools, Int32s, Int64s, offsets_of


class Members(NamedTuple):
    """Cluster `c` is `pages[offsets[c]:offsets[c + 1]]`, ascending."""

    offsets: Int64s
    pages: Int32s

    @classmethod
    def of(cls, labels: Array) -> "Members":
        pages = np.flatnonzero(labels >= 0)
        order = np.argsort(labels[pages], kind="stable")
        return cls(offsets_of(np.bincount(labels[pages])), pages[order].astype(np.int32))

    @property
    def sizes(self) -> Int64s:
        return np.diff(self.offsets)

    @property
    def clusters(self) -> Int64s:
        """The cluster of each entry of `pages`."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.sizes)

    def of_cluster(self, cluster: int) -> Int32s:
        return self.pages[self.offsets[cluster] : self.offsets[cluster + 1]]


def first_least(runs: Array, *keys: Array) -> Int64s:
    """In each run of equal values in `runs`, the first position that is least by `keys`, taken in turn."""
    positions = np.arange(len(runs))
    if not len(runs):
        return positions
    for key in keys:
        values, opens = key[positions], _opens(runs[positions])
        least = np.minimum.reduceat(values, np.flatnonzero(opens))
        positions = positions[values == least[np.cumsum(opens) - 1]]
    return positions[_opens(runs[positions])]


def _opens(runs: Array) -> Bools:
    return np.concatenate(([True], runs[1:] != runs[:-1]))
