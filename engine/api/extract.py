"""`pagekin.extract`."""

import logging
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from pagekin.engine.api.cluster import cluster_here
from pagekin.engine.api.extract_arguments import check_replaceable, holding, split_request
from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.api.load import contents_of
from pagekin.engine.api.result import DESCRIBING_FEATURES, Clustering, templates_of
from pagekin.engine.api.warming import warm_up
from pagekin.engine.document.writing.writer import Style
from pagekin.engine.extraction.book import NO_RULES, RuleBook
from pagekin.engine.extraction.choosing import extractor_for
from pagekin.engine.extraction.crawl import Crawl
from pagekin.engine.extraction.fields.given import Given, read_examples
from pagekin.engine.extraction.learning import learn_rules, rows_by_template, with_selectors
from pagekin.engine.extraction.rules import Rule
from pagekin.engine.extraction.saving import parse_rules, rules_json
from pagekin.engine.extraction.showing import ShownRule, shown_rules
from pagekin.engine.extraction.tables import (
    AUTO,
    FIELDS,
    TEXT,
    Extractor,
    Pages,
    check_wide,
    flag_for,
    style_of,
    type_of,
)
from pagekin.engine.extraction.unique import Part, Texts, texts_of, without, without_own_copies
from pagekin.engine.extraction.upkeep import mended, with_examples
from pagekin.engine.extraction.watching import broken, trial
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.measures.distinct import features_of
from pagekin.engine.report.page import check_report, write_report
from pagekin.engine.report.subject import Subject
from pagekin.engine.settings.keywords import ClusteringOptions, ExtractOptions, names_of
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import Advance, stage, timed_stages
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.settings.tally import counted
from pagekin.engine.store.inputs import listed
from pagekin.engine.store.loading import open_inputs
from pagekin.engine.templates.assigning import Assigner, for_saved, joined, refuse_templates
from pagekin.engine.templates.describe import Description
from pagekin.engine.templates.grouping import method_features
from pagekin.engine.templates.saved.folder import Contents
from pagekin.engine.templates.saved.making import check_savable
from pagekin.kernels.arrays import Bools, Int32s, Int64s
from pagekin.kernels.threads import Job, run_in_order

if TYPE_CHECKING:
    import pandas as pd

OPTIONS = names_of(ClusteringOptions)
_log = logging.getLogger("pagekin")


@with_options
def extract(inputs: Any, **options: Unpack[ExtractOptions]) -> "pd.DataFrame":
    """Extract each page's main text and metadata, or its fields, as a table.

    By default there is a row for each page, in input order, with its main text. That is judged by the page
    itself and by the other pages of its template. `examples`, `fields` or `type` asks for fields instead.

    The pages are clustered as by `cluster`. With `templates` they are assigned as by `assign`, and only
    that function's options apply.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
    """
    with Extraction(inputs, **options) as extraction:
        return extraction.table


