"""From distinct pages to one final label for each row."""

from importlib import import_module

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.all_pairs import AllPairs
from pagekin.engine.clustering.dbscan import solve_matrix, solve_stream
from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.search.passes import Search
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array, Int32s

FEW_PAGES = 256


def label_pages(distinct: Distinct, options: Options, backend: Backend) -> tuple[Int32s, str]:
    """A label for each row of the corpus, and the name of the method that found them."""
    method = options.solver if options.algorithm == "dbscan" else options.algorithm
    method = "stream" if method == "auto" else method
    if method == "stream":
        search = search_of(distinct.scorer, options.cut, distinct.partition, backend)
        labels = solve_stream(search, distinct.weights, options.min_samples)
    elif method == "matrix":
        labels = solve_matrix(distinct, options, backend)
    else:
        labels = import_module(f"pagekin.engine.clustering.{method}").label(distinct, options, backend)
    return row_labels(distinct, labels), method


def search_of(scorer: Scorer, threshold: float, partition: Int32s, backend: Backend) -> Search:
    is_small = scorer.size <= FEW_PAGES and scorer.bounds_are_scores and backend.name != "cuda"
    return AllPairs(scorer, threshold, partition) if is_small else scorer.search(threshold, partition)


def row_labels(distinct: Distinct, labels: Int32s) -> Int32s:
    """Clusters count from 0, largest first, ties by first row. A row in none has -1."""
    labels = np.append(labels, -1)[distinct.page_of].astype(np.int32)
    clustered = labels >= 0
    labels[clustered] = by_size(labels[clustered])
    return labels


def by_size(names: Array) -> Array:
    """Numbers the clusters from 0, largest first, ties by first member."""
    _, first, inverse, sizes = np.unique(names, True, True, True)
    return np.argsort(np.lexsort((first, -sizes)))[inverse]
