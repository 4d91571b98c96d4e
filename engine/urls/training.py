"""Fitting a model to labelled URLs."""

import dataclasses
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from pagekin.engine.settings.errors import UsageError
from pagekin.engine.urls.model import Model, Packed, features_of
from pagekin.engine.urls.settings import Settings
from pagekin.engine.urls.text import UrlText
from pagekin.kernels.arrays import Array, Floats, Int64s, UInt64s
from pagekin.kernels.ngrams import GRAM, HOST, KIND_SHIFT, PLACE

_COST = 0.5  # The SVM's C.
_HOSTLESS_WEIGHT = 0.3
_HELD_OUT_EVERY = 4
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


def fit(urls: Sequence[UrlText], labels: Sequence[Any], settings: Settings) -> Model:
    """A model whose labels are final, and whose probabilities are not yet calibrated."""
    from scipy import sparse

    classes, targets = number_classes(labels)
    features = features_of(Packed.of(urls), settings, training=True)
    keys, columns = _number_keys(features.keys)
    matrix = sparse.csr_matrix((features.values, columns, features.offsets), (len(urls), len(keys)))
    del features, columns
    matrix.sum_duplicates()
    learn = _count_grams if settings.method == "ngram" else _fit_svm
    weights, biases = learn(urls, matrix, keys >> np.uint64(KIND_SHIFT), targets)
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


def _fit_svm(urls: Sequence[UrlText], matrix: Any, kinds: Array, targets: Int64s) -> tuple[Floats, Floats]:
    from scipy import sparse
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    # Most of a host's n-grams are endings such as `.com`, so the rare ones count for more.
    rarity = 1 + np.log((1 + len(urls)) / (1 + np.bincount(matrix.indices, minlength=len(kinds))))
    of_host = kinds == HOST
    scales = np.where(
        of_host, rarity / np.average(rarity[of_host], weights=matrix.sum(axis=0).A1[of_host]), 1
    )
    matrix.data *= scales[matrix.indices]

    # Each URL is also learnt without its host, so that paths carry over to sites that were never seen.
    with_path = np.flatnonzero([url.path != "/" or bool(url.query) for url in urls])
    hostless = matrix[with_path]
    hostless.data *= ~np.isin(kinds, (HOST, PLACE))[hostless.indices]
    hostless.eliminate_zeros()

    sizes = np.bincount(targets)
    balance = (len(targets) / (len(sizes) * sizes))[targets]
    svm = LinearSVC(C=_COST, dual=True, tol=0.05, max_iter=300, random_state=0)
    with warnings.catch_warnings():
        # Rare classes have large weights and settle slowly, long after the labels have.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        svm.fit(
            sparse.vstack([matrix, hostless], "csr"),
            np.concatenate([targets, targets[with_path]]),
            np.concatenate([balance, balance[with_path] * _HOSTLESS_WEIGHT]),
        )
    weights, biases = svm.coef_.T * scales[:, None], svm.intercept_
    if len(sizes) == 2:
        return np.hstack([-weights, weights]), np.concatenate([-biases, biases])
    return weights, biases


def fit_calibrated(urls: Sequence[UrlText], labels: Sequence[Any], settings: Settings) -> Model:
    """A model of all the URLs, with the sharpness that suits a second model on URLs held out from it."""
    model = fit(urls, labels, settings)
    targets = number_classes(labels)[1]
    held_out: set[UrlText] = set()
    rng = np.random.default_rng(0)
    for target in range(len(model.classes)):
        members = list(dict.fromkeys(urls[row] for row in rng.permutation(np.flatnonzero(targets == target))))
        held_out.update(members[1::_HELD_OUT_EVERY])
    held = np.array([url in held_out for url in urls])
    if not held.any() or len(set(targets[~held])) < len(model.classes):
        return model
    trial = fit([urls[row] for row in np.flatnonzero(~held).tolist()], targets[~held].tolist(), settings)
    sums = trial.sums([urls[row] for row in np.flatnonzero(held).tolist()])
    return dataclasses.replace(model, sharpness=_best_sharpness(sums, targets[held]))


def _best_sharpness(sums: Floats, targets: Int64s) -> float:
    """Temperature scaling. One imagined mistake keeps a few easy URLs from proving certainty."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    def loss(log_sharpness: float) -> float:
        logs = log_softmax(sums * np.exp(log_sharpness), axis=1)
        return float(-logs[np.arange(len(targets)), targets].sum() - logs.mean())

    return float(np.exp(minimize_scalar(loss, bounds=(-12, 5), method="bounded").x))
