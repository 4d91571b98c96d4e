"""`pagekin.neighbors`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.clustering.members import Members
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.table import with_summaries
from pagekin.engine.files.frames import data_frame
from pagekin.engine.measures.distinct import distinct_pages, features_of, make_scorer
from pagekin.engine.search.scores import Edges
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.keywords import NeighborsOptions, names_of
from pagekin.engine.settings.options import Options, check_count
from pagekin.engine.settings.progress import stage
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.store.loading import load_corpus, open_inputs
from pagekin.kernels.arrays import Floats, Int32s, Int64s, offsets_of

if TYPE_CHECKING:
    import pandas as pd

OPTIONS = names_of(NeighborsOptions)
TOP_FOR_A_QUERY = 10
ROWS_A_PART, LEAST_PAIRS_A_PART = 1 << 14, 1 << 16


@with_options
def neighbors(
    inputs: Any, *, query: Any = None, top: int | None = None, **options: Unpack[NeighborsOptions]
) -> "pd.DataFrame":
    """Find similar pairs of pages, with the columns `id,url,neighbor_id,neighbor_url,score`.

    By default it gives each pair that reaches the threshold, once.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        query: Other pages, in any form of input, whose neighbours are sought among `inputs`. `top` is then
            10, unless it or `threshold` is given.
        top: Give each page's nearest so many others, whatever their score unless `threshold` is given.
    """
    chunks = list(Neighbors(inputs, query, top, Options.of(options, OPTIONS)).chunks())
    return data_frame(
        {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    ).infer_objects()


class Neighbors:
    def __init__(self, inputs: Any, query: Any, top: int | None, options: Options) -> None:
        check_count("top", top)
        top = None if top is None else int(top)
        self._top = (
            TOP_FOR_A_QUERY if query is not None and top is None and options.threshold is None else top
        )
        self._cutoff = 0.0 if self._top and options.threshold is None else options.cut
        (inputs, stored), (asked, other) = (open_inputs(each, options) for each in (inputs, query))
        versions = filter(None, (stored.layout_version, other.layout_version))
        options = options.replace(layout_version=min(versions, default=None))
        self.backend = choose_backend(options, "nearest" if self._top else "near")
        features = features_of(options)
        try:
            queried = None if query is None else load_corpus(asked, features, options.replace(keep=()))
        except UsageError:
            raise
        except PagekinError as error:
            raise PagekinError(f"the query: {error}") from error
        self.corpus = load_corpus(inputs, features, options)
        self._columns = np.arange(len(self.corpus.usable), dtype=np.int32)
        if queried is not None:
            self.corpus = merge_corpora(
                part.only(with_summaries(features)) for part in (self.corpus, queried)
            )
        self._options = options
        self._queries = np.arange(len(self._columns), len(self.corpus.usable), dtype=np.int32)
        self._fields = {
            name: np.fromiter(self.corpus.field(name), object, len(self.corpus))[self.corpus.usable]
            for name in ("id", "url", *options.keep)
        }
        cited = [self.corpus.rows.cited(row) for row in self.corpus.usable.tolist()]
        self._cited = np.array(cited, object).reshape(-1, 2)
        self.pairs, self.searched = 0, len(self._columns)

    def chunks(self) -> Iterator[dict[str, Any]]:
        """At least one part of the table."""
        is_query = len(self._queries) > 0
        rows = self._queries if is_query else self._columns
        done = 0
        with stage("score", len(rows)) as advance:
            for page, neighbor, score in (
                self._best(rows, is_query) if self._top else self._above(rows, is_query)
            ):
                self.pairs += len(score)
                yield self._table(page, neighbor, score)
                reached = int(page.max(initial=rows[done]) - rows[0])
                advance(reached - done)
                done = reached
            advance(len(rows) - done)

    def _best(self, rows: Int32s, is_query: bool) -> Iterator[Edges]:
        """Equal pages are searched once, as rows and as columns."""
        distinct = distinct_pages(self.corpus, self._options, self.backend)
        page_of = distinct.page_of[self.corpus.usable]
        copies = Members.of(page_of[self._columns])
        columns = np.arange(len(copies.sizes), dtype=np.int32)  # They are numbered by their first rows.
        top = min(self._top or 0, len(self._columns))
        asked = top + (not is_query)
        height = max(
            1, min(ROWS_A_PART, distinct.scorer.block_cells // (asked * min(asked, copies.sizes.max())))
        )
        for part in np.split(rows, range(height, len(rows), height)):
            pages, inverse = np.unique(page_of[part], return_inverse=True)
            found, scores = _with_copies(
                *distinct.scorer.nearest(pages, columns, asked, self._cutoff), copies
            )
            found, scores = found[inverse], scores[inverse]
            wanted = (found >= 0) & (found != part[:, None])
            row, rank = np.nonzero(wanted & (wanted.cumsum(axis=1) <= top))
            yield part[row].astype(np.int64), found[row, rank], scores[row, rank]

    def _above(self, rows: Int32s, is_query: bool) -> Iterator[Edges]:
        scorer = make_scorer(self.corpus, self.corpus.usable, self._options, self.backend)
        for row, column, scores in _gathered(
            scorer.pairs_above(rows, self._columns, self._cutoff, not is_query)
        ):
            yield rows[row].astype(np.int64), column, scores

    def _table(self, page: Any, neighbor: Any, score: Any) -> dict[str, Any]:
        ids, urls = self._fields["id"], self._fields["url"]
        table = {
            "id": ids[page],
            "url": urls[page],
            "neighbor_id": self._cited[neighbor, 0],
            "neighbor_url": self._cited[neighbor, 1],
        }
        table["score"] = score
        for name, values in list(self._fields.items())[2:]:
            name = f"input_{name}" if name in table else name
            table |= {name: values[page], f"neighbor_{name}": values[neighbor]}
        return table


def _gathered(parts: Iterator[Edges]) -> Iterator[Edges]:
    """Small parts would make as many small row groups in a Parquet file."""
    for first in parts:
        waiting, count = [first], len(first[0])
        while count < LEAST_PAIRS_A_PART and (part := next(parts, None)):
            waiting.append(part)
            count += len(part[0])
        row, column, scores = map(np.concatenate, zip(*waiting, strict=True))
        yield row, column, scores


def _with_copies(found: Int64s, scores: Floats, copies: Members) -> tuple[Int64s, Floats]:
    """The nearest pages from as many nearest distinct ones: best first, ties by position."""
    if len(copies.pages) == len(copies.sizes):
        return found, scores
    top = found.shape[1]
    counts = np.where(found < 0, 0, np.minimum(copies.sizes[found], top)).ravel()
    cell = np.repeat(np.arange(found.size), counts)
    pages = copies.pages[
        copies.offsets[found.ravel()[cell]] + np.arange(len(cell)) - offsets_of(counts)[cell]
    ]
    row, values = cell // top, scores.ravel()[cell]
    order = np.lexsort((pages, -values, row))
    rank = np.arange(len(row)) - np.searchsorted(row, row)
    kept = rank < top
    found, scores = np.full_like(found, -1), np.zeros_like(scores)
    found[row[kept], rank[kept]], scores[row[kept], rank[kept]] = pages[order[kept]], values[order[kept]]
    return found, scores
