"""Shared near neighbours (after Gowda and Mattmann): pages with much the same neighbours merge."""

import math

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.search.joined_sets import places_by_value, without_loners
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options, format_size
from pagekin.engine.settings.progress import Advance, stage
from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s, UInt64s
from pagekin.kernels.cpu.row_intrinsics import CELLS_A_ROW
from pagekin.kernels.cpu.shared_neighbors import Neighbourhoods, find_leaders, merge_similar, summarise
from pagekin.kernels.cpu.union_find import roots_of
from pagekin.kernels.pages import SET_WORDS, TOLERANCE
from pagekin.kernels.threads import run_ranges

PAIRS_A_BYTE = 4  # A bit for each pair in half of the memory. Scoring gets the other half.
CELL_PAGES = 48
SKETCH_FROM = 2048  # Pages. With fewer, whole neighbourhoods are as quick to compare.


def label(distinct: Distinct, options: Options, backend: Backend) -> Int32s:
    scorer, weights = distinct.scorer, distinct.weights
    groups = [pages for pages in places_by_value(distinct.partition).values() if len(pages) > 1]
    largest, limit = max(map(len, groups), default=0), math.isqrt(scorer.memory * PAIRS_A_BYTE)
    if largest > limit:
        raise PagekinError(
            f"snn holds a bit for each pair of pages, so {format_size(scorer.memory)} of memory allows "
            f"{limit:,} distinct pages, not {largest:,}; "
            "raise the limit, split them with group_by, or use dbscan"
        )
    labels = np.arange(scorer.size, dtype=np.int32)
    with stage("neighbours", sum(map(len, groups))) as advance:
        for group in groups:
            pages = group[np.argsort(-weights[group], kind="stable")].astype(np.int32)
            bits = _neighbour_bits(scorer, pages, options.cut, advance)
            labels[pages] = pages[_merge(bits, weights[pages], options.shared, scorer.jobs)]
    return without_loners(labels, weights)


def _neighbour_bits(scorer: Scorer, pages: Int32s, threshold: float, advance: Advance) -> UInt64s:
    bits, own = np.zeros((len(pages), 8 * -(-len(pages) // 64)), np.uint8), np.arange(len(pages))
    scorer.mark_near(pages, threshold, bits, advance)
    bits[own, own >> 3] |= (1 << (own & 7)).astype(np.uint8)
    return bits.view("<u8")


def _pack(flags: Array) -> Bytes:
    return np.packbits(flags, axis=1, bitorder="little")


def _cells(bits: UInt64s, jobs: int) -> Int32s:
    """Cells of pages whose neighbourhoods are alike, by a sample of their bits. Only speed depends on it."""
    samples = np.ascontiguousarray(bits[:, np.linspace(0, bits.shape[1] - 1, SET_WORDS).astype(int)])
    leaders, nearest = samples[::CELL_PAGES].copy(), np.empty(len(bits), np.int32)

    def follow(start: int, stop: int) -> None:
        find_leaders(samples[start:stop], leaders, nearest[start:stop])

    run_ranges(follow, len(bits), jobs, 256)
    return nearest


def _neighbourhoods(bits: UInt64s, weights: Int64s, jobs: int) -> Neighbourhoods:
    powers = np.arange(int(weights.max()).bit_length())[:, None]
    planes = _pack(np.pad(weights, (0, -len(weights) % 64)) >> powers & 1).view("<u8")
    plane_words = -(-np.count_nonzero(weights >> powers, axis=1) // 64)
    cell_of = _cells(bits, jobs) if len(bits) >= SKETCH_FROM else np.zeros(0, np.int32)
    sketches = np.empty((len(bits), cell_of.max(initial=-1) // CELLS_A_ROW + 1, CELLS_A_ROW), np.uint8)
    return Neighbourhoods(bits, planes, plane_words, weights, cell_of, np.empty_like(weights), sketches)


def _merge(bits: UInt64s, weights: Int64s, shared: float, jobs: int) -> Int32s:
    """Each page's node, once a round merges nothing."""
    sets, pages = _neighbourhoods(bits, weights, jobs), np.arange(len(weights), dtype=np.int32)
    node_of, parents, nodes, fresh = pages, pages.copy(), pages, np.ones(len(pages), bool)

    def describe(start: int, stop: int) -> None:
        summarise(sets, nodes[start:stop], np.zeros(sets.sketches[0].size, np.int64))

    def merge(start: int, stop: int) -> None:
        merge_similar(sets, node_of, fresh, nodes[start:stop], nodes is pages, shared - TOLERANCE, parents)

    while len(nodes):
        run_ranges(describe, len(nodes), jobs, 256)
        run_ranges(merge, len(nodes), jobs, 256)
        roots = roots_of(parents, pages)
        absorbed = np.flatnonzero((node_of == pages) & (roots != pages))
        for node in absorbed.tolist():
            bits[roots[node]] |= bits[node]
        node_of, nodes = roots, np.unique(roots[absorbed])
        fresh = np.isin(pages, nodes)
    return node_of
