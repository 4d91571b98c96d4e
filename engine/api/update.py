"""`pagekin.update`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.api.load import Templates
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.files.output import PathLike
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import READING, Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.templates.assigning import COMPUTING, assigned_columns, options_for
from pagekin.engine.templates.editing.reading import load_examples
from pagekin.engine.templates.editing.updating import CHANGED, GONE, NEW, SAME, Change, Updated, Updater
from pagekin.engine.templates.saved.folder import Edit, editing, open_templates

if TYPE_CHECKING:
    import pandas as pd

OPTIONS = (*READING, *COMPUTING, "min_samples")


class Update:
    """What a new crawl showed of saved templates."""

    def __init__(
        self, updated: Updated, corpus: Corpus, columns: dict[str, Any], index: "pd.Index | None"
    ) -> None:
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
        """Whether any template is new, has changed, or has gone since the crawl before."""
        return any(row.is_news for row in self.rows)

    @cached_property
    def changes(self) -> "pd.DataFrame":
        """A row for each template, by id."""
        import pandas as pd

        return pd.DataFrame(self.change_columns()).astype({"previous": "Int64"})

    @cached_property
    def pages(self) -> "pd.DataFrame":
        """A row for each input page, as `assign` gives it after the update."""
        return page_frame(self._columns, self._index)

    @cached_property
    def templates(self) -> Templates:
        """The templates after the update, even in a dry run."""
        return Templates(self._updated.saved)

    def columns(self) -> dict[str, Any]:
        """`pages` as lists and arrays."""
        return self._columns

    def change_columns(self) -> dict[str, list[Any]]:
        """`changes` as lists."""
        return {name: [row[place] for row in self.rows] for place, name in enumerate(Change._fields)}

    def __repr__(self) -> str:
        return f"<Update: {', '.join(f'{count:,} {change}' for change, count in self.counts.items())}>"


def update(templates: PathLike, inputs: Any, *, dry_run: bool = False, **options: Any) -> Update:
    """Assign a new crawl to the templates in a folder, find new ones among the rest, and save both.

    No id is changed or used again. `dry_run` saves nothing. The options are those of reading, the back end,
    and `min_samples` for new templates; the method is the saved one.
    """
    with updating(templates, inputs, dry_run, options) as result:
        return result


@contextmanager
def updating(folder: PathLike, inputs: Any, dry_run: bool, given: dict[str, Any]) -> Iterator[Update]:
    """The update is saved when the block ends well, so a change that could not be reported is found again."""
    asked = Options.of(given, OPTIONS)
    with nullcontext(Edit(Path(), open_templates(folder))) if dry_run else editing(folder) as edit:
        options = options_for(edit.saved, asked)
        if given.get("min_samples") is not None:
            options = options.replace(min_samples=asked.min_samples)
        backend = choose_backend(options)
        corpus, options = load_examples(inputs, options)
        with stage("update"):
            updated = Updater(edit.saved, corpus, options, backend).update()
        columns = assigned_columns(updated.saved, corpus, updated.found, options.keep)
        edit.saved = updated.saved
        yield Update(updated, corpus, columns, input_index(inputs, len(corpus), options))
