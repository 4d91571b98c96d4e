"""Pages spread over each cluster: its representative, then each time the page least like those so far."""

import numpy as np

from pagekin.engine.measures.scorer import Scorer
from pagekin.engine.templates.members import Members, first_least
from pagekin.kernels.arrays import Int32s, Int64s
from pagekin.kernels.pages import TOLERANCE

# A bare cover leaves gaps for new pages that are near a member but near no exemplar. So a template may have
# this many exemplars more closely spaced than the cover needs.
CLOSE_EXEMPLARS = 32


def spread_pages(
    scorer: Scorer, members: Members, first: Int32s, count: int, close: float = np.inf, cover: float = -np.inf
) -> Int32s:
    """The chosen pages, in the order of choosing. All clusters take each step together.

    A cluster stops at `count` pages, or sooner if all its pages score `close` with a chosen one; but never
    before all score `cover`.
    """
    pages, clusters = members.pages, members.clusters
    best = np.zeros(len(pages))
    latest, chosen = first.copy(), [first]
    while len(pages) and (len(chosen) < count or cover > 0):
        enough = (close if len(chosen) < count else cover) - TOLERANCE
        keep = (pages != latest[clusters]) & (best < enough)
        pages, clusters, best = pages[keep], clusters[keep], best[keep]
        if not len(pages):
            break
        best = np.maximum(best, scorer.pairs(pages, latest[clusters], float(best.min())))
        farthest = first_least(clusters, best)
        farthest = farthest[best[farthest] < enough]
        latest[clusters[farthest]] = pages[farthest]
        chosen.append(pages[farthest])
    return np.concatenate(chosen)


def exemplars(scorer: Scorer, members: Members, first: Int32s, threshold: float) -> Int32s:
    """Pages such that every member is one of them, or the neighbour of one in its own cluster."""
    return spread_pages(scorer, members, first, CLOSE_EXEMPLARS, (1 + threshold) / 2, threshold)


def fill_up(rows: Int32s, labels: Int32s, members: Members, count: int) -> Int64s:
    """`rows` by cluster, each cluster's topped up to `count` with evenly spaced others of its `members`."""
    chosen = np.zeros(len(labels), bool)
    chosen[rows] = True
    had = np.bincount(labels[rows], minlength=len(members.sizes))
    spare = members.sizes - had
    wanted = np.minimum(min(count, len(labels)) - had, spare)
    others = members.pages[~chosen[members.pages]]
    owner = labels[others]
    rank = np.arange(len(others)) - (np.cumsum(spare) - spare)[owner]
    taken = (rank + 1) * wanted[owner] // spare[owner] > rank * wanted[owner] // spare[owner]
    every = np.concatenate((rows, others[taken])).astype(np.int64)
    return every[np.argsort(labels[every], kind="stable")]
