"""Making a model's scores fair probabilities, and finding how little evidence makes a URL unknown.

Both are read from a trial model, on URLs that were held out from it.
"""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from pagekin.engine.urls.model import Model
from pagekin.engine.urls.settings import Settings
from pagekin.engine.urls.text import UrlText
from pagekin.engine.urls.training import fit, number_classes
from pagekin.kernels.arrays import Bools, Floats, Int64s

LOST_ANSWERS = 0.01  # The share of right answers that may become unknown.
_HELD_OUT_EVERY = 4


def fit_calibrated(urls: Sequence[UrlText], labels: Sequence[Any], settings: Settings) -> Model:
    targets = number_classes(labels)[1]
    some_urls, some_hosts = [_some_urls(urls, targets)], _some_hosts(urls)
    model = _calibrated(urls, labels, settings, some_urls, elsewhere=False)
    # Where each class belongs to one host, as templates do, held-out hosts can teach nothing.
    learnable = np.concatenate([np.isin(targets[held], targets[~held]) for held in some_hosts])
    trials = some_hosts if learnable.mean() > 0.5 else some_urls
    elsewhere = _calibrated(urls, labels, settings, trials, elsewhere=True)
    return replace(model, hosts=frozenset(url.host for url in urls), elsewhere=elsewhere)


def _some_urls(urls: Sequence[UrlText], targets: Int64s) -> Bools:
    held: set[UrlText] = set()
    rng = np.random.default_rng(0)
    for target in range(targets.max() + 1):
        members = list(dict.fromkeys(urls[row] for row in rng.permutation(np.flatnonzero(targets == target))))
        held.update(members[1::_HELD_OUT_EVERY])
    return np.array([url in held for url in urls])


def _some_hosts(urls: Sequence[UrlText]) -> list[Bools]:
    """Hosts differ so much that, of a few, each must be held out in turn."""
    hosts = sorted({url.host for url in urls}, key=lambda host: (zlib.crc32(host.encode()), host))
    fold_of = {host: place % _HELD_OUT_EVERY for place, host in enumerate(hosts)}
    folds = np.array([fold_of[url.host] for url in urls])
    varied = max(Counter(url.host for url in urls).values()) < len(urls) / 100
    return [folds == fold for fold in range(1 if varied else folds.max() + 1)]


def _calibrated(
    urls: Sequence[UrlText], labels: Sequence[Any], settings: Settings, trials: list[Bools], elsewhere: bool
) -> Model:
    model, targets = fit(urls, labels, settings, elsewhere), number_classes(labels)[1]
    outcomes, evidence = [], []
    for held in trials:
        learnt = np.unique(targets[~held])
        tested = held & np.isin(targets, learnt)
        if tested.any() and len(learnt) > 1:
            trial = fit(list(compress(urls, ~held)), targets[~held].tolist(), settings, elsewhere)
            sample, truth = list(compress(urls, tested)), np.searchsorted(learnt, targets[tested])
            sums = trial.sums(sample)
            outcomes.append((sums, truth))
            evidence += trial.evidence(sample, sums)[sums.argmax(axis=1) == truth].tolist()
    if not outcomes:
        return model
    return replace(model, sharpness=_best_sharpness(outcomes), least_evidence=_least_evidence(evidence))


def _least_evidence(of_right_answers: list[float]) -> float:
    if not of_right_answers:
        return -np.inf
    least, usual = np.quantile(of_right_answers, [LOST_ANSWERS, 0.5], method="lower")
    # A few URLs, or very regular ones, all score alike, and the next may fall just short of them.
    return float(min(least, usual - abs(usual) / 2))


def _best_sharpness(outcomes: list[tuple[Floats, Int64s]]) -> float:
    """Temperature scaling. One imagined mistake keeps a few easy URLs from proving certainty."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    def loss(log_sharpness: float) -> float:
        total = 0.0
        for sums, targets in outcomes:
            logs = log_softmax(sums * np.exp(log_sharpness), axis=1)
            total -= logs[np.arange(len(targets)), targets].sum() + logs.mean() / len(outcomes)
        return total

    return float(np.exp(minimize_scalar(loss, bounds=(-12, 5), method="bounded").x))
