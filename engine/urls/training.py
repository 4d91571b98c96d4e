"""Fitting a model to labelled URLs."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from pagekin.engine.settings.errors import UsageError
from pagekin.engine.urls.model import Model, Packed, features_of
from pagekin.engine.urls.settings import Settings
from pagekin.engine.urls.text import UrlText
from pagekin.kernels.arrays import Array, Floats, Int64s, UInt64s
from pagekin.kernels.ngrams import FORM, GRAM, HOST, KIND_SHIFT, PLACE

_COST, _COST_ELSEWHERE = 0.5, 0.03  # The SVM's C.
_BALANCE_ELSEWHERE = 0.75  # Equal weights for classes favour the small ones too much where evidence is thin.
_TIE_BREAK = 1e-9


def number_classes(labels: Sequence[Any]) -> tuple[list[Any], Int64s]:
    """The classes in order, and each row's."""
    classes = sorted(set(labels))
    if not classes:
        raise UsageError("there is no row with both a URL and a label")
    if len(classes) == 1:
        raise UsageError(f"every URL has the class {classes[0]!r}; at least two classes are needed")
    numbers = {label: number for number, label in enumerate(classes)}
    return classes, np.array([numbers[label] for label in labels], np.int64)


def fit(urls: Sequence[UrlText], labels: Sequence[Any], settings: Settings, elsewhere: bool = False) -> Model:
    """One set of weights, not yet calibrated: for the hosts of `urls`, or for those `elsewhere`."""
    from scipy import sparse

    classes, targets = number_classes(labels)
    features = features_of(Packed.of(urls), settings, training=True)
    keys, columns = _number_keys(features.keys)
    matrix = sparse.csr_matrix((features.values, columns, features.offsets), (len(urls), len(keys)))
    del features, columns
    matrix.sum_duplicates()
    kinds = keys >> np.uint64(KIND_SHIFT)
    if settings.method == "ngram":
        weights, biases = _count_grams(urls, matrix, kinds, targets)
    else:
        weights, biases = _fit_svm(urls, matrix, kinds, targets, elsewhere)
    used = weights.any(axis=1)
    return Model(settings, classes, keys[used], np.ascontiguousarray(weights[used], np.float32), biases)


def _number_keys(keys: UInt64s) -> tuple[UInt64s, Array]:
    import pandas as pd

    columns, distinct = pd.factorize(keys)  # By hashing, where `np.unique` would sort.
    return distinct, columns.astype(np.int32)


def _count_grams(
    urls: Sequence[UrlText], matrix: Any, kinds: Array, targets: Int64s
) -> tuple[Floats, Floats]:
    """Splits `log((gram + 1) / (prefix + V))` in two. The `-log V` left over is the same in every class."""
    from scipy import sparse

    rows = np.arange(len(targets))
    counts = (matrix.T @ sparse.csr_matrix((np.ones(len(rows)), (rows, targets)))).toarray()
    alphabet = len(set("".join(url.host + url.path for url in urls)))
    weights = np.where((kinds == GRAM)[:, None], np.log1p(counts), -np.log1p(counts / alphabet))
    return weights, np.bincount(targets) / len(targets) * _TIE_BREAK  # With no evidence, the largest class.


def _fit_svm(
    urls: Sequence[UrlText], matrix: Any, kinds: Array, targets: Int64s, elsewhere: bool
) -> tuple[Floats, Floats]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    rarity = 1 + np.log((1 + len(targets)) / (1 + np.bincount(matrix.indices, minlength=len(kinds))))
    if elsewhere:
        # What most URLs have is a habit of their sites, such as `/users/`, and misleads on another.
        # Hosts' names teach something only where many differ, as in a list of domains.
        variety = len({url.host for url in urls}) / len(urls)
        scales = rarity * np.select([kinds == PLACE, kinds == HOST, kinds == FORM], [0, variety, 0.5], 1)
    else:
        # Most of a host's n-grams are endings such as `.com`, so the rare ones count for more.
        of_host = kinds == HOST
        usual = np.average(rarity[of_host], weights=matrix.sum(axis=0).A1[of_host])
        scales = np.where(of_host, rarity / usual, 1)
    matrix.data *= scales[matrix.indices]
    matrix.eliminate_zeros()

    sizes = np.bincount(targets)
    balance = sizes[targets] ** -(_BALANCE_ELSEWHERE if elsewhere else 1.0)
    svm = LinearSVC(
        C=_COST_ELSEWHERE if elsewhere else _COST, dual=True, tol=0.05, max_iter=300, random_state=0
    )
    with warnings.catch_warnings():
        # Rare classes have large weights and settle slowly, long after the labels have.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        svm.fit(matrix, targets, balance / balance.mean())
    weights, biases = svm.coef_.T * scales[:, None], svm.intercept_
    if len(sizes) == 2:
        return np.hstack([-weights, weights]), np.concatenate([-biases, biases])
    return weights, biases
