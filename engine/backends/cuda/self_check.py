"""Does a job on a few made-up pages, on a GPU and on the CPU, and compares. It compiles only that job."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from pagekin.engine.backends.base import Backend
from pagekin.engine.backends.cpu.search import Families
from pagekin.engine.backends.cuda.search import CudaSearch
from pagekin.engine.pages.packed import PackedSets
from pagekin.engine.search.page_arrays import as_tokens, page_arrays
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.kernels.arrays import Array, Floats, offsets_of
from pagekin.kernels.pages import SET_WORDS, TOLERANCE, PageArrays

PAGES = 80  # More than a tile.
SYMBOLS = 200  # More than have a row of their own.
THRESHOLD = 0.7


def check_against_cpu(gpu: Backend, cpu: Backend, kind: str, job: str) -> None:
    """`kind` is one of `JOBS_OF_KIND`. Sequences may have sets too."""
    random = np.random.default_rng(0)
    if kind == "vectors":
        cells = random.integers(-1, 2, (4, 32 * SET_WORDS))[np.arange(PAGES) % 4]
        cells *= random.random(cells.shape) > 0.3 * random.random((PAGES, 1))
        planes = np.packbits(np.hstack([cells > 0, cells < 0]), axis=1).view(np.uint64)
        ours, theirs = gpu.vector_scorer(planes), cpu.vector_scorer(planes)
    else:
        # Templates on both sides of a strip's length.
        count, lengths = (4, (3500, 9500)) if job == "long pairs" else (PAGES, (150, 150, 150, 1400))
        pages, weight = (
            _sample_pages(random, count, lengths, kind == "sequences"),
            0.5 * (kind == "sequences"),
        )
        ours, theirs = gpu.blend_scorer(pages, weight), cpu.blend_scorer(pages, weight)
    every = np.arange(ours.size, dtype=np.int32)
    true = theirs.pairs(np.repeat(every, ours.size), np.tile(every, ours.size)).reshape(ours.size, -1)
    if not JOBS[job](ours, every, true):
        raise PagekinError(f"the GPU failed its self-check: it differs from the CPU in the job '{job}'")


def _sample_pages(
    random: np.random.Generator, count: int, lengths: Sequence[int], has_tags: bool
) -> PageArrays:
    """Thinned copies of templates. Items make bundles of three, and two pages share a rare one."""
    templates = [(random.integers(0, SYMBOLS, length), random.permutation(300)[:100]) for length in lengths]

    def thinned(part: int) -> list[Array]:
        wholes = (templates[page % len(templates)][part] for page in range(count))
        return [whole[random.random(len(whole)) > 0.4 * page / count] for page, whole in enumerate(wholes)]

    items = [
        np.append(3 * run[:, None] + np.arange(3), 900 + (page & ~4)) for page, run in enumerate(thinned(1))
    ]
    sequences, sets = (
        as_tokens(offsets_of(np.array([len(run) for run in runs])), np.concatenate(runs).astype(kind))
        for runs, kind in ((thinned(0), np.uint16), (items, np.uint32))
    )
    return page_arrays(
        sequences if has_tags else None, PackedSets.of(sets), np.arange(count, dtype=np.int32), jobs=1
    )


def _pairs(scorer: Scorer, every: Array, true: Floats) -> bool:
    """The first page's pairs are a crowd, and the others stand alone."""
    left, right = np.append(0 * every + 3, every), np.append(every, np.roll(every, 2))
    return np.array_equal(scorer.pairs(left, right), true[left, right])


def _nearest(scorer: Scorer, every: Array, true: Floats) -> bool:
    found, scores = scorer.nearest(every[::8], every, 3)
    best = np.argsort(-true[::8], kind="stable")[:, :3]
    return np.array_equal(found, best) and np.array_equal(scores, np.take_along_axis(true[::8], best, 1))


def _near(scorer: Scorer, every: Array, true: Floats) -> bool:
    found, bits = np.zeros_like(true), np.zeros((PAGES, 16), np.uint8)
    for row, column, scores in scorer.pairs_above(every, every, THRESHOLD):
        found[row, column] = scores
    scorer.mark_near(every, THRESHOLD, bits, lambda done: None)
    near = np.unpackbits(bits, axis=1, count=PAGES, bitorder="little")
    return np.array_equal(near, true >= THRESHOLD - TOLERANCE) and np.array_equal(found, true * near)


def _search(scorer: Any, every: Array, true: Floats, dense: bool = False) -> bool:
    families, near = Families(0 * every, np.full(PAGES, dense), 0), true >= THRESHOLD - TOLERANCE
    search = CudaSearch(scorer.fleet, scorer.method(THRESHOLD), every, families)
    counts, found = search.count(every, np.ones(PAGES, np.int64), PAGES), search.join(every)
    clusters = connected_components(near)[1]
    same_clusters = np.array_equal(found[:, None] == found, clusters[:, None] == clusters)
    return same_clusters and np.array_equal(counts, near.sum(axis=1))


JOBS: dict[str, Callable[[Scorer, Array, Floats], bool]] = {
    "pairs": _pairs,
    "long pairs": _pairs,
    "bounds": lambda scorer, every, true: bool(np.all(scorer.bounds(every, every) >= true)),
    "scores": lambda scorer, every, true: np.array_equal(scorer.block(every[:40], every), true[:40]),
    "nearest": _nearest,
    "near": _near,
    "search": _search,
    "dense search": partial(_search, dense=True),
}
_OF_EVERY_KIND = "pairs", "scores", "nearest", "near", "search"
JOBS_OF_KIND = {
    "sets": (*_OF_EVERY_KIND, "dense search"),
    "sequences": tuple(JOBS),
    "vectors": _OF_EVERY_KIND,
}
