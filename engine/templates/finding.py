"""Finding the saved template of encoded pages."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.clustering.profiles import TypeIndex, page_parts
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.summaries import summarise
from pagekin.engine.encoding.table import SUMMARIES, with_summaries
from pagekin.engine.measures.distinct import features_of, group_names, make_scorer
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Tokens
from pagekin.engine.pages.packed import PackedSets
from pagekin.engine.search.set_index import SET_OF_MEASURE, SetIndex
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.saved.contents import Saved
from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s
from pagekin.kernels.pages import TOLERANCE


class Found(NamedTuple):
    """By row. All are -1, and the score NaN, for an unusable page or one whose group has no template."""

    labels: Int32s
    nearest: Int32s  # The template that the page would get at a lower threshold.
    scores: Floats  # Against its nearest exemplar.
    families: Int32s  # Of that exemplar.
    types: Int32s  # The profile that fits best; -1 where there are none.
    nearest_variants: Int32s  # Of the template in `nearest`.

    @property
    def variants(self) -> Int32s:
        """Of the template in `labels`."""
        return np.where(self.labels >= 0, self.nearest_variants, np.int32(-1))


class Finder:
    """Indexes the templates once. Threads may share it if it is `indexed`."""

    def __init__(self, saved: Saved, options: Options, threshold: float | None = None) -> None:
        """`threshold` takes the place of all that are saved."""
        self.saved, self.options = saved, options
        # The index of sets is about linear, so it leaves a GPU nothing to gain.
        self.indexed = options.measure in SET_OF_MEASURE and options.backend != "cuda" and not options.devices
        self.backend = choose_backend(options.replace(backend="cpu") if self.indexed else options, "nearest")
        self.thresholds = saved.by_id("threshold", options.cut, float)
        if threshold is not None:
            self.thresholds[:] = threshold
        exemplars, types = saved.exemplars, saved.types
        # With an entry more, which -1 picks.
        self._variants, self._families = (np.append(each, np.int32(-1)) for each in exemplars[1:])
        self.types = types and TypeIndex(types.profiles, types.families)
        if self.indexed:
            self.index = SetIndex(exemplars.corpus.tokens(SET_OF_MEASURE[options.measure]))
        else:
            self._exemplars = summarised(exemplars.corpus.only(features_of(options)))

    def find(self, shard: Corpus, groups: list[str] | None = None) -> Found:
        """`groups` has each row's, in place of what its fields say."""
        spans = self._spans(shard, groups or group_names(shard, self.options.group_by))
        exemplars, scores = (self._by_index if self.indexed else self._by_scorer)(shard, spans)
        nearest, families = self._variants[exemplars], self._families[exemplars]
        fitting, types = nearest.copy(), np.full(len(shard), -1, np.int32)
        if self.types and self.saved.types:
            rows = np.flatnonzero(nearest >= 0)
            types[rows] = np.searchsorted(self.saved.types.families, families[rows])
            if len(rows := rows[self.types.counts[families[rows]] > 1]):
                types[rows], _ = self.types.fit(page_parts(shard.sets("layout")), rows, families[rows])
                fitting[rows] = self.saved.types.variants[types[rows]]
        scores = np.where(nearest < 0, np.nan, scores)
        clusters, nearest = self.saved.owners[fitting], np.where(fitting < 0, nearest, fitting)
        labels = np.where(scores >= self.thresholds[clusters] - TOLERANCE, clusters, np.int32(-1))
        return Found(labels, self.saved.owners[nearest], scores, families, types, nearest)

    def find_one(self, tokens: Tokens, group: str) -> tuple[int, float | None]:
        """`find` for one usable page under an `indexed` measure, at far less cost: variant and score."""
        if group not in self.saved.spans:
            return -1, None
        found, scores = self.index.nearest(tokens, np.array([self.saved.spans[group]], np.int64), 1)
        exemplar, score = found.item(), scores.item()
        variant, family = self._variants.item(exemplar), self._families[exemplar : exemplar + 1]
        if self.types and self.saved.types and self.types.counts[family.item()] > 1:
            fits, _ = self.types.fit(page_parts(PackedSets.of(tokens)), np.zeros(1, np.int32), family)
            variant = self.saved.types.variants.item(fits.item())
        threshold = self.thresholds.item(self.saved.owners.item(variant))
        return variant if score >= threshold - TOLERANCE else -1, score

    def _spans(self, shard: Corpus, groups: list[str]) -> Int64s:
        """For each row, the exemplars of its group: none if the group is new or the page is unusable."""
        spans = np.zeros((len(shard), 2), np.int64)
        if len(shard.usable):
            spans[shard.usable] = [self.saved.spans.get(groups[row], (0, 0)) for row in shard.usable.tolist()]
        return spans

    def _by_index(self, shard: Corpus, spans: Int64s) -> tuple[Array, Floats]:
        tokens = shard.tokens(SET_OF_MEASURE[self.options.measure])
        found, scores = self.index.nearest(tokens, spans, 1, self.options.threads)
        return found[:, 0], scores[:, 0]

    def _by_scorer(self, shard: Corpus, spans: Int64s) -> tuple[Array, Floats]:
        found, scores, spans = np.full(len(shard), -1), np.zeros(len(shard)), spans[shard.usable]
        if not spans.any():
            return found, scores
        exemplars = self._exemplars
        both = merge_corpora([exemplars, shard.only(with_summaries(features_of(self.options)))])
        scorer = make_scorer(both, both.usable, self.options, self.backend)
        for start, stop in np.unique(spans[spans[:, 1] > 0], axis=0).tolist():
            pages = np.flatnonzero(spans[:, 1] == stop).astype(np.int32)
            places, best = scorer.nearest(len(exemplars) + pages, np.arange(start, stop, dtype=np.int32), 1)
            found[shard.usable[pages]], scores[shard.usable[pages]] = start + places[:, 0], best[:, 0]
        return found, scores


def summarised(corpus: Corpus) -> Corpus:
    """With the summaries that scorers read, which are not saved."""
    features = dict(corpus.features)
    for name in SUMMARIES.keys() & features.keys():
        features |= summarise(name, corpus.tokens(name))
    return Corpus(corpus.rows, features)
