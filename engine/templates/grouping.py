"""A finished clustering, and the views of it that describing, sampling and saving share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pagekin.engine.clustering.members import Members
from pagekin.engine.measures.distinct import Distinct, features_of
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.tally import counted
from pagekin.engine.templates.representatives import most_covering
from pagekin.kernels.arrays import Int32s, Int64s


@dataclass(eq=False, repr=False)
class Grouping:
    """A *row* is a row of the corpus. A *page* is a distinct page, which is what the scorer knows."""

    corpus: Corpus
    distinct: Distinct
    labels: Int32s  # By row.
    options: Options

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
        distinct, features = self.distinct, features_of(self.options)
        return most_covering(
            self.corpus, features, self.pages, distinct.rows, distinct.weights, self.options.threads
        )

    @cached_property
    def representative_rows(self) -> Int32s:
        return self.distinct.rows[self.representatives]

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
