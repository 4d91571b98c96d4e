"""Which types of different families are near enough for the model to be asked whether they are one."""

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.measures.distinct import Distinct, make_scorer
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.signs import SHELL
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Int32s

NEAR = 0.4  # By `layout`, between a page of each.


def neighbourhoods(corpus: Corpus, distinct: Distinct, rows: Int32s, options: Options) -> Int32s:
    """A number for each row, which it shares with the rows near it in its group; -1 if there is none."""
    # These are few pages, so starting a GPU or a cluster's workers would cost more than it saves.
    options = Options(backend="cpu", jobs=options.jobs, memory=options.memory, threshold=NEAR)
    backend = choose_backend(options)
    partition = distinct.partition[distinct.page_of[rows]]
    scorer, places = make_scorer(corpus, rows, options, backend), np.arange(len(rows), dtype=np.int32)
    pages = Distinct(scorer, rows, np.ones(len(rows), np.int64), partition, places)
    labels = label_pages(pages, options, backend)[0]
    # The shells of different applications are alike in all that the model reads.
    if "signs" in corpus.features:
        labels[corpus.array("signs")[rows, 0] & SHELL > 0] = -1
    return labels


def joined_families(count: int, left: Int32s, right: Int32s) -> Int32s:
    """For each of `count` families, the least that these pairs connect it with."""
    least = np.arange(count, dtype=np.int32)
    while (least[left] != least[right]).any():
        both = np.minimum(least[left], least[right])
        np.minimum.at(least, left, both)
        np.minimum.at(least, right, both)
    return least
