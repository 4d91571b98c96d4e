"""The page of each cluster whose structure best covers the others."""

from collections.abc import Iterable

import numpy as np

from pagekin.engine.clustering.members import Members, first_least
from pagekin.engine.encoding.table import SETS
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Ragged, Tokens
from pagekin.engine.search.page_arrays import page_arrays
from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt64s
from pagekin.kernels.cpu.coverage import WINDOW_BITS, coverage, windows
from pagekin.kernels.cpu.postings import Sets
from pagekin.kernels.pages import PageArrays
from pagekin.kernels.threads import run_each

# A sequence counts as the set of its windows: of two tags, or of eight bytes or cells.
_WINDOW_SHIFTS = {"tags": 32, "tree": 32, "html": 8, "text": 8, "vector": 8}
_PAGES_A_THREAD = 20_000


def most_covering(
    corpus: Corpus,
    features: Iterable[str],
    members: Members,
    rows: Int32s,
    weights: Int64s,
    jobs: int,
    scored: PageArrays | None = None,
) -> Int32s:
    """The page of each cluster that holds the greatest mean share of the others' parts.

    Ties go to the page with the fewest parts, then to the first. `rows` and `weights` are by page, and so
    is `scored`, the arrays of the scorer if it has any.
    """
    names = [name for name in features if name in SETS or name in _WINDOW_SHIFTS]
    sets = {
        name: scored or page_arrays(None, corpus.sets(name), rows, jobs) for name in names if name in SETS
    }
    pages, weights = members.pages.astype(np.int32), weights[members.pages].astype(np.int64)
    covered, parts = np.zeros(len(pages)), np.zeros(len(pages), np.int64)
    pieces = min(jobs, 1 + len(pages) // _PAGES_A_THREAD)
    cuts = np.unique(np.searchsorted(members.offsets, np.linspace(0, len(pages), pieces + 1)))

    def cover(piece: int) -> None:
        clusters = members.offsets[cuts[piece] : cuts[piece + 1] + 1]
        own = slice(clusters[0], clusters[-1])
        for name in names:
            chosen, sizes = (
                _items(sets[name], pages[own]) if name in SETS else _windows(corpus, name, rows[pages[own]])
            )
            worth = np.zeros(len(chosen.weights), np.int64)
            covered[own] += coverage(chosen, sizes, weights[own], clusters - clusters[0], worth)
            parts[own] += sizes

    run_each(cover, len(cuts) - 1, jobs)
    return members.pages[first_least(members.clusters, -covered, parts)]


def _items(arrays: PageArrays, pages: Int32s) -> tuple[Sets, Int32s]:
    return Sets(arrays.set_offsets, arrays.set_items, pages, arrays.item_weights), arrays.set_sizes[pages]


def _windows(corpus: Corpus, name: str, rows: Int32s) -> tuple[Sets, Int32s]:
    offsets, values, codes = _sequences(corpus, name)
    # Only the pages of memory that the sets reach are ever touched.
    items = np.empty(int((offsets[rows + 1] - offsets[rows]).sum()), np.uint32)
    seen = np.full(1 << WINDOW_BITS, -1, np.int32)
    bounds = windows(offsets, values, codes, rows.astype(np.int32), _WINDOW_SHIFTS[name], seen, items)
    every = np.arange(len(rows), dtype=np.int32)
    return Sets(bounds, items, every, np.ones_like(seen)), np.diff(bounds).astype(np.int32)


def _sequences(corpus: Corpus, name: str) -> tuple[Int64s, Array, UInt64s]:
    """With a code for each value. A token's comes from its name, as its id depends on the other pages."""
    feature, bytes_ = corpus.features[name], np.arange(256, dtype=np.uint64)
    if isinstance(feature, Tokens):
        return feature.offsets, feature.values, feature.hashes >> np.uint64(33)
    if isinstance(feature, Ragged):
        return *feature, bytes_
    return np.arange(len(feature) + 1) * feature.shape[1], feature.reshape(-1).view(np.uint8), bytes_
