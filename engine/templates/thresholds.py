"""What each threshold gives, and which one to suggest."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.errors import UsageError
from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.options import Options
from pagekin.kernels.arrays import Int32s, Int64s

STEP, STEPS_EACH_WAY = 0.05, 6
_log = logging.getLogger("pagekin")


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
        self._labels: dict[int, Int32s] = {}
        self._agreements: dict[int, float] = {}

    def labels(self, place: int) -> Int32s:
        """Those of the usable rows."""
        if place not in self._labels:
            options = self.options.replace(threshold=self.thresholds[place])
            self._labels[place] = label_pages(self.distinct, options, self.backend)[0][self._usable]
        return self._labels[place]

    def stability(self, place: int) -> float:
        """The mean adjusted Rand index against the clusterings at the thresholds on either side."""
        from sklearn.metrics import adjusted_rand_score

        lowers = [lower for lower in (place - 1, place) if 0 <= lower < len(self.thresholds) - 1]
        for lower in set(lowers) - set(self._agreements):
            both = (_strays_apart(self.labels(lower + step)) for step in (0, 1))
            self._agreements[lower] = float(adjusted_rand_score(*both))
        return sum(self._agreements[lower] for lower in lowers) / len(lowers) if lowers else 1.0

    def suggestion(self) -> float:
        """The greatest stability, less the share of unclustered pages and the distance from the default.

        Stability alone prefers low thresholds, at which each whole site is one very stable cluster.
        """
        distances = [round(abs(threshold - self.default), 9) for threshold in self.thresholds]
        best, chosen = -np.inf, 0
        for place in np.argsort(distances, kind="stable").tolist():
            if 1 - distances[place] <= best:
                break
            merit = self.stability(place) - float(np.mean(self.labels(place) < 0)) - distances[place]
            if merit > best:
                best, chosen = merit, place
        return self.thresholds[chosen]

    def columns(self, known: Sequence[Any] | None = None) -> dict[str, list[Any]]:
        """A row a threshold. `known` has a label, or None, for each row of the corpus."""
        places = range(len(self.thresholds))
        sizes = [np.bincount(labels[labels >= 0]) for labels in map(self.labels, places)]
        suggestion = self.suggestion()
        return {
            "threshold": self.thresholds,
            "clusters": [len(each) for each in sizes],
            "unclustered": [int((self.labels(place) < 0).sum()) for place in places],
            "largest": [int(each.max(initial=0)) for each in sizes],
            "stability": [round(self.stability(place), 6) for place in places],
            **({} if known is None else self._scores(known)),
            "suggested": [threshold == suggestion for threshold in self.thresholds],
        }

    def _scores(self, known: Sequence[Any]) -> dict[str, list[float]]:
        from sklearn.metrics import adjusted_rand_score, homogeneity_completeness_v_measure

        truth = self._numbered(known)
        rows = []
        for place in range(len(self.thresholds)):
            pair = truth[truth >= 0], _strays_apart(self.labels(place))[truth >= 0]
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
