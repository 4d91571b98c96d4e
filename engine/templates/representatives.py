"""The page of each cluster whose structure best covers the others."""

from collections.abc import Iterable

import numpy as np

from pagekin.engine.clustering.members import Members, first_least
from pagekin.engine.encoding.table import SETS
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Ragged, Tokens
from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s, UInt64s
from pagekin.kernels.cpu.coverage import WINDOW_BITS, coverage, windows
from pagekin.kernels.threads import run_each

# A sequence counts as the set of its windows: of two tags, or of eight bytes or cells.
_WINDOW_SHIFTS = {"tags": 32, "tree": 32, "html": 8, "text": 8, "vector": 8}
_PAGES_A_THREAD = 20_000


def most_covering(
    corpus: Corpus, features: Iterable[str], members: Members, rows: Int32s, weights: Int64s, jobs: int
) -> Int32s:
    """The page of each cluster that holds the greatest mean share of the others' parts.

    Ties go to the page with the fewest parts, then to the first. `rows` and `weights` are by page.
    """
    names = [name for name in features if name in SETS or name in _WINDOW_SHIFTS]
    rows, weights = rows[members.pages].astype(np.int32), weights[members.pages].astype(np.int64)
    covered, parts = np.zeros(len(rows)), np.zeros(len(rows), np.int64)
    pieces = min(jobs, 1 + len(rows) // _PAGES_A_THREAD)
    cuts = np.unique(np.searchsorted(members.offsets, np.linspace(0, len(rows), pieces + 1)))

    def cover(piece: int) -> None:
        clusters = members.offsets[cuts[piece] : cuts[piece + 1] + 1]
        pages = slice(clusters[0], clusters[-1])
        for name in names:
            share, count = _cover(corpus, name, rows[pages], weights[pages], clusters - clusters[0])
            covered[pages] += share
            parts[pages] += count

    run_each(cover, len(cuts) - 1, jobs)
    return members.pages[first_least(members.clusters, -covered, parts)]


def _cover(
    corpus: Corpus, name: str, rows: Int32s, weights: Int64s, clusters: Int64s
) -> tuple[Floats, Array]:
    if name in SETS:
        tokens = corpus.tokens(name)
        items, item_count = tokens.values, len(tokens.hashes)
        starts, ends = tokens.offsets[rows], tokens.offsets[rows + 1]
    else:
        offsets, values, codes = _sequences(corpus, name)
        item_count = 1 << WINDOW_BITS
        # Only the pages of memory that the sets reach are ever touched.
        items = np.empty(int((offsets[rows + 1] - offsets[rows]).sum()), np.uint32)
        bounds = windows(
            offsets, values, codes, rows, _WINDOW_SHIFTS[name], np.full(item_count, -1, np.int32), items
        )
        starts, ends = bounds[:-1], bounds[1:]
    return coverage(starts, ends, items, weights, clusters, np.zeros(item_count, np.int64)), ends - starts


def _sequences(corpus: Corpus, name: str) -> tuple[Int64s, Array, UInt64s]:
    """With a code for each value. A token's comes from its name, as its id depends on the other pages."""
    feature, bytes_ = corpus.features[name], np.arange(256, dtype=np.uint64)
    if isinstance(feature, Tokens):
        return feature.offsets, feature.values, feature.hashes >> np.uint64(33)
    if isinstance(feature, Ragged):
        return *feature, bytes_
    return np.arange(len(feature) + 1) * feature.shape[1], feature.reshape(-1).view(np.uint8), bytes_
