"""Clustering one site's pages as they arrive."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.run import encode_batch
from pagekin.engine.measures.distinct import distinct_pages, features_of
from pagekin.engine.pages.batch import OK, PageBatch, Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.grouping import group_pages, method_features

GROWTH = 1.002  # Past 500 pages they are not clustered again after each one, which would be quadratic.


class HubTest(NamedTuple):
    """The layer above has the model."""

    features: tuple[str, ...]
    is_hub: Callable[[Corpus], bool]


class RunningTemplates:
    """`labels` has a template for each page so far. A page in none has a negative number of its own."""

    def __init__(self, hubs: HubTest) -> None:
        self._options = Options(page_types=True, backend="cpu", jobs=1)
        self._features = (*features_of(self._options), *method_features(self._options))
        self._hubs = hubs
        self._shards: list[Corpus] = []
        self._clustered = 0
        self.labels: list[int] = []

    def add(self, url: str, markup: bytes) -> bool:
        """Whether the page is a hub. `markup` is UTF-8."""
        starts, ends = np.array([[0], [len(markup)]], np.int64)
        batch = PageBatch(Rows([url], [url], [OK]), np.frombuffer(markup, np.uint8), starts, ends, url, [0])
        page = encode_batch(batch, (*self._features, *self._hubs.features), self._options)
        self._shards.append(page.only(self._features))
        self.labels.append(-1 - len(self.labels))
        if len(self.labels) >= max(2, self._clustered * GROWTH):
            self._cluster()
        return len(page.usable) > 0 and self._hubs.is_hub(page)

    def like_last(self, most: int) -> list[int]:
        """The latest of the other pages in the last page's template."""
        return [page for page, label in enumerate(self.labels[:-1]) if label == self.labels[-1]][-most:]

    def _cluster(self) -> None:
        self._shards = [corpus := merge_corpora(self._shards)]
        self._clustered, backend = len(corpus), choose_backend(self._options)
        if len(corpus.usable):
            distinct = distinct_pages(corpus, self._options, backend)
            labels = group_pages(corpus, distinct, self._options, backend)[0].labels.tolist()
            self.labels = [label if label >= 0 else -1 - row for row, label in enumerate(labels)]
