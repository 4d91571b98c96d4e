"""What each threshold gives, and which one to suggest."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.clustering.silhouette import silhouette
from pagekin.engine.measures.distinct import Distinct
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
        distinct: Distinct,
        options: Options,
        backend: Backend,
        thresholds: Sequence[float] | None = None,
    ) -> None:
        self.distinct, self.options, self.backend = distinct, options, backend
        self.default = options.replace(threshold=None).cut
        around = (round(self.default + STEP * step, 6) for step in range(-STEPS_EACH_WAY, STEPS_EACH_WAY + 1))
        self.thresholds = sorted(set(thresholds or [value for value in around if 0 < value < 1]))
        self._usable = distinct.page_of >= 0
        self._outcomes: dict[float, Outcome] = {}

    def outcome(self, threshold: float) -> Outcome:
        if threshold not in self._outcomes:
            labels, _ = label_pages(self.distinct, self.options.replace(threshold=threshold), self.backend)
            self._outcomes[threshold] = Outcome(labels[self._usable], silhouette(self.distinct, labels))
        return self._outcomes[threshold]

    def suggestion(self) -> float:
        """The best silhouette, after a charge for leaving the default. Ties go to the nearest to it."""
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


def suggest_threshold(distinct: Distinct, options: Options, backend: Backend) -> float:
    """What `sweep` suggests, without trying the thresholds that are too far from the default to win."""
    return Sweep(distinct, options, backend).suggestion()


def _strays_apart(labels: Int32s) -> Int64s:
    """Each unclustered page becomes a cluster of its own."""
    return np.where(labels < 0, len(labels) + np.arange(len(labels)), labels)
