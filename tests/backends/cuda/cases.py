"""Scorers on given devices, beside what the oracles say of the same pages."""

from functools import cache

import numpy as np

from pagekin.engine.backends.cuda.backend import CudaBackend
from pagekin.engine.clustering.dbscan import solve_stream
from pagekin.engine.settings.options import Options
from pagekin.kernels.pages import Stars
from tests import oracles
from tests.made_pages import families
from tests.page_arrays import page_arrays


def backend_on(*devices, memory=None):
    return CudaBackend(devices, Options(jobs=1, memory=memory))


def scorer_on(backend, sequences, sets, weight):
    return backend.blend_scorer(
        page_arrays(sequences if weight else None, sets if weight < 1 else None), weight
    )


@cache
def family_case(seed, count, weight):
    sequences, sets = families(seed, count)
    return (sequences, sets, weight), oracles.blend_matrix(sequences, sets, weight)


def every(count):
    return np.arange(count, dtype=np.int32)


def search_without_stars(scorer, threshold, groups=None):
    """With no head start, every link is the kernels' to find."""
    stars = Stars(every(scorer.size), scorer.pages.set_sizes, scorer.lengths.astype(np.int32))
    return scorer.search_from(stars, threshold, 0 * every(scorer.size) if groups is None else groups)


def clusters(search, count, min_samples=2):
    return oracles.by_size(solve_stream(search, np.ones(count, np.int64), min_samples)).tolist()


def vector_case(count):
    rng = np.random.default_rng(count)
    cells = (rng.integers(-1, 2, (4, 512)) * (np.arange(512) < [[30], [200], [220], [512]]))[
        rng.integers(4, size=count)
    ]
    cells *= np.where(
        rng.random(cells.shape) < 0.25 * rng.random((count, 1)), rng.integers(-1, 1, cells.shape), 1
    )
    cells[:2] = 0
    used = (cells[:, None] != 0) | (cells != 0)
    equal = ((cells[:, None] == cells) & used).sum(axis=2)
    scores = np.where(used.any(axis=2), equal / used.sum(axis=2).clip(1), 1.0)
    return np.packbits(np.hstack([cells > 0, cells < 0]), axis=1, bitorder="little").view(np.uint64), scores
