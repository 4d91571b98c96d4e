"""`pagekin.neighbors`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.table import with_summaries
from pagekin.engine.measures.distinct import features_of, make_scorer
from pagekin.engine.search.nearest import Edges, edges, nearest
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import READING, SCORING, Options, check_count
from pagekin.engine.settings.progress import stage
from pagekin.engine.store.loading import load_corpus
from pagekin.kernels.arrays import Int32s

if TYPE_CHECKING:
    import pandas as pd

OPTIONS = (*READING, *SCORING, "threshold")
TOP_FOR_A_QUERY = 10
BANDS = 32  # Each band of rows is scored against the columns from its own start, which skips most mirrors.


def neighbors(inputs: Any, *, query: Any = None, top: int | None = None, **options: Any) -> "pd.DataFrame":
    """Similar pairs, with the columns `id,url,neighbor_id,neighbor_url,score`.

    By default, each pair that reaches the threshold, once. With `top`, each page's nearest others, whatever
    their score unless `threshold` is given. With `query`, which is any input, the same for its pages against
    those of `inputs`; `top` is then 10 unless it or `threshold` is given.
    """
    import pandas as pd

    chunks = list(Neighbors(inputs, query, top, Options.of(options, OPTIONS)).chunks())
    return pd.DataFrame(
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
        self.backend, features = choose_backend(options), features_of(options)
        try:
            asked = None if query is None else load_corpus(query, features, options.replace(keep=()))
        except UsageError:
            raise
        except PagekinError as error:
            raise PagekinError(f"the query: {error}") from error
        self.corpus = load_corpus(inputs, features, options)
        self._columns = np.arange(len(self.corpus.usable), dtype=np.int32)
        if asked is not None:
            self.corpus = merge_corpora(part.only(with_summaries(features)) for part in (self.corpus, asked))
        self._scorer = make_scorer(self.corpus, self.corpus.usable, options, self.backend)
        self._queries = np.arange(len(self._columns), self._scorer.size, dtype=np.int32)
        self._fields = {
            name: np.fromiter(self.corpus.field(name), object, len(self.corpus))[self.corpus.usable]
            for name in ("id", "url", *options.keep)
        }
        self.pairs, self.searched = 0, len(self._columns)

    def chunks(self) -> Iterator[dict[str, Any]]:
        """At least one part of the table."""
        is_query = len(self._queries) > 0
        rows = self._queries if is_query else self._columns
        height = max(16, -(-len(rows) // BANDS))
        with stage("score", len(rows)) as advance:
            for start in range(0, len(rows), height):
                band = rows[start : start + height]
                for page, neighbor, score in (
                    self._best(band, is_query) if self._top else self._above(band, is_query)
                ):
                    self.pairs += len(score)
                    yield self._table(page, neighbor, score)
                advance(len(band))

    def _best(self, rows: Int32s, is_query: bool) -> Iterator[Edges]:
        top = min(self._top or 0, len(self._columns))
        height = max(1, self._scorer.block_cells // (top + 1))
        for part in np.split(rows, range(height, len(rows), height)):
            found, scores = nearest(self._scorer, part, self._columns, top + (not is_query), self._cutoff)
            wanted = (found >= 0) & (found != part[:, None])
            row, rank = np.nonzero(wanted & (wanted.cumsum(axis=1) <= top))
            yield part[row].astype(np.int64), found[row, rank], scores[row, rank]

    def _above(self, rows: Int32s, is_query: bool) -> Iterator[Edges]:
        columns = self._columns if is_query else self._columns[rows[0] :]
        for row, column, scores in edges(self._scorer, rows, columns, self._cutoff):
            page, neighbor = rows[row].astype(np.int64), columns[column].astype(np.int64)
            order = np.lexsort((-scores, page))
            order = order if is_query else order[page[order] < neighbor[order]]
            yield page[order], neighbor[order], scores[order]

    def _table(self, page: Any, neighbor: Any, score: Any) -> dict[str, Any]:
        ids, urls = self._fields["id"], self._fields["url"]
        table = {
            "id": ids[page],
            "url": urls[page],
            "neighbor_id": ids[neighbor],
            "neighbor_url": urls[neighbor],
        }
        table["score"] = score
        for name, values in list(self._fields.items())[2:]:
            name = f"input_{name}" if name in table else name
            table |= {name: values[page], f"neighbor_{name}": values[neighbor]}
        return table
