"""A hierarchy as its merges, and its cuts. Pages and sites both use it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pagekin.engine.search.joined_sets import JoinedSets
from pagekin.kernels.arrays import Array, Floats
from pagekin.kernels.pages import TOLERANCE


class Merges(NamedTuple):
    """A member from each side of every merge, and its height, lowest first."""

    left: Array
    right: Array
    heights: Floats

    @classmethod
    def of(cls, tree: Floats) -> "Merges":
        """From SciPy's table, whose sides are clusters."""
        sides = tree[:, :2].astype(np.int64)
        member_of = list(range(len(tree) + 1))
        for cluster in sides[:, 0].tolist():
            member_of.append(member_of[cluster])
        left, right = np.array(member_of)[sides.T]
        return cls(left, right, tree[:, 2])

    def clusters_at(self, threshold: float) -> int:
        """The clusters left when all whose score, `1 - distance`, reaches the threshold are merged."""
        return 1 + int(np.count_nonzero(self.heights > 1 - threshold + TOLERANCE))

    def cut(self, clusters: int) -> Array:
        """The least member of each member's cluster, in exactly so many clusters whatever the ties."""
        sets, kept = JoinedSets(len(self.heights) + 1), len(self.heights) + 1 - clusters
        sets.join(self.left[:kept], self.right[:kept])
        return sets.roots

    def every_cut(self) -> Iterator[tuple[int, Array]]:
        """Each number of clusters, down to 1, with what `cut` gives for it."""
        roots = np.arange(len(self.heights) + 1)
        yield len(roots), roots
        for step, pair in enumerate(zip(self.left, self.right, strict=True), 1):
            least, other = sorted(roots[side] for side in pair)
            roots = np.where(roots == other, least, roots)
            yield len(roots) - step, roots
