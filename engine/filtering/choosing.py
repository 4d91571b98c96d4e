"""Which pages to keep, and the reason for each that is dropped."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.measures.distinct import Distinct, distinct_pages
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.grouping import Grouping
from pagekin.engine.templates.naming import listed_words, templates_called, unknown_template
from pagekin.engine.templates.notes import NOTES, note_of_page
from pagekin.kernels.arrays import Array, Int32s

KEPT, UNUSABLE, DROPPED, NOT_CHOSEN, OVER_LIMIT = "", "unusable", "dropped", "not_chosen", "over_limit"
DUPLICATE = "duplicate"
UNCLUSTERED, DUPLICATES = "unclustered", "duplicates"
_CHOICES = (
    f"; give an id, {UNCLUSTERED}, or a note ({', '.join(NOTES)}). "
    "Names need --with DIR, and 'pagekin templates list DIR' shows them"
)


def words_of(option: str, given: Any) -> list[int | str] | None:
    if given is None:
        return None
    words = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    for word in words:
        if isinstance(word, bool) or not isinstance(word, str | Integral):
            raise UsageError(f"{option} takes templates' ids, names and notes, not {word!r}")
    if not words and option == "only":
        raise UsageError("only is empty, so nothing would be kept")
    return [word if isinstance(word, str) else int(word) for word in words]


def without_duplicates(
    drop: list[int | str] | None, names: Mapping[int, str | None]
) -> tuple[list[int | str] | None, bool]:
    """The other words of `drop`, and whether it asks to drop copies. A template of that name comes first."""
    words = [part for given in drop or () for part in listed_words(given, names)]
    if DUPLICATES not in words or DUPLICATES in names.values():
        return drop, False
    return [word for word in words if word != DUPLICATES], True


class Choice:
    """`only` and `drop` are ids, names and notes. `names` has every template, and `notes` those with one."""

    def __init__(
        self, only: Any, drop: Any, names: Mapping[int, str | None], notes: Mapping[int, str]
    ) -> None:
        self._names, self._notes = dict(names), dict(notes)
        self._only, self._drop = self._meant(words_of("only", only)), self._meant(words_of("drop", drop))
        self.reads_notes = not {*(self._only or ()), *(self._drop or ())}.isdisjoint(NOTES)

    def reason(self, cluster: int, own_note: str = "") -> str:
        """Why a usable page is dropped, or `KEPT`."""
        marks = (cluster, self._notes.get(cluster), own_note)
        if self._drop and not self._drop.isdisjoint(marks):
            return DROPPED
        return NOT_CHOSEN if self._only and self._only.isdisjoint(marks) else KEPT

    def reasons(self, pages: Corpus, labels: Int32s) -> Array:
        """For each row. A page that is unclustered, or came with an HTTP error, goes by its own note too."""
        reasons = np.full(len(labels), UNUSABLE, object)
        is_judged = ((labels < 0) | pages.error_pages) & self.reads_notes
        reasons[pages.usable] = [
            self.reason(cluster, note_of_page(pages, row) if is_judged[row] else "")
            for row, cluster in zip(pages.usable.tolist(), labels[pages.usable].tolist(), strict=True)
        ]
        return reasons

    def _meant(self, words: list[int | str] | None) -> set[int | str] | None:
        if words is None:
            return None
        meant: set[int | str] = set()
        for word in (part for given in words for part in listed_words(given, self._names)):
            called: list[int | str] = [*templates_called(word, self._names)]
            called += [-1] * (word in (UNCLUSTERED, -1, "-1")) + [word] * (word in NOTES)
            if not called:
                raise unknown_template(word, self._names, _CHOICES)
            meant.update(called)
        return meant


def limit(
    reasons: Array,
    pages: Corpus,
    labels: Int32s,
    options: Options,
    most: int,
    distinct: Distinct | None = None,
) -> None:
    """Of each template's rows that are still kept, drops all but `most` varied ones."""
    rows = np.flatnonzero((reasons == KEPT) & (labels >= 0))
    if not len(rows):
        return
    distinct = distinct or distinct_pages(pages, options, choose_backend(options))
    clusters = np.full(len(labels), -1, np.int32)
    clusters[rows] = np.unique(labels[rows], return_inverse=True)[1]
    # A kept row stands for the pages that equal it, as the first of them may have been dropped.
    first = distinct.rows.copy()
    first[distinct.page_of[rows[::-1]]] = rows[::-1]
    varied = Grouping(pages, distinct._replace(rows=first), clusters, options).varied_rows(int(most))
    reasons[np.setdiff1d(rows, varied)] = OVER_LIMIT
