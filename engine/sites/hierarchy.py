"""The tree of sites, and where to cut it."""

import numpy as np

from pagekin.kernels.arrays import Floats


def build_tree(matrix: Floats, linkage: str) -> Floats:
    """SciPy's table of merges, nearest first. The diagonal is not read."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(matrix) < 2:
        return np.empty((0, 4))
    return np.asarray(hierarchy.linkage(squareform(matrix, checks=False), linkage))


def clusters_at_widest_gap(tree: Floats) -> int:
    """The cut that holds over the longest range of distances, which run from 0 to 1."""
    heights = np.concatenate([[0.0], tree[:, 2], [max(1.0, tree[:, 2].max(initial=0))]])
    gaps = np.diff(heights)
    if len(tree) > 1:
        gaps[0] = -1  # Distinct sites all lie far from 0, which says nothing of how they group.
    return len(tree) + 1 - int(gaps.argmax())
