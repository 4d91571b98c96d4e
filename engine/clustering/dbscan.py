"""DBSCAN, by either solver. Both give scikit-learn's partition, whatever the back end or the threads."""

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.search.passes import Search
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options, format_size
from pagekin.kernels.arrays import Bools, Int32s, Int64s
from pagekin.kernels.pages import TOLERANCE

# Scores, the 0/1 distances, and the neighbour lists that the library builds when every pair passes.
MATRIX_BYTES_A_PAIR = 8 + 4 + 8


def solve_stream(search: Search, weights: Int64s, min_samples: int) -> Int32s:
    """Each page's label is its cluster's first core page, or -1."""
    pages = np.arange(len(weights), dtype=np.int32)
    if min_samples <= 2:  # Any page with a neighbour is a core, so there is nothing to count and no border.
        labels = _first_of_each(pages, search.join(pages))
        return np.where(np.bincount(labels, weights)[labels] >= min_samples, labels, -1).astype(np.int32)
    is_core = search.count(pages, weights, min_samples) >= min_samples
    cores, others = pages[is_core], pages[~is_core]
    labels = np.full(len(pages), -1, np.int32)
    if len(cores):
        labels[cores] = _first_of_each(cores, search.join(cores))
    if len(cores) and len(others):
        labels[others] = search.reach(others, cores, labels[cores])
    return labels


def solve_matrix(distinct: Distinct, options: Options, backend: Backend) -> Int32s:
    _, dbscan, memory = backend.matrix_dbscan()
    order = np.argsort(distinct.partition, kind="stable").astype(np.int32)
    groups = np.split(order, np.flatnonzero(np.diff(distinct.partition[order])) + 1)
    largest, memory = max(map(len, groups)), min(memory, distinct.scorer.memory)
    if (needed := MATRIX_BYTES_A_PAIR * largest**2) > memory:
        raise UsageError(
            f"the matrix solver needs {format_size(needed)} for {largest:,} distinct pages, and has "
            f"{format_size(memory)}; the stream solver gives the same clusters in linear memory"
        )
    labels = np.full(len(order), -1, np.int32)
    for pages in groups:
        weights = distinct.weights[pages]
        near: Bools = distinct.scorer.matrix(pages, options.cut) >= options.cut - TOLERANCE
        np.fill_diagonal(near, True)
        found = np.asarray(dbscan((~near).astype(np.float32), weights, options.min_samples))
        is_core = np.array([weights[row].sum() for row in near]) >= options.min_samples
        cores = pages[is_core]
        labels[cores] = _first_of_each(cores, found[is_core])
        # Libraries differ on border pages, so those are placed here, by the stream solver's rule.
        for border in np.flatnonzero(~is_core):
            labels[pages[border]] = min(labels[pages[near[border] & is_core]], default=-1)
    return labels


def _first_of_each(pages: Int32s, components: Int32s) -> Int32s:
    _, first, inverse = np.unique(components, return_index=True, return_inverse=True)
    return pages[first][inverse]
