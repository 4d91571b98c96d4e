"""Labelling new pages with saved templates, a shard at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.clustering.profiles import TypeIndex, page_parts
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.files.output import PathLike
from pagekin.engine.measures.distinct import features_of, make_scorer
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.search.set_index import SET_OF_MEASURE, SetIndex
from pagekin.engine.settings.options import READING, Options
from pagekin.engine.store.loading import Inputs, load_corpus, no_pages
from pagekin.engine.templates.page_table import page_columns
from pagekin.engine.templates.saved import group_names, open_templates
from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s
from pagekin.kernels.pages import TOLERANCE

T = TypeVar("T")

ASSIGNING = ("threshold", "backend", "devices", "memory")
# Pages that share the cost of building a scorer; fewer where a page's feature is its whole content.
LEAST_SHARD, LEAST_NCD_SHARD = 4096, 256


class _Matches(NamedTuple):
    shard: Corpus  # With no features.
    nearest: Int32s  # The template of each row's nearest exemplar, or -1.
    fitting: Int32s  # The template that it gets if its score is high enough, or -1.
    scores: Floats


class Assigner:
    def __init__(self, folder: PathLike, given: dict[str, Any]) -> None:
        asked = Options.of(given, (*READING, *ASSIGNING))
        self.saved = open_templates(folder)
        self.options = asked.replace(**self.saved.options)
        if asked.threshold is not None:
            self.options = self.options.replace(threshold=asked.cut)
        types = self.saved.types
        self._types = None if types is None else TypeIndex(types.profiles, types.families)
        self.counts: Counter[str] = Counter()  # Pages so far: assigned and unassigned.

    def tables(self, inputs: Any) -> Iterator[dict[str, Any]]:
        """The result in parts, in input order. Only a few shards' features are in memory at a time."""
        indexed = self.options.measure in SET_OF_MEASURE and self.options.backend != "cuda"
        reasons: Counter[str] = Counter()
        for shard, nearest, fitting, scores in self._by_index(inputs) if indexed else self._by_scorer(inputs):
            shard.rows.tally()
            if not len(shard.usable):
                reasons += Counter(shard.rows.statuses) + shard.rows.skipped
            if len(shard):
                yield self._table(shard, nearest, fitting, scores)
        if not self.counts["assigned"] + self.counts["unassigned"]:
            raise no_pages(reasons)

    def _table(self, shard: Corpus, nearest: Int32s, fitting: Int32s, scores: Floats) -> dict[str, Any]:
        closest = np.where(fitting < 0, nearest, fitting)
        scores = np.where(closest < 0, np.nan, scores)
        labels = np.where(scores >= self.options.cut - TOLERANCE, fitting, -1)
        assigned, usable = int((labels >= 0).sum()), len(shard.usable)
        self.counts.update(assigned=assigned, unassigned=usable - assigned)
        none = np.empty(0, np.int32)
        return page_columns(
            shard, labels, self.saved.sizes, none, self.options.keep, nearest=closest, score=scores
        )

    def _matches(self, shard: Corpus, exemplars: Array, scores: Floats) -> _Matches:
        """The nearest exemplar gives a page its family, and the profiles its type in that family."""
        nearest = np.append(self.saved.clusters, -1).astype(np.int32)[exemplars]
        fitting = nearest.copy()
        if self._types is not None and self.saved.types is not None:
            rows = np.flatnonzero(nearest >= 0)
            rows = rows[self._types.counts[self.saved.families[nearest[rows]]] > 1]
            if len(rows):
                found, _ = self._types.fit(
                    page_parts(shard.tokens("layout")), rows, self.saved.families[nearest[rows]]
                )
                fitting[rows] = self.saved.types.clusters[found]
        return _Matches(Corpus(shard.rows, {}), nearest, fitting, scores)

    def _each_shard(self, inputs: Any, work: Callable[[Corpus], T]) -> Iterator[T]:
        options, features = self.options, features_of(self.options)
        if isinstance(inputs, Corpus):
            return iter([work(load_corpus(inputs, features, options))])
        return Inputs(inputs).each_shard(features, options, (), work)

    def _spans(self, shard: Corpus) -> Int64s:
        """For each row, the exemplars of its group: none if the group is new or the page is unusable."""
        groups = group_names(shard, self.options.group_by)
        spans = np.zeros((len(shard), 2), np.int64)
        if len(shard.usable):
            spans[shard.usable] = [self.saved.spans.get(groups[row], (0, 0)) for row in shard.usable.tolist()]
        return spans

    def _by_index(self, inputs: Any) -> Iterator[_Matches]:
        """The threads that encode also look pages up."""
        feature = SET_OF_MEASURE[self.options.measure]
        index = SetIndex(self.saved.exemplars.tokens(feature))

        def look_up(shard: Corpus) -> _Matches:
            found, scores = index.nearest(shard.tokens(feature), self._spans(shard), 1, self.options.threads)
            return self._matches(shard, found[:, 0], scores[:, 0])

        return self._each_shard(inputs, look_up)

    def _by_scorer(self, inputs: Any) -> Iterator[_Matches]:
        backend, exemplars = choose_backend(self.options, "nearest"), self.saved.exemplars

        def scored_part(shard: Corpus) -> Corpus:
            return Corpus(shard.rows, {name: shard.feature(name) for name in exemplars.features})

        least = LEAST_NCD_SHARD if self.options.measure == "ncd" else LEAST_SHARD
        for shards in _gathered(self._each_shard(inputs, scored_part), max(least, len(exemplars))):
            shard = merge_corpora(part.only(() if self._types is None else ("layout",)) for part in shards)
            both = merge_corpora([exemplars, *shards])
            scorer = make_scorer(both, both.usable, self.options, backend)
            spans = self._spans(shard)[shard.usable]
            found, scores = np.full(len(shard), -1), np.zeros(len(shard))
            for start, stop in np.unique(spans[spans[:, 1] > 0], axis=0).tolist():
                pages = np.flatnonzero(spans[:, 1] == stop).astype(np.int32)
                places, best = scorer.nearest(
                    len(exemplars) + pages, np.arange(start, stop, dtype=np.int32), 1
                )
                found[shard.usable[pages]], scores[shard.usable[pages]] = start + places[:, 0], best[:, 0]
            yield self._matches(shard, found, scores)


def _gathered(shards: Iterable[Corpus], pages: int) -> Iterator[list[Corpus]]:
    waiting, count = [], 0
    for shard in shards:
        waiting.append(shard)
        count += len(shard)
        if count >= pages:
            yield waiting
            waiting, count = [], 0
    if waiting:
        yield waiting


def joined(tables: Iterable[dict[str, Any]]) -> dict[str, Any]:
    parts = list(tables)
    return {
        name: np.concatenate([part[name] for part in parts])
        if isinstance(first, np.ndarray)
        else [value for part in parts for value in part[name]]
        for name, first in parts[0].items()
    }
