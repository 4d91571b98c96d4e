"""What each threshold gives, and which one to suggest."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.clustering.page_types import find_page_types
from pagekin.engine.clustering.silhouette import silhouette
from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Int32s, Int64s

STEP, STEPS_EACH_WAY = 0.05, 6
# A silhouette likes tight variants of one template, and whole sites, nearly as well as it likes templates.
# So each step from the default has to gain 0.1.
CHARGE = 2
_log = logging.getLogger("pagekin")


class Outcome(NamedTuple):
    labels: Int32s  # Of the usable rows.
    silhouette: float


class Sweep:
    """Clusterings of one encoding at ascending thresholds, each made when it is first needed."""

    def __init__(
        self,
        corpus: Corpus,
        distinct: Distinct,
        options: Options,
        backend: Backend,
        thresholds: Sequence[float] | None = None,
    ) -> None:
        self.corpus, self.distinct, self.options, self.backend = corpus, distinct, options, backend
        self.default = options.replace(threshold=None).cut
        around = (round(self.default + STEP * step, 6) for step in range(-STEPS_EACH_WAY, STEPS_EACH_WAY + 1))
        self.thresholds = sorted(set(thresholds or [value for value in around if 0 < value < 1]))
        self._usable = distinct.page_of >= 0
        self._labelings: dict[float, Int32s] = {}
        self._outcomes: dict[float, Outcome] = {}

    def outcome(self, threshold: float) -> Outcome:
        if threshold not in self._outcomes:
            labels = self._labels(threshold)
            self._outcomes[threshold] = Outcome(labels[self._usable], silhouette(self.distinct, labels))
        return self._outcomes[threshold]

    def suggestion(self) -> float:
        """The threshold that best gives the page types; for a measure that has none, the best silhouette."""
        has_types = self.options.measure == "layout" and "salience" in self.corpus.features
        return self._most_like_page_types() if has_types else self._by_silhouette()

    def _most_like_page_types(self) -> float:
        families = self._labels(self.default)
        types = find_page_types(self.corpus, self.distinct, families, self.options).labels[self._usable]
        nearest_first = sorted(self.thresholds, key=lambda value: round(abs(value - self.default), 9))
        return max(nearest_first, key=lambda value: _agreement(self._labels(value)[self._usable], types))

    def _labels(self, threshold: float) -> Int32s:
        """By row."""
        if threshold not in self._labelings:
            options = self.options.replace(threshold=threshold)
            self._labelings[threshold], _ = label_pages(self.distinct, options, self.backend)
        return self._labelings[threshold]

    def _by_silhouette(self) -> float:
        """After a charge for leaving the default. Ties go to the nearest to it."""
        charges = {value: round(CHARGE * abs(value - self.default), 9) for value in self.thresholds}
        best, chosen = -np.inf, self.default
        for threshold in sorted(charges, key=charges.__getitem__):
            if 1 - charges[threshold] <= best:
                break
            merit = self.outcome(threshold).silhouette - charges[threshold]
            if merit > best:
                best, chosen = merit, threshold
        return chosen

    def columns(self, known: Sequence[Any] | None = None) -> dict[str, list[Any]]:
        """A row a threshold. `known` has a label, or None, for each row of the corpus."""
        outcomes = [self.outcome(threshold) for threshold in self.thresholds]
        sizes = [np.bincount(labels[labels >= 0]) for labels, _ in outcomes]
        suggestion = self.suggestion()
        return {
            "threshold": self.thresholds,
            "clusters": [len(each) for each in sizes],
            "unclustered": [int((labels < 0).sum()) for labels, _ in outcomes],
            "largest": [int(each.max(initial=0)) for each in sizes],
            "silhouette": [round(outcome.silhouette, 6) for outcome in outcomes],
            **({} if known is None else self._scores(known)),
            "suggested": [threshold == suggestion for threshold in self.thresholds],
        }

    def _scores(self, known: Sequence[Any]) -> dict[str, list[float]]:
        from sklearn.metrics import adjusted_rand_score, homogeneity_completeness_v_measure

        truth = self._numbered(known)
        rows = []
        for threshold in self.thresholds:
            pair = truth[truth >= 0], _strays_apart(self.outcome(threshold).labels)[truth >= 0]
            rows.append([adjusted_rand_score(*pair), *homogeneity_completeness_v_measure(*pair)[:2]])
        return dict(zip(("ari", "homogeneity", "completeness"), np.round(rows, 6).T.tolist(), strict=True))

    def _numbered(self, known: Sequence[Any]) -> Int64s:
        numbers = {"": -1}
        texts = ("" if label is None or label != label else str(label) for label in known)
        truth: Int64s = np.array([numbers.setdefault(text, len(numbers)) for text in texts])[self._usable]
        missing = int((truth < 0).sum())
        if missing == len(truth):
            raise UsageError("no usable page has a value in the field of labels")
        if missing:
            _log.warning("the scores leave out %s of %s pages, which have no label", missing, len(truth))
        return truth


def _agreement(first: Int32s, second: Int32s) -> float:
    """The adjusted Rand index. scikit-learn's would cost a second of importing."""

    def pairs(labels: Int64s) -> float:
        sizes = np.unique(labels, return_counts=True)[1]
        return float((sizes * (sizes - 1)).sum() / 2)

    left, right = _strays_apart(first), _strays_apart(second)
    mine, theirs = pairs(left), pairs(right)
    by_chance = mine * theirs / max(pairs(np.zeros_like(left)), 1)
    room = (mine + theirs) / 2 - by_chance
    return (pairs(left * 2 * len(left) + right) - by_chance) / room if room else 1.0


def _strays_apart(labels: Int32s) -> Int64s:
    """Each unclustered page becomes a cluster of its own."""
    return np.where(labels < 0, len(labels) + np.arange(len(labels)), labels)
