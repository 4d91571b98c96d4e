"""What a report is about: a crawl's templates, and what a command has to add to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.measures.distinct import distinct_pages
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.describe import Description
from pagekin.engine.templates.editing.updating import Change
from pagekin.engine.templates.grouping import Grouping
from pagekin.engine.templates.saved.contents import Saved
from pagekin.kernels.arrays import Int32s

if TYPE_CHECKING:
    from pagekin.engine.extraction.watching import BrokenRule


@dataclass(eq=False, repr=False)
class Subject:
    """A *cluster* is a number in the description, from the largest down. Readers know it by its *id*."""

    description: Description
    method: str
    ids: Sequence[int]  # By cluster, as the notes are.
    notes: Sequence[str]
    saved: Saved | None = None
    changes: Sequence[Change] | None = None  # From `update`.
    broken_rules: "Sequence[BrokenRule]" = ()
    rules: Sequence[Mapping[str, Any]] | None = None  # From `extract`: its `ShownRule`s.

    @classmethod
    def of(cls, description: Description) -> Self:
        grouping = description.grouping
        cut = f", cut into {grouping.options.clusters:,} clusters" if grouping.options.clusters else ""
        return cls(description, grouping.method + cut, range(len(grouping.sizes)), grouping.notes)

    @classmethod
    def of_assigned(cls, saved: Saved, corpus: Corpus, labels: Int32s, options: Options) -> Self:
        """`labels` are ids of saved templates, which need be neither consecutive nor in order of size."""
        sizes = np.bincount(labels[labels >= 0])
        ids = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        clusters = np.full(len(sizes) + 1, -1, np.int32)
        clusters[ids] = np.arange(len(ids))
        distinct = distinct_pages(corpus, options, choose_backend(options))
        templates = [saved.templates[each] for each in ids.tolist()]
        grouping = Grouping(corpus, distinct, clusters[labels], options)
        description = Description(grouping, [each.family for each in templates])
        method = f"saved templates, by {options.measure} at {options.cut:g}"
        return cls(description, method, ids.tolist(), [each.note for each in templates], saved)

    @property
    def grouping(self) -> Grouping:
        return self.description.grouping

    def name(self, template: int) -> str:
        return (self.saved and self.saved.names[template]) or ""
