"""Single, complete or average linkage, cut at a threshold or into a number of clusters."""

import logging
import math
from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.merges import Merges
from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.search.joined_sets import places_by_value, without_loners
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options, format_size
from pagekin.kernels.arrays import Floats, Int32s, Int64s
from pagekin.kernels.pages import TOLERANCE

BYTES_A_CELL = 12  # The square matrix, and its condensed half.
SMALL_GROUP = 32  # Up to here a call costs more than its pairs, so groups share calls.

_log = logging.getLogger("pagekin")


def label(distinct: Distinct, options: Options, backend: Backend) -> Int32s:
    scorer, weights = distinct.scorer, distinct.weights
    labels = np.arange(scorer.size, dtype=np.int32)
    if options.clusters is None:
        # Under every linkage, two clusters merge only if some pair across them reaches the threshold.
        labels = scorer.search(options.cut, distinct.partition).join(labels).astype(np.int32)
        if options.linkage == "single":
            return without_loners(labels, weights)
        groups = [pages for pages in places_by_value(labels).values() if len(pages) > 2]
    else:
        groups = list(places_by_value(distinct.partition).values())
        if short := sum(len(pages) < options.clusters for pages in groups):
            where = f"{short:,} of {len(groups):,} groups have" if len(groups) > 1 else "the input has"
            _log.warning("%s fewer than %s distinct pages, and so fewer clusters", where, options.clusters)
        groups = [pages for pages in groups if len(pages) > options.clusters]
    _check_memory(max(map(len, groups), default=0), scorer.memory)

    cutoff = options.cut if options.clusters is None and options.linkage == "complete" else 0.0
    for pages, distances in _distances(scorer, [pages.astype(np.int32) for pages in groups], cutoff):
        if options.linkage == "average" and weights[pages].max() > 1:
            merges = _weighted_average_merges(squareform(distances), weights[pages])
        else:
            merges = Merges.of(linkage(distances, options.linkage))
        labels[pages] = pages[merges.cut(options.clusters or merges.clusters_at(options.cut))]
    return without_loners(labels, weights)


def _check_memory(pages: int, memory: int) -> None:
    limit = math.isqrt(memory // BYTES_A_CELL)
    if pages > limit:
        raise PagekinError(
            f"hierarchical clustering holds every pair's score, so {format_size(memory)} of memory "
            f"allows {limit:,} distinct pages in one hierarchy, not {pages:,}; "
            "raise the limit, split them with group_by, or use dbscan"
        )


def _distances(scorer: Scorer, groups: list[Int32s], cutoff: float) -> Iterator[tuple[Int32s, Floats]]:
    """Each group's condensed distances. Those under the cutoff are all 1, whichever back end scored them."""

    def from_scores(scores: Floats) -> Floats:
        scores[scores < cutoff - TOLERANCE] = 0.0
        return np.subtract(1.0, scores, out=scores)

    small = [pages for pages in groups if len(pages) <= SMALL_GROUP]
    step = max(1, scorer.block_cells // SMALL_GROUP**2)
    for start in range(0, len(small), step):
        batch = small[start : start + step]
        pairs = [pages[np.array(np.triu_indices(len(pages), 1))] for pages in batch]
        left, right = (np.concatenate([pair[side] for pair in pairs]) for side in (0, 1))
        ends = np.cumsum([pair.shape[1] for pair in pairs])
        yield from zip(
            batch, np.split(from_scores(scorer.pairs(left, right, cutoff)), ends[:-1]), strict=True
        )
    for pages in groups:
        if len(pages) > SMALL_GROUP:
            yield pages, from_scores(squareform(scorer.matrix(pages, cutoff), checks=False))


def _weighted_average_merges(distances: Floats, weights: Int64s) -> Merges:
    """For pages that stand for several, which SciPy cannot weigh, by its nearest-neighbour chain."""
    sizes, gone = weights.astype(float), np.zeros(len(weights))
    np.fill_diagonal(distances, np.inf)
    chain: list[int] = []
    merges: list[tuple[int, int, float]] = []
    while len(merges) < len(weights) - 1:
        chain = chain or [int(gone.argmin())]
        row = distances[chain[-1]] + gone
        nearest = int(row.argmin())
        if len(chain) == 1 or row[nearest] < row[chain[-2]]:
            chain.append(nearest)
            continue
        a, b = sorted((chain.pop(), chain.pop()))
        merges.append((a, b, distances[a, b]))
        mean = (sizes[a] * distances[a] + sizes[b] * distances[b]) / (sizes[a] + sizes[b])
        # Rounding must not bring the mean under both parts, or the chain could run into itself.
        distances[b] = distances[:, b] = np.maximum(mean, np.minimum(distances[a], distances[b]))
        sizes[b] += sizes[a]
        gone[a] = np.inf
    return Merges(*map(np.array, zip(*sorted(merges, key=lambda merge: merge[2]), strict=True)))
