"""How well a clustering fits the scores, judged on a fixed sample of pages."""

import numpy as np

from pagekin.engine.clustering.members import Members
from pagekin.engine.measures.distinct import Distinct
from pagekin.kernels.arrays import Array, Floats, Int32s

SAMPLE = 500


def silhouette(distinct: Distinct, labels: Int32s) -> float:
    """The mean of `(b - a) / max(a, b)`, which is 0 for a page that is alone. `labels` is by row.

    `a` is a page's distance to the member halfway round its cluster. `b` is its distance to the nearest
    outsider of its group, or 1: an unclustered page, or the first page of another cluster. One page stands
    for many in both, so that the cost is linear and small clusters need not turn up twice in the sample.
    """
    usable = np.flatnonzero(distinct.page_of >= 0)
    sample = np.random.default_rng(0).permutation(usable)[:SAMPLE]
    members = Members.of(labels)
    rows = sample[np.append(members.sizes, 1)[labels[sample]] > 1]
    if not len(rows):
        return 0.0
    within, between = _within(distinct, labels, members, rows), _between(distinct, labels, members, rows)
    return float(np.sum((between - within) / np.maximum(np.maximum(within, between), 1e-12)) / len(sample))


def _within(distinct: Distinct, labels: Int32s, members: Members, rows: Int32s) -> Floats:
    places = np.zeros(len(labels), np.int64)
    places[members.pages] = np.arange(len(members.pages))
    starts, sizes = members.offsets[labels[rows]], members.sizes[labels[rows]]
    halfway: Array = (places[rows] - starts + sizes // 2) % sizes
    peers = members.pages[halfway + starts]
    return 1 - distinct.scorer.pairs(distinct.page_of[rows], distinct.page_of[peers])


def _between(distinct: Distinct, labels: Int32s, members: Members, rows: Int32s) -> Floats:
    page_labels, pages = labels[distinct.rows], distinct.page_of[rows]
    firsts = distinct.page_of[members.pages[members.offsets[:-1]]]
    outsiders = np.concatenate((firsts, np.flatnonzero(page_labels < 0))).astype(np.int32)
    groups, distances = distinct.partition[outsiders], np.ones(len(rows))
    for group in np.unique(distinct.partition[pages]):
        inside, columns = distinct.partition[pages] == group, outsiders[groups == group]
        places, scores = distinct.scorer.nearest(pages[inside], columns, 2)
        own_first = page_labels[columns[places[:, 0]]] == page_labels[pages[inside]]
        distances[inside] = 1 - np.maximum(np.where(own_first, scores[:, 1], scores[:, 0]), 0)
    return distances
