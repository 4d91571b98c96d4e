"""A head start for the search: most pages are tied to a pivot by one exact comparison each."""

from typing import Protocol

import numpy as np

from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s
from pagekin.kernels.cpu.minhash import minhash_keys
from pagekin.kernels.pages import TOLERANCE, PageArrays, Stars
from pagekin.kernels.threads import run_ranges

# Minhashes a key, round by round. Strict keys go first, as most of what they propose passes.
ROUNDS = (4, 4, 3, 3, 2, 2, 2, 2)


class PartScorer(Protocol):
    """What stars need of a `BlendScorer`."""

    pages: PageArrays
    lengths: Int64s
    size: int
    jobs: int

    def pair_parts(self, left: Int32s, right: Int32s, cutoff: float) -> tuple[Int32s, Int32s]: ...

    def combine(self, left: Int32s, right: Int32s, overlap: Array, lcs: Array) -> Floats: ...


def find_stars(scorer: PartScorer, threshold: float, partition: Int32s) -> Stars:
    """In each round, a page tries the pivot of the largest star among the pages that share its key."""
    pages = np.arange(scorer.size, dtype=np.int32)
    stars = Stars(pages.copy(), scorer.pages.set_sizes.copy(), scorer.lengths.astype(np.int32))
    refused = pages.copy()
    for seed, hashes in enumerate(ROUNDS):
        sizes = np.bincount(stars.pivot, minlength=scorer.size)
        leader = stars.pivot[_best_of_bucket(scorer, partition, seed, hashes, sizes[stars.pivot])]
        own = sizes[stars.pivot]
        # A move costs a comparison, so it must at least double the page's star.
        worthwhile = (own == 1) | (2 * own <= sizes[leader])
        worthwhile &= (leader != stars.pivot) & (leader != pages) & (leader != refused)
        movers = np.flatnonzero(worthwhile & (partition[leader] == partition)).astype(np.int32)
        leader = leader[movers]
        overlap, lcs = scorer.pair_parts(movers, leader, threshold)
        near = scorer.combine(movers, leader, overlap, lcs) >= threshold - TOLERANCE
        for known, found in zip(stars, (leader, overlap, lcs), strict=True):
            known[movers[near]] = found[near]
        refused[movers[~near]] = leader[~near]
        if 200 * near.sum() < scorer.size and hashes == ROUNDS[-1]:
            break
    return stars


def _best_of_bucket(scorer: PartScorer, partition: Int32s, seed: int, hashes: int, merit: Int64s) -> Int64s:
    """For each page, the page of greatest merit that has its key."""
    pages, keys = np.arange(scorer.size, dtype=np.int32), partition.astype(np.uint64)

    def hash_pages(start: int, stop: int) -> None:
        minhash_keys(scorer.pages, pages[start:stop], seed, hashes, keys[start:stop])

    run_ranges(hash_pages, scorer.size, scorer.jobs, 8192)
    order = np.argsort(keys)
    keys = keys[order]
    is_start = np.append(True, keys[1:] != keys[:-1])
    best = np.maximum.reduceat((merit << 32 | pages)[order], np.flatnonzero(is_start)) & 0xFFFFFFFF
    chosen = np.empty(scorer.size, np.int64)
    chosen[order] = best[np.cumsum(is_start) - 1]
    return chosen
