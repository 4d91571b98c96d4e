"""`pagekin.duplicates`."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.duplicates.groups import THRESHOLD, find_copies
from pagekin.engine.duplicates.runs import MOST_RUNS, Block, blocks_in, blocks_of
from pagekin.engine.encoding.run import fields_to_read
from pagekin.engine.pages.batch import OK, PageBatch, Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.readers.statuses import NO_TEXT, TOO_LARGE
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import RunningOptions, names_of
from pagekin.engine.settings.options import Options, as_share
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.store.inputs import split_inputs
from pagekin.engine.store.loading import require_pages
from pagekin.engine.templates.page_table import kept_columns

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger("pagekin")


@with_options
def duplicates(
    inputs: Any,
    *,
    threshold: float = THRESHOLD,
    text_field: str | None = None,
    templates: Any = None,
    **options: Unpack[RunningOptions],
) -> "pd.DataFrame":
    """Find the pages whose main text is a copy of another's.

    Two pages are copies if the Jaccard of their texts' five-word runs reaches `threshold`. The columns are
    `id,url,group,duplicate_of,score,status`. Each connected group keeps its fullest text. The others name
    that page in `duplicate_of`, and `score` is their Jaccard with it. `group` is -1 for a page with no copy.

    Unless `text_field` is given, pages with under 50 words of text are copies only if their titles are equal.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        threshold: The least Jaccard, from 0 to 1, at which two texts are copies.
        text_field: A field that holds text which is already extracted. Without it the text is that of
            `extract`.
        templates: Saved templates, whose rules then give the main text.
    """
    found = Duplicates(inputs, threshold, text_field, templates, options)
    table = page_frame(found.columns, input_index(inputs, len(found.copies.groups), found.options))
    return table.astype({"score": float})


class Duplicates:
    def __init__(
        self, inputs: Any, threshold: Any, text_field: Any, templates: Any, given: Mapping[str, Any]
    ) -> None:
        threshold = as_share("threshold", THRESHOLD if threshold is None else threshold)
        self.options = options = Options.of(given, names_of(RunningOptions))
        if text_field is not None:
            if not isinstance(text_field, str) or not text_field:
                raise UsageError(f"text_field takes a field's name, not {text_field!r}")
            if options.html_field or templates is not None:
                raise UsageError("with text_field nothing is extracted; leave out html_field and templates")
            self.options = options = options.replace(html_field=text_field, holds_text=True)
        self.backend = choose_backend(options)
        rows, blocks = _read(inputs, options) if text_field else _extracted(inputs, templates, given)
        statuses, first = list(rows.statuses), 0
        for block in blocks:
            for row in (first + text for text in block.too_long):
                _log.warning("%s: %s (over %s words)", rows.cited(row)[0], TOO_LARGE, f"{MOST_RUNS:,}")
                statuses[row] = TOO_LARGE
            first += block.texts
        self.copies = copies = find_copies(blocks, threshold, self.backend, options.threads)
        for row in np.flatnonzero(copies.sizes == 0).tolist():
            statuses[row] = NO_TEXT if statuses[row] == OK else statuses[row]
        originals = copies.originals.tolist()
        cited = {row: rows.cited(row)[0] for row in set(originals) if row >= 0}
        self.columns: dict[str, Any] = {
            "id": rows.ids,
            "url": rows.urls,
            "group": copies.groups,
            "duplicate_of": list(map(cited.get, originals)),
            "score": np.where(copies.is_copy, copies.scores.astype(object), None).tolist(),  # type: ignore[call-overload]
            "status": statuses,
        }
        self.columns |= kept_columns(Corpus(rows, {}), options.keep, self.columns)


def _read(inputs: Any, options: Options) -> tuple[Rows, list[Block]]:
    def work(batch: PageBatch) -> tuple[Rows, list[Block]]:
        return batch.rows, blocks_in(batch.data, batch.starts, batch.ends)

    runs, stores = split_inputs(inputs)
    if stores or isinstance(inputs, Corpus):
        raise UsageError("text_field needs a table, and cannot be used with a stored corpus")
    rows, blocks = Rows(), []
    for some_rows, some_blocks in read_inputs(runs[0], options, work, fields_to_read(options)):
        rows.extend(some_rows)
        blocks += some_blocks
    require_pages(Corpus(rows, {}))
    rows.tally()
    return rows, blocks


def _extracted(inputs: Any, templates: Any, given: Mapping[str, Any]) -> tuple[Rows, list[Block]]:
    from pagekin.engine.api.extract import Extraction

    kind = None if templates is None else "text"
    with Extraction(inputs, templates=templates, kind=kind, **given) as extraction:
        return extraction._crawl.corpus.rows, list(blocks_of(extraction._plain_texts()))
