"""Slow, obvious versions of the measures and of DBSCAN. Nothing here comes from the product."""

import numpy as np
from sklearn.cluster import DBSCAN


def textbook_lcs(a, b):
    b = np.asarray(b)
    row = np.zeros(len(b) + 1, int)
    for symbol in a:
        row[1:] = np.maximum.accumulate(np.maximum(row[1:], row[:-1] + (b == symbol)))
    return int(row[-1])


try:
    from rapidfuzz.distance.LCSseq import similarity as lcs
except ImportError:  # The CUDA tests also run on machines where nothing can be installed.
    lcs = textbook_lcs


def structure(a, b):
    a, b = (each if isinstance(each, list) else np.asarray(each).tolist() for each in (a, b))
    return 2 * lcs(a, b) / (len(a) + len(b)) if a or b else 1.0


def jaccard(a, b):
    a, b = frozenset(a), frozenset(b)
    common = len(a & b)
    return common / (len(a) + len(b) - common) if a or b else 1.0


def blend_matrix(sequences, sets, weight):
    sequences, sets = [np.asarray(each).tolist() for each in sequences], [frozenset(each) for each in sets]
    scores = np.empty((len(sets), len(sets)))
    for i in range(len(sets)):
        for j in range(i + 1):
            both = weight * structure(sequences[i], sequences[j]) + (1 - weight) * jaccard(sets[i], sets[j])
            scores[i, j] = scores[j, i] = both
    return scores


def dbscan(scores, threshold, min_samples=2, groups=None):
    """scikit-learn's labels, renumbered: largest cluster first, ties by first row."""
    near = scores >= threshold - 1e-9
    if groups is not None:
        near &= np.equal.outer(np.asarray(groups), np.asarray(groups))
    np.fill_diagonal(near, True)
    labels = DBSCAN(eps=0.5, min_samples=min_samples, metric="precomputed").fit_predict(1.0 - near)
    return by_size(labels)


def by_size(labels):
    labels = np.asarray(labels).tolist()
    order = sorted(set(labels) - {-1}, key=lambda label: (-labels.count(label), labels.index(label)))
    return np.array([order.index(label) if label != -1 else -1 for label in labels])