class Extraction:
    """What `extract` does, for a crawl whose output need not fit in memory.

    It holds the pages in a temporary file until `close`, or the end of a `with` block.
    """

    labels: Int32s  #: The template of each input page; -1 is none.
    clustering: Clustering | None  #: None if saved templates were applied.
    kind: str  #: `text`, `fields`, `auto`, or `type:` and a type's name.
    counts: Counter[str]  #: How many of the rows that `chunks` has given had each method, note and status.
    is_copy: Bools | None = (
        None  #: With `unique`, the input pages that `chunks` leaves out, once it has begun.
    )

    @with_options
    def __init__(self, inputs: Any, *, describe: bool = False, **options: Unpack[ExtractOptions]) -> None:
        """Read and cluster the pages, and learn the rules. `chunks` or `table` then gives the rows.

        Args:
            inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
            describe: Also encode what `clustering.templates` and `clustering.report` need.
        """
        refuse_templates(inputs)
        asked, others = split_request(options)
        templates, save, report, replace = asked.templates, asked.save, asked.report, asked.replace
        (kind, new_kind), self.counts = asked.kinds(), Counter()
        with ExitStack() as on_error:
            with holding(save, templates, replace) as edit:
                contents, folder = (edit, save) if edit or templates is None else contents_of(templates)
                self._saved = contents.saved if contents else None
                assigner = Assigner(self._saved, for_saved(others)) if self._saved else None
                book = parse_rules(contents.rules, folder) if contents and (edit or not new_kind) else None
                self.kind = new_kind or (book or NO_RULES).kind_for(kind, asked.format)
                self._style = style_of(asked.format, self.kind, asked.links, asked.images)
                check_wide(asked.wide, self.kind)
                self._wide, self._unique = asked.wide, asked.unique
                self._options = assigner.options if assigner else Options.of(others, OPTIONS)
                if edit and not assigner:
                    check_savable(self._options)
                if report is not None:
                    check_report(report)
                    guard_output(report, inputs, asked.examples, replace=replace)
                given = [] if asked.examples is None else read_examples(asked.examples)
                self._names = list(given[0].values) if given else None
                if book and new_kind and not replace:
                    check_replaceable(book, new_kind, self._names)
                in_use = book if book and not new_kind else NO_RULES
                self._read(inputs, assigner, in_use, describe or bool(edit) or report is not None, on_error)
                learned = self._learned(in_use, given, will_save=bool(edit))
                self._rules = {**in_use.of(self.kind), **learned}
                if edit:
                    self._save(edit, book, learned, replace)
            if report is not None:
                subject = self._subject()
                subject.rules = [rule._asdict() for rule in self.rules]
                write_report(subject, report, replace)
            on_error.pop_all()

    def _read(
        self,
        inputs: Any,
        assigner: Assigner | None,
        book: RuleBook,
        describe: bool,
        on_error: ExitStack,
    ) -> None:
        pages, options = open_inputs(named := listed(inputs), self._options)
        warm_up(named, options, describe, ["document", "text"] if self.kind == TEXT else ["document"])
        if assigner:
            described = (*method_features(options), *DESCRIBING_FEATURES) if describe else ()
            self._crawl, self.clustering = Crawl(pages, (*features_of(options), *described), options), None
            on_error.callback(self.close)
            ((_, found),) = assigner.found(self._crawl.corpus)
            self.labels = found.labels
            self._rule_ids = book.rule_ids(self.kind, assigner.saved)[found.variants]
            self._subject = partial(
                Subject.of_assigned, assigner.saved, self._crawl.corpus, self.labels, options
            )
        else:
            features = (
                *features_of(options),
                *method_features(options),
                *(DESCRIBING_FEATURES if describe else ()),
            )
            with timed_stages() as seconds:
                self._crawl = Crawl(pages, features, options)
                on_error.callback(self.close)
                grouping, backend, solver = cluster_here(self._crawl.corpus, features, options)
            self.clustering = Clustering(grouping, backend, solver, seconds)
            self._subject = partial(Subject.of, Description(grouping))
            self.labels = self._rule_ids = self.clustering.labels
        self._index = input_index(inputs, len(self.labels), options)
        self._members = rows_by_template(self._rule_ids)

    def _learned(self, book: RuleBook, given: list[Given], will_save: bool) -> dict[int, Rule]:
        """The rules that the examples teach; or else those that the book lacks, or that need mending."""
        old, faults = book.of(self.kind), self._faults(book, will_save)
        if given:
            rules = self._taught(given)
        elif self.kind == FIELDS:  # Chosen fields are meant for a few templates only.
            return {}
        else:
            wanted = (each for each in self._members if each not in old or each in faults)
            rules = learn_rules(
                self._crawl, self._members, wanted, self.kind, self._options.threads, will_save
            )
            if self._saved and rules and not will_save:
                _log.info(
                    "Learned %s that the templates lack; --save keeps them", counted(len(rules), "rule")
                )
        for each, rule in rules.items():
            if each < 0:  # Records that were taught on a page with no template.
                continue
            if will_save or each in faults:
                rule = with_selectors(rule, self._crawl, self._members[each])
            if will_save:
                rule = rule._replace(found=trial(rule, self._crawl, self._members[each]).shares)
            rules[each] = mended(old[each], rule, faults[each]) if each in faults else rule
        return rules

    def _taught(self, given: list[Given]) -> dict[int, Rule]:
        from pagekin.engine.extraction.fields.teaching import teach, with_kindred

        return with_kindred(
            *teach(self._crawl, self.labels, self._members, given), self._crawl, self._members
        )

    def _faults(self, book: RuleBook, will_save: bool) -> dict[int, list[str]]:
        """The fields that have stopped matching, in the rules that can be learned again.

        Rules that a redesign inherited are always tried, and the others of main text only before a save.
        """
        faults = {}
        for each, rule in book.of(self.kind).items() if self.kind != FIELDS else ():
            if each in self._members and self._saved:
                is_redesign = self._saved.templates[self._template_of(each)].previous is not None
                if is_redesign or (will_save and self.kind == TEXT):
                    found = broken(each, trial(rule, self._crawl, self._members[each]), rule.found)
                    faults[each] = [fault.field for fault in found]
        return {each: fields for each, fields in faults.items() if fields}

    def _save(
        self, edit: Contents, book: RuleBook | None, learned: Mapping[int, Rule], replace: bool
    ) -> None:
        if self.clustering:
            edit.saved = templates_of(self.clustering)
        changed = book or RuleBook(self.kind, {})
        if replace:
            changed = changed._replace(default=self.kind)
        if self.kind == FIELDS:
            if min(learned, default=0) < 0:
                _log.warning("the examples' page is in no template, so saved rules will not fill it")
            changed = with_examples(
                changed, edit.saved, {each: learned[each] for each in learned if each >= 0}
            )
        else:
            changed = changed.with_rules(self.kind, learned)
        if changed != book:
            edit.rules = rules_json(changed)
        if changed.default != self.kind:
            _log.info(
                "--with alone still gives %s; for these rules, add %s", changed.default, flag_for(self.kind)
            )

    def _template_of(self, rule_id: int) -> int:
        return int(self.labels[self._members[rule_id][0]])

    def chunks(self) -> Iterator[dict[str, Any]]:
        """The table in parts, as columns, in input order. Only a few parts are in memory at a time."""
        extractor = extractor_for(
            self.kind, self._rules, self._style, self._names, self._wide, self._typed_columns
        )
        with closing(self._parts(extractor)) as parts:
            for _, chunk in self._without_copies(parts) if self._unique else parts:
                methods = filter(None, chunk["method"] + chunk["note"]) if self.kind == TEXT else ()
                self.counts.update([*methods, *chunk["status"]])
                yield chunk

    def _without_copies(self, parts: Iterator[Part]) -> Iterator[Part]:
        from pagekin.engine.duplicates.groups import copies_among

        def copies_in(texts: Texts) -> Bools:
            self.is_copy = copies_among(texts, self._options)
            return self.is_copy

        if self.kind == TEXT and self._style == Style():
            return without_own_copies(parts, copies_in)
        return without(parts, copies_in(self._plain_texts()))

    def _plain_texts(self) -> Texts:
        rules = self._rules
        if self.kind != TEXT:
            rules = learn_rules(self._crawl, self._members, self._members, TEXT, self._options.threads)
        return texts_of(self._parts(extractor_for(TEXT, rules, Style())))

    def _parts(self, extractor: Extractor) -> Generator[Part, None, None]:
        with stage("extract", len(self.labels)) as advance:
            tasks = (partial(self._chunk, extractor, rows, advance) for rows in self._crawl.batches())
            yield from run_in_order(iter([Job(tasks)]), self._options.threads)

    def _chunk(self, extractor: Extractor, rows: Int64s, advance: Advance) -> list[Part]:
        known, batch = self._crawl.corpus.rows, slice(rows[0], rows[-1] + 1)
        pages = Pages(
            self._crawl.pages(rows),
            self._rule_ids[batch].tolist(),
            known.urls[batch],
            known.statuses[batch],
            known.http_statuses[batch],
        )
        places, found = extractor.extract(pages)
        rows = rows[np.array(places, np.int64)]
        advance(len(pages.markup))

        def of_rows(values: list[Any]) -> list[Any]:
            return [values[row] for row in rows.tolist()]

        columns = {"id": of_rows(known.ids), "url": of_rows(known.urls), "cluster": self.labels[rows]}
        if self._saved:  # Not `name`, which is what many a field is called.
            columns["template_name"] = list(map(self._saved.names.get, self.labels[rows].tolist()))
        columns |= found
        for name, values in self._kept.items():
            while name in columns:
                name = f"input_{name}"
            columns[name] = of_rows(values)
        return [Part(rows, columns)]

    @cached_property
    def _typed_columns(self) -> Mapping[str, bool] | None:
        if not type_of(self.kind):
            return None
        from pagekin.engine.extraction.typed.table import declared_columns

        return declared_columns(self._crawl, self.kind, list(self._rules.values()), self._options.threads)

    @cached_property
    def _kept(self) -> dict[str, list[Any]]:
        return {
            name: self._crawl.corpus.field(name) for name in self._options.keep if name not in ("id", "url")
        }

    @cached_property
    def table(self) -> "pd.DataFrame":
        """What `extract` returns."""
        columns = joined(self.chunks())
        has_records = self.kind == AUTO or type_of(self.kind)
        if has_records or any(field.list for rule in self._rules.values() for field in rule.fields):
            return page_frame(columns, None).astype({"record": "Int64"})
        if self._index is not None and self.is_copy is not None:
            return page_frame(columns, self._index[~self.is_copy])
        return page_frame(columns, self._index)

    @cached_property
    def rules(self) -> list[ShownRule]:
        """Each field of each template that has pages here, with a few of the values that it gives."""
        return [
            shown
            for each in sorted(self._rules.keys() & self._members.keys())
            for shown in shown_rules(
                self._template_of(each), self._rules[each], self._crawl, self._members[each]
            )
        ]

    def close(self) -> None:
        """Delete the temporary file of pages. No more rows can then be read."""
        self._crawl.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
