"""The result of `pagekin.cluster`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from pagekin.engine.api.frames import page_frame
from pagekin.engine.backends.base import Backend
from pagekin.engine.files.frames import data_frame
from pagekin.engine.files.output import PathLike
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import check_count
from pagekin.engine.settings.progress import stage
from pagekin.engine.templates.grouping import Grouping
from pagekin.engine.templates.notes import count_noted_pages
from pagekin.engine.templates.page_table import page_columns
from pagekin.kernels.arrays import Int32s, Int64s

if TYPE_CHECKING:
    import pandas as pd

    from pagekin.engine.api.load import Templates
    from pagekin.engine.templates.describe import Description
    from pagekin.engine.templates.saved.contents import Saved

# What `templates` and `report` read, whatever the measure.
DESCRIBING_FEATURES = ("layout", "classes", "tags", "title", "signs")


class Summary(NamedTuple):
    pages: int
    distinct: int  #: Usable pages, with those that are equal to the measure counted once.
    unclustered: int  #: Usable pages in no cluster.
    families: int
    noted: Counter[str]  #: Pages that are errors, redirect stubs, bot challenges or empty shells, by note.
    notes: list[str]  #: By cluster; empty for most.
    examples: list[str]  #: By cluster: its representative's URL, or else its id.
    method: str
    doubtful: Sequence[int] = ()  #: Clusters that may hold two page types, largest first.


class Clustering:
    """Pages grouped by template. All but `labels` is worked out when it is first asked for."""

    labels: Int32s  #: The cluster of each input page, from 0, largest first; -1 is none.
    backend: str  #: Where the kernels ran, in words.
    solver: str
    seconds: Mapping[str, float]  #: The time of each stage.
    work: Counter[str]  #: Pairs scored, and removed by each bound.

    def __init__(
        self,
        grouping: Grouping,
        backend: Backend,
        solver: str,
        seconds: Mapping[str, float],
        index: "pd.Index | None" = None,
    ) -> None:
        self._grouping, self._index = grouping, index
        self.labels = grouping.labels
        self.backend = backend.description
        self.solver = solver
        self.seconds = seconds
        self.work = grouping.distinct.scorer.work.copy()

    @property
    def threshold(self) -> float | None:
        """The least score of neighbours; None when a hierarchy was cut into a number of clusters."""
        options = self._grouping.options
        return None if options.clusters else options.cut

    @property
    def sizes(self) -> Int64s:
        """The number of pages in each cluster."""
        return self._grouping.sizes

    @property
    def families(self) -> Int32s:
        """The family of each cluster. Page types that share a frame share it."""
        return self._grouping.families

    @property
    def representatives(self) -> Int32s:
        """For each cluster, the row of the page whose structure best covers the others."""
        return self._grouping.representative_rows

    def summary(self) -> Summary:
        """The counts that the command prints."""
        grouping, rows = self._grouping, self._grouping.corpus.rows
        return Summary(
            len(self.labels),
            grouping.distinct.scorer.size,
            grouping.unclustered,
            len(set(grouping.families.tolist())),
            count_noted_pages(grouping.corpus, self.labels, grouping.notes),
            grouping.notes,
            [url or name for name, url in map(rows.cited, self.representatives.tolist())],
            grouping.method + f" ({self.solver})" * (self.solver != grouping.options.algorithm),
            grouping.doubtful,
        )

    def columns(self) -> dict[str, Any]:
        """`pages` as lists and arrays, without the cost of importing pandas."""
        grouping = self._grouping
        return page_columns(
            grouping.corpus, self.labels, self.sizes, self.representatives, grouping.options.keep
        )

    @cached_property
    def pages(self) -> "pd.DataFrame":
        """A row for each input page, in input order."""
        return page_frame(self.columns(), self._index)

    @cached_property
    def templates(self) -> "pd.DataFrame":
        """A row for each cluster: its representative, cohesion, URL patterns, traits and nearest clusters."""
        return data_frame(self._description.columns())

    def sample(self, n: int) -> "pd.DataFrame":
        """The rows of `pages` for a few varied pages of each template, its representative first.

        Args:
            n: How many pages to take of each template.
        """
        if n is None:
            raise UsageError("sample needs a number of pages")
        check_count("sample", n)
        return self.pages.iloc[self._grouping.varied_rows(int(n))]

    def save(self, path: PathLike, *, replace: bool = False) -> None:
        """Store the templates, for `assign`, `update` and `load`.

        Args:
            path: The folder.
            replace: Allows saving over templates that have names, updates or rules of extraction.
        """
        from pagekin.engine.templates.saved.folder import save_templates

        save_templates(self._saved, path, replace)

    def matcher(self) -> "Templates":
        """What `pagekin.load` would give for these templates, with no folder."""
        from pagekin.engine.api.load import Templates

        return Templates(self._saved)

    @cached_property
    def _saved(self) -> "Saved":
        from pagekin.engine.templates.saved.making import saved_from

        with stage("save"):
            return saved_from(self._grouping)

    def report(self, path: PathLike, *, replace: bool = False) -> None:
        """Write one HTML file, which needs no network, that shows the templates.

        Args:
            path: The HTML file to write.
            replace: Allows it to replace an input, or another file that holds pages.
        """
        from pagekin.engine.report.page import write_report
        from pagekin.engine.report.subject import Subject

        write_report(Subject.of(self._description), path, replace)

    @cached_property
    def _description(self) -> "Description":
        from pagekin.engine.templates.describe import Description

        return Description(self._grouping)

    def __repr__(self) -> str:
        return f"<Clustering: {self._grouping.summary()}>"

    def _repr_html_(self) -> str:
        from pagekin.engine.report.notebook import notebook_view

        return notebook_view(self._description)


def templates_of(clustering: Clustering) -> "Saved":
    """What `save` stores, for a caller that holds the folder already."""
    return clustering._saved
