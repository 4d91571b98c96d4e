"""Runs every kernel of a back end on a few made-up pages, and compares with the CPU."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from pagekin.engine.backends.base import Backend
from pagekin.engine.pages.features import Tokens
from pagekin.engine.search.page_arrays import page_arrays
from pagekin.engine.search.scorer import Search
from pagekin.engine.settings.errors import PagekinError
from pagekin.kernels.arrays import Array, Bools, Int64s, offsets_of
from pagekin.kernels.pages import SET_WORDS, TOLERANCE, PageArrays, Stars

PAGES = 80  # More than a tile.
SYMBOLS = 200  # More than have a row of their own.
THRESHOLD = 0.7


def check_against_cpu(backend: Backend, cpu: Backend) -> None:
    random = np.random.default_rng(0)
    pages = _sample_pages(random)
    every = np.arange(PAGES, dtype=np.int32)
    left, right, alone = np.repeat(every, PAGES), np.tile(every, PAGES), np.zeros(PAGES, np.int32)

    scorer = backend.blend_scorer(pages, 0.5)
    scores = cpu.blend_scorer(pages, 0.5).pairs(left, right).reshape(PAGES, PAGES)
    _expect("blocks of scores", np.array_equal(scorer.block(every, every), scores))
    _expect("single pairs", np.array_equal(scorer.pairs(every, np.roll(every, 2)), scores[every, every - 2]))
    _expect("bounds", bool(np.all(scorer.bounds(every, every) >= scores)))
    no_stars = Stars(every, pages.set_sizes, scorer.lengths.astype(np.int32))
    _check_search(scorer.search_from(no_stars, THRESHOLD, alone), scores >= THRESHOLD - TOLERANCE)

    cells = random.integers(-1, 2, (PAGES, 32 * SET_WORDS))
    planes = np.packbits(np.hstack([cells > 0, cells < 0]), axis=1).view(np.uint64)
    ours, theirs = (side.vector_scorer(planes).pairs(left, right) for side in (backend, cpu))
    _expect("vectors", np.array_equal(ours, theirs))


def as_tokens(offsets: Int64s, values: Array) -> Tokens:
    """Runs of numbers, as tokens with no names."""
    count = int(values.max(initial=0)) + 1
    hashes = np.random.default_rng(0).integers(0, 1 << 64, count, np.uint64)
    return Tokens(offsets, values, hashes, np.zeros(count + 1, np.int64), np.zeros(0, np.uint8))


def _check_search(search: Search, near: Bools) -> None:
    every = np.arange(PAGES, dtype=np.int32)
    counts = search.count(every, np.ones(PAGES, np.int64), PAGES)
    _expect("counts of neighbours", np.array_equal(counts, near.sum(axis=1)))
    found, true = search.join(every), connected_components(near)[1]
    _expect("clusters", np.array_equal(found[:, None] == found, true[:, None] == true))


def _sample_pages(random: np.random.Generator) -> PageArrays:
    """Thinned copies of two templates, one of which is longer than a strip."""
    templates = [
        (random.integers(0, SYMBOLS, length), random.permutation(300)[:100]) for length in (150, 1400)
    ]

    def thinned(part: int) -> Sequence[Array]:
        wholes = (templates[page % 2][part] for page in range(PAGES))
        return [whole[random.random(len(whole)) > 0.4 * page / PAGES] for page, whole in enumerate(wholes)]

    sequences, sets = (
        as_tokens(offsets_of(np.array([len(run) for run in runs])), np.concatenate(runs).astype(kind))
        for runs, kind in ((thinned(0), np.uint16), (thinned(1), np.uint32))
    )
    return page_arrays(sequences, sets, np.arange(PAGES, dtype=np.int32), jobs=1)


def _expect(what: str, holds: bool) -> None:
    if not holds:
        raise PagekinError(f"the GPU failed its self-check: its {what} differ from the CPU's")
