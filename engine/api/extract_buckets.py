"""What a Dask worker does for `extract_groups`: an ordinary `Extraction`, of some groups' pages."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from pagekin.engine.api.cluster_groups import gpu_turn
from pagekin.engine.api.extract import Extraction
from pagekin.engine.distributed.answers import ROW, Columns, by_sheet, starts_of
from pagekin.engine.distributed.shuffle import GROUP, Sheet, Shuffle
from pagekin.engine.distributed.workers import worker_threads
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.book import RuleBook
from pagekin.engine.extraction.fields.given import Given
from pagekin.engine.extraction.rules import Rule
from pagekin.engine.files.tables import arrow_table
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import Inputs
from pagekin.kernels.arrays import Int32s, Int64s

if TYPE_CHECKING:
    from pagekin.engine.document.selectors.steps import Selector

T = TypeVar("T")


class Plan(NamedTuple):
    """What all tasks of a run have in common."""

    shuffle: Shuffle
    sheets: Sequence[Sheet]
    layout_version: int | None
    keywords: dict[str, Any]  # For `Extraction`.
    typed_columns: Mapping[str, bool] | None


class Lesson(NamedTuple):
    """What examples taught, in a form that means the same in every bucket."""

    rules: dict[int, Rule]  # By the first row of their template, or -1 for pages that have none.
    # Each list of records: its examples' markup, URL and span of nodes, its selector, and its rule.
    lists: list[tuple[list[tuple[bytes, str | None, int, int]], "Selector", Rule]]
    pages: list[tuple[Any, Rule]]  # Each `TaughtPage`, with its rule.


class Answer(NamedTuple):
    """A bucket's rows, and what the client needs to know of them. Templates have the bucket's own labels."""

    blocks: Sheet  # One for each sheet.
    labels: list[Int32s]  # Those in each block, ascending.
    sizes: Int64s  # Of each template, if they were found here,
    firsts: Int64s  # and its first row.
    learned: dict[int, Rule]  # Only where they decide the columns.
    schemas: list[Any]
    counts: Counter[str]


class _Pages(Inputs):
    """The usable pages of some buckets, or of some groups in them."""

    def __init__(self, plan: Plan, buckets: Sequence[int], groups: Collection[str] | None) -> None:
        super().__init__([])
        self._plan, self._buckets, self._groups = plan, buckets, groups

    def with_stored_rules(self, options: Options) -> Options:
        return options.replace(layout_version=self._plan.layout_version)

    def each_shard(
        self, features: Iterable[str], options: Options, fields: Iterable[str], work: Callable[[Corpus], T]
    ) -> Iterator[T]:
        for piece, rows in self._plan.shuffle.pieces(self._plan.sheets, self._buckets, self._groups):
            piece.rows.fields = {options.group_by or GROUP: piece.rows.fields[GROUP], ROW: rows.tolist()}
            yield work(piece)


class _Extraction(Extraction):
    """With examples and no lesson, it makes one."""

    def __init__(self, plan: Plan, pages: _Pages, lesson: Lesson | None) -> None:
        self.lesson, self._typed_columns, keywords = lesson, plan.typed_columns, plan.keywords
        keywords = keywords | {"keep": ROW, "jobs": keywords["jobs"] or worker_threads()}
        with gpu_turn if keywords["backend"] != "cpu" else nullcontext():
            super().__init__(pages, **keywords)

    def firsts(self) -> dict[int, int]:
        rows = self._crawl.corpus.rows.fields[ROW]
        return {template: rows[members[0]] for template, members in self._members.items()}

    def _learned(self, book: RuleBook, given: list[Given], will_save: bool) -> dict[int, Rule]:
        self.learned = super()._learned(book, given, will_save)
        return self.learned

    def _taught(self, given: list[Given]) -> dict[int, Rule]:
        from pagekin.engine.extraction.fields.scopes import Page, Scope
        from pagekin.engine.extraction.fields.taught_records import TaughtList
        from pagekin.engine.extraction.fields.teaching import LONE, teach, with_kindred

        firsts = self.firsts() | {LONE: -1}
        if self.lesson is None:
            rules, lists = teach(self._crawl, self.labels, self._members, given)
            self.lesson = Lesson({firsts[template]: rule for template, rule in rules.items()}, [], [])
            for taught, rule in lists:
                if not isinstance(taught, TaughtList):
                    self.lesson.pages.append((taught, rule))
                    continue
                scopes = ((each.page.document, each.root, each.stop) for each in taught.examples)
                examples = [(page.markup, page.url, root, stop) for page, root, stop in scopes]
                self.lesson.lists.append((examples, taught.selector, rule))
            return {}
        lists, known = list(self.lesson.pages), self.lesson.rules
        for examples, selector, rule in self.lesson.lists:
            records = [Scope(Page(Document(markup, url)), *span) for markup, url, *span in examples]
            lists.append((TaughtList(records, selector), rule))
        rules = {template: known[first] for template, first in firsts.items() if first in known}
        # Every rule is here under a number that no template has, so that all buckets have the same columns.
        others = dict(enumerate(known.values(), len(self.labels)))
        return with_kindred(rules | others, lists, self._crawl, self._members)


def teach_groups(groups: Mapping[str, int], plan: Plan) -> Lesson:
    """`groups` are those that have examples, each with its bucket."""
    with _Extraction(plan, _Pages(plan, sorted(set(groups.values())), groups), None) as extraction:
        assert extraction.lesson
        return extraction.lesson


def extract_bucket(bucket: int, plan: Plan, lesson: Lesson | None) -> Answer | None:
    if not any(sheet.has(bucket) for sheet in plan.sheets):
        return None
    labels: list[Int32s] = []
    schemas: dict[Any, None] = {}

    def noted(chunks: list[Columns]) -> list[Columns]:
        labels.append(
            np.unique(np.concatenate([np.zeros(0, np.int32), *(each["cluster"] for each in chunks)]))
        )
        schemas.update((arrow_table(chunk).drop_columns(ROW).schema, None) for chunk in chunks)
        return chunks

    with _Extraction(plan, _Pages(plan, [bucket], None), lesson) as extraction:
        blocks = plan.shuffle.write_blocks(map(noted, by_sheet(extraction.chunks(), starts_of(plan.sheets))))
        sizes = extraction.clustering.sizes if extraction.clustering else np.zeros(0, np.int64)
        firsts = np.array(list(extraction.firsts().values())[: len(sizes)], np.int64)
        learned = extraction.learned if plan.keywords["wide"] else {}
        return Answer(blocks, labels, sizes, firsts, learned, list(schemas), extraction.counts)
