"""`vector`: the share of equal cells in two PageToVec arrays, among those that are non-zero in either."""

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array, Int32s, UInt64s

PAGES_A_STEP = 1 << 14


def features(options: Options) -> tuple[str, ...]:
    return ("vector",)


def build(corpus: Corpus, rows: Int32s, options: Options, backend: Backend) -> Scorer:
    return backend.vector_scorer(bit_planes(corpus.array("vector"), rows))


def bit_planes(vectors: Array, rows: Int32s) -> UInt64s:
    """[rows, 16]: eight words of the cells that are 1, then eight of those that are -1."""
    planes = np.empty((len(rows), 2 * vectors.shape[1] // 8), np.uint8)
    for start in range(0, len(rows), PAGES_A_STEP):
        cells = vectors[rows[start : start + PAGES_A_STEP]]
        signs = np.hstack([cells > 0, cells < 0])
        planes[start : start + PAGES_A_STEP] = np.packbits(signs, axis=1, bitorder="little")
    return planes.view(np.uint64)
