"""The tree of sites, and its cuts."""

from collections.abc import Iterator

import numpy as np

from pagekin.kernels.arrays import Floats, Int64s
from pagekin.kernels.pages import TOLERANCE


def build_tree(matrix: Floats, linkage: str) -> Floats:
    """SciPy's table of merges, nearest first. The diagonal is not read."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(matrix) < 2:
        return np.empty((0, 4))
    return np.asarray(hierarchy.linkage(squareform(matrix, checks=False), linkage))


def cuts(tree: Floats) -> Iterator[tuple[int, Int64s]]:
    """Every number of clusters, from one a site down to 1 whatever the ties, with each site's node."""
    sites = len(tree) + 1
    nodes = np.arange(sites)
    yield sites, nodes
    for step, (left, right) in enumerate(tree[:, :2]):
        nodes = np.where((nodes == left) | (nodes == right), sites + step, nodes)
        yield sites - step - 1, nodes


def labels_at(tree: Floats, clusters: int) -> Int64s:
    """Numbered from 0, largest first, ties by first site."""
    nodes = next(nodes for count, nodes in cuts(tree) if count == clusters)
    _, firsts, inverse, sizes = np.unique(nodes, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((firsts, -sizes)))[inverse]


def clusters_at_threshold(tree: Floats, threshold: float) -> int:
    """The clusters left when all whose score, `1 - distance`, reaches the threshold are merged."""
    return 1 + int(np.count_nonzero(1 - tree[:, 2] < threshold - TOLERANCE))


def clusters_at_widest_gap(tree: Floats) -> int:
    """The cut that holds over the longest range of distances, which run from 0 to 1."""
    heights = np.concatenate([[0.0], tree[:, 2], [max(1.0, tree[:, 2].max(initial=0))]])
    gaps = np.diff(heights)
    if len(tree) > 1:
        gaps[0] = -1  # Distinct sites all lie far from 0, which says nothing of how they group.
    return len(tree) + 1 - int(gaps.argmax())
