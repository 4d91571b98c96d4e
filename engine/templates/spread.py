"""Pages spread over each cluster: its representative, then each time the page least like those so far."""

import numpy as np

from pagekin.engine.clustering.members import Members, first_least
from pagekin.engine.search.scorer import Scorer
from pagekin.kernels.arrays import Floats, Int32s, Int64s
from pagekin.kernels.pages import TOLERANCE

# A bare cover leaves gaps for new pages that are near a member but near no exemplar. So a template may have
# this many exemplars more closely spaced than the cover needs.
CLOSE_EXEMPLARS = 32
CANDIDATES = 64  # The most that are scored against a template's uncovered pages in one block.


def spread_pages(
    scorer: Scorer, members: Members, first: Int32s, count: int, close: float = np.inf
) -> tuple[Int32s, Floats]:
    """The chosen pages, in the order of choosing, and how near each member is known to be to one of them.

    All clusters take each step together. One stops at `count` pages, or once all its pages are `close`.
    """
    pages, clusters = members.pages, members.clusters
    best = np.where(pages == first[clusters], np.inf, 0.0)
    latest, chosen, far = first.copy(), [first], np.arange(len(pages))
    while len(chosen) < count and len(far := far[best[far] < close]):
        scores = scorer.pairs(pages[far], latest[clusters[far]], float(best[far].min()))
        best[far] = np.maximum(best[far], scores)
        farthest = far[first_least(clusters[far], best[far])]
        farthest = farthest[best[farthest] < close]
        latest[clusters[farthest]], best[farthest] = pages[farthest], np.inf
        chosen.append(pages[farthest])
    return np.concatenate(chosen), best


def exemplars(
    scorer: Scorer, members: Members, first: Int32s, threshold: float, close: float | None = None
) -> Int32s:
    """Pages such that every member is one of them, or the neighbour of one in its own cluster."""
    spread, best = spread_pages(scorer, members, first, CLOSE_EXEMPLARS, close or (1 + threshold) / 2)
    uncovered = best < threshold - TOLERANCE
    starts = np.unique(members.clusters[uncovered], return_index=True)[1]
    rest = [_cover(scorer, pages, threshold) for pages in np.split(members.pages[uncovered], starts[1:])]
    return np.concatenate([spread, *rest])


def _cover(scorer: Scorer, pages: Int32s, threshold: float) -> Int32s:
    """Greedy, by blocks: a loose template can need thousands of exemplars, and blocks score fastest."""
    chosen, count = [], 1
    while len(pages):
        places = np.arange(count) * len(pages) // count
        height = max(1, scorer.block_cells // len(pages))
        near = np.vstack(
            [
                scorer.block(pages[places[start : start + height]], pages, threshold) >= threshold - TOLERANCE
                for start in range(0, count, height)
            ]
        )
        covered = np.zeros(len(pages), bool)
        for candidate in np.argsort(-near.sum(axis=1), kind="stable"):
            if not covered[places[candidate]]:
                chosen.append(pages[places[candidate]])
                covered |= near[candidate]
                covered[places[candidate]] = True
        pages = pages[~covered]
        count = min(2 * count, CANDIDATES, len(pages))
    return np.array(chosen, np.int32)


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
