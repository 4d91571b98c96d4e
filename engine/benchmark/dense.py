"""Seeded sets that no index can prune: each of a few items is on many pages, at random."""

import numpy as np

from pagekin.engine.pages.features import Tokens
from pagekin.engine.pages.packed import PackedSets
from pagekin.engine.search.page_arrays import as_tokens, page_arrays
from pagekin.kernels.arrays import Bools, offsets_of
from pagekin.kernels.pages import PageArrays

WIDTH, DENSITY = 1024, 0.1
ROWS_AT_ONCE = 1024


def held_items(count: int, width: int = WIDTH, density: float = DENSITY) -> Bools:
    """[pages, items]"""
    random, held = np.random.default_rng(0), np.empty((count, width), bool)
    for start in range(0, count, ROWS_AT_ONCE):
        part = held[start : start + ROWS_AT_ONCE]
        part[:] = random.random(part.shape, np.float32) < density
    return held


def tokens_of(held: Bools) -> Tokens:
    return as_tokens(offsets_of(held.sum(axis=1)), (np.flatnonzero(held) % held.shape[1]).astype(np.uint32))


def pages_of(held: Bools, jobs: int) -> PageArrays:
    sets = PackedSets.of(tokens_of(held))
    return page_arrays(None, sets, np.arange(len(held), dtype=np.int32), jobs)
