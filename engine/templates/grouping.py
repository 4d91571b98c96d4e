"""A finished clustering, and the views of it that describing, sampling and saving share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.clustering.members import Members
from pagekin.engine.clustering.page_types import DOUBTFUL, PageTypes, find_page_types
from pagekin.engine.encoding.table import LAYOUT_COMPANIONS
from pagekin.engine.measures.distinct import Distinct, features_of
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.settings.tally import counted
from pagekin.engine.templates.notes import notes_of_templates
from pagekin.engine.templates.representatives import most_covering
from pagekin.engine.templates.spread import fill_up, spread_pages
from pagekin.kernels.arrays import Floats, Int32s, Int64s


@dataclass(eq=False, repr=False)
class Grouping:
    """A *row* is a row of the corpus. A *page* is a distinct page, which is what the scorer knows."""

    corpus: Corpus
    distinct: Distinct
    labels: Int32s  # By row.
    options: Options
    types: PageTypes | None = None  # From the default method.

    @property
    def families(self) -> Int32s:
        """The family of each cluster. Under a named method each is a family of its own."""
        return np.arange(len(self.sizes), dtype=np.int32) if self.types is None else self.types.families

    @property
    def confidence(self) -> Floats:
        """That each cluster is one page type. A named method gives NaN."""
        return np.full(len(self.sizes), np.nan) if self.types is None else self.types.confidence.round(3)

    @cached_property
    def doubtful(self) -> list[int]:
        """The clusters that may hold two types."""
        return list(np.flatnonzero(self.confidence < DOUBTFUL).tolist())

    @cached_property
    def notes(self) -> list[str]:
        return notes_of_templates(self.corpus, self.rows)

    @property
    def method(self) -> str:
        """In words, without the solver."""
        options = self.options
        named = options.measure + ("" if options.clusters else f" at {options.cut:g}")
        return (
            f"{named}, {options.algorithm}"
            if self.types is None
            else f"page types in families by {named}, dbscan"
        )

    @cached_property
    def sizes(self) -> Int64s:
        return np.bincount(self.labels[self.labels >= 0])

    @cached_property
    def rows(self) -> Members:
        return Members.of(self.labels)

    @cached_property
    def pages(self) -> Members:
        return Members.of(self.labels[self.distinct.rows])

    @cached_property
    def representatives(self) -> Int32s:
        (scorer, rows, weights, *_), options = self.distinct, self.options
        features = features_of(options)
        return most_covering(self.corpus, features, self.pages, rows, weights, options.threads, scorer.pages)

    @cached_property
    def representative_rows(self) -> Int32s:
        return self.distinct.rows[self.representatives]

    def varied_rows(self, count: int) -> Int64s:
        """Up to `count` rows of each cluster, its representative first."""
        pages, _ = spread_pages(self.distinct.scorer, self.pages, self.representatives, count)
        return fill_up(self.distinct.rows[pages], self.labels, self.rows, count)

    @property
    def unusable(self) -> int:
        return len(self.corpus) - len(self.corpus.usable)

    @property
    def unclustered(self) -> int:
        return len(self.corpus.usable) - int(self.sizes.sum())

    def summary(self) -> str:
        text = f"{counted(len(self.corpus), 'page')}, {counted(len(self.sizes), 'template')}"
        text += f", {self.unclustered:,} unclustered"
        return text + (f", {self.unusable:,} unusable" if self.unusable else "")


def method_features(options: Options) -> tuple[str, ...]:
    """What `group_pages` and the notes read besides the measure's own features."""
    if options.measure != "layout":
        return ()
    return LAYOUT_COMPANIONS if options.page_types or options.threshold == "auto" else ("title", "signs")


def group_pages(
    corpus: Corpus, distinct: Distinct, options: Options, backend: Backend
) -> tuple[Grouping, str]:
    """Clusters the pages. Also gives the name of the solver."""
    if options.threshold == "auto":
        from pagekin.engine.clustering.thresholds import Sweep

        options = options.replace(threshold=Sweep(corpus, distinct, options, backend).suggestion())
    with stage("cluster"):
        labels, solver = label_pages(distinct, options, backend)
    # A corpus from release 1.0.0 holds no salience, and gives the clusters that it gave then.
    if not options.page_types or "salience" not in corpus.features:
        return Grouping(corpus, distinct, labels, options), solver
    with stage("page types"):
        types = find_page_types(corpus, distinct, labels, options)
    return Grouping(corpus, distinct, types.labels, options, types), solver
