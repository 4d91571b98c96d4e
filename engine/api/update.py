"""`pagekin.update`."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.api.load import Templates
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.extraction.book import RuleBook
from pagekin.engine.extraction.saving import parse_rules, rules_json
from pagekin.engine.files.frames import data_frame
from pagekin.engine.files.output import PathLike
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.keywords import UpdateOptions, names_of
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.store.loading import open_inputs
from pagekin.engine.templates.assigning import assigned_columns, options_for
from pagekin.engine.templates.editing.reading import example_features, load_examples
from pagekin.engine.templates.editing.updating import CHANGED, GONE, NEW, SAME, Change, Updated, Updater
from pagekin.engine.templates.saved.folder import editing, open_folder

if TYPE_CHECKING:
    import pandas as pd

    from pagekin.engine.extraction.crawl import Crawl
    from pagekin.engine.extraction.watching import BrokenRule

OPTIONS = names_of(UpdateOptions)
_log = logging.getLogger("pagekin")


class Update:
    """What a new crawl showed of saved templates."""

    broken_rules: "list[BrokenRule]"  #: The rules of `extract --save` that have stopped matching.

    def __init__(
        self,
        updated: Updated,
        corpus: Corpus,
        options: Options,
        columns: dict[str, Any],
        index: "pd.Index | None",
        broken: "list[BrokenRule]",
        rules: bytes | None,
    ) -> None:
        self.broken_rules, self._options, self._rules = broken, options, rules
        self._updated, self._corpus, self._columns, self._index = updated, corpus, columns, index

    @property
    def rows(self) -> list[Change]:
        """`changes` as named tuples, without the cost of importing pandas."""
        return self._updated.changes

    @property
    def counts(self) -> dict[str, int]:
        """The number of templates that are `same`, `new`, `gone` and `changed`."""
        counts = Counter(row.change for row in self.rows)
        return {change: counts[change] for change in (SAME, NEW, GONE, CHANGED)}

    @property
    def changed(self) -> bool:
        """Whether a template is new, changed or gone since the crawl before, or a rule is broken."""
        return any(row.is_news for row in self.rows) or bool(self.broken_rules)

    @cached_property
    def changes(self) -> "pd.DataFrame":
        """A row for each template, by id."""
        return data_frame(self.change_columns()).astype({"previous": "Int64"})

    @cached_property
    def pages(self) -> "pd.DataFrame":
        """A row for each input page, as `assign` gives it after the update."""
        return page_frame(self._columns, self._index)

    @cached_property
    def templates(self) -> Templates:
        """The templates and their rules after the update, even in a dry run."""
        return Templates(self._updated.saved, rules=self._rules)

    def columns(self) -> dict[str, Any]:
        """`pages` as lists and arrays."""
        return self._columns

    def change_columns(self) -> dict[str, list[Any]]:
        """`changes` as lists."""
        return {name: [row[place] for row in self.rows] for place, name in enumerate(Change._fields)}

    def report(self, path: PathLike, *, replace: bool = False) -> None:
        """Write one HTML file that shows the crawl's templates, and those that are new, changed and gone.

        Args:
            path: The HTML file to write.
            replace: Allows it to replace an input, or another file that holds pages.
        """
        from pagekin.engine.report.page import write_report
        from pagekin.engine.report.subject import Subject

        updated = self._updated
        subject = Subject.of_assigned(updated.saved, self._corpus, updated.found.labels, self._options)
        subject.changes, subject.broken_rules = updated.changes, self.broken_rules
        write_report(subject, path, replace)

    def __repr__(self) -> str:
        return f"<Update: {', '.join(f'{count:,} {change}' for change, count in self.counts.items())}>"


@with_options
def update(
    templates: PathLike, inputs: Any, *, dry_run: bool = False, **options: Unpack[UpdateOptions]
) -> Update:
    """Assign a new crawl to saved templates, find new templates among the other pages, and save both.

    No id is changed or used again. The method is the one that was saved.

    Args:
        templates: The folder of saved templates.
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        dry_run: Report what would change, and save nothing.
        min_samples: How many neighbours, itself included, make a page the core of a new template. The default
            is the saved number.
    """
    with updating(templates, inputs, dry_run, options) as result:
        return result


@contextmanager
def updating(folder: PathLike, inputs: Any, dry_run: bool, given: Mapping[str, Any]) -> Iterator[Update]:
    """The update is saved when the block ends well, so a change that could not be reported is found again."""
    asked = Options.of(given, OPTIONS)
    with nullcontext(open_folder(folder)) if dry_run else editing(folder) as edit:
        options = options_for(edit.saved, asked)
        if given.get("min_samples") is not None:
            options = options.replace(min_samples=asked.min_samples)
        backend = choose_backend(options)
        book, (pages, options) = parse_rules(edit.rules, folder), open_inputs(inputs, options)
        with _markup_for(book, pages, options) as crawl:
            corpus, options = load_examples(crawl.corpus if crawl else pages, options)
            with stage("update"):
                updated = Updater(edit.saved, corpus, options, backend).update()
            checked, broken = _checked_rules(book, crawl, updated) if book else (None, [])
        if checked and checked != book:
            edit.rules = rules_json(checked)
        columns = assigned_columns(updated.saved, corpus, updated.found, options.keep)
        edit.saved = updated.saved
        index = input_index(inputs, len(corpus), options)
        yield Update(updated, corpus, options, columns, index, broken, edit.rules)


@contextmanager
def _markup_for(book: RuleBook | None, inputs: Any, options: Options) -> "Iterator[Crawl | None]":
    """The crawl with its markup, if there are rules to try on it."""
    if book is None:
        yield None
        return
    from pagekin.engine.extraction.crawl import Crawl, has_markup

    if not has_markup(inputs):
        _log.warning("the rules are not checked, as a stored corpus holds no markup without --features html")
        yield None
        return
    with closing(Crawl(inputs, example_features(options), options)) as crawl:
        yield crawl


def _checked_rules(
    book: RuleBook, crawl: "Crawl | None", updated: Updated
) -> "tuple[RuleBook, list[BrokenRule]]":
    """The rules with those that redesigns inherit, and the ones that have stopped matching."""
    from pagekin.engine.extraction.watching import broken_rules, with_inherited

    redesigns = {row.cluster: row.previous for row in updated.changes if row.previous is not None}
    saved, variants = updated.saved, updated.found.variants
    book = with_inherited(book, saved, redesigns, crawl, variants)
    return book, broken_rules(book, saved, crawl, variants) if crawl else []
