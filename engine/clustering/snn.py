"""Shared near neighbours (after Gowda and Mattmann): pages with much the same neighbours merge."""

import math

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.search.bounded import Decider
from pagekin.engine.search.joined_sets import places_by_value, without_loners
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options, format_size
from pagekin.engine.settings.progress import Advance, stage
from pagekin.kernels.arrays import Array, Bools, Bytes, Int32s, Int64s, UInt64s
from pagekin.kernels.cpu.shared_neighbors import Neighbourhoods, merge_similar, weigh
from pagekin.kernels.cpu.union_find import roots_of
from pagekin.kernels.pages import TOLERANCE
from pagekin.kernels.threads import run_ranges

PAIRS_A_BYTE = 4  # A bit for each pair in half of the memory. Scoring gets the other half.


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
    with stage("neighbours", sum(len(pages) * (len(pages) + 1) // 2 for pages in groups)) as advance:
        for group in groups:
            pages = group[np.argsort(-weights[group], kind="stable")].astype(np.int32)
            bits = _neighbour_bits(scorer, pages, options.cut, advance)
            labels[pages] = pages[_merge(bits, weights[pages], options.shared, scorer.jobs)]
    return without_loners(labels, weights)


def _neighbour_bits(scorer: Scorer, pages: Int32s, threshold: float, advance: Advance) -> UInt64s:
    """Strips on and above the diagonal are scored, and mirrored. Each starts on a whole byte."""
    bits = np.zeros((len(pages), 8 * -(-len(pages) // 64)), np.uint8)
    height = 8 * max(1, min(scorer.block_cells // 2 // len(pages), max(64, len(pages) // 16)) // 8)
    for start in range(0, len(pages), height):
        rows = pages[start : start + height]
        near = _near(scorer, rows, pages[start:], threshold)
        np.fill_diagonal(near, True)
        for strip in (near, np.ascontiguousarray(near.T)):
            packed = _pack(strip)
            bits[start : start + len(strip), start // 8 : start // 8 + packed.shape[1]] |= packed
        advance(near.size - len(rows) * (len(rows) - 1) // 2)
    return bits.view("<u8")


def _near(scorer: Scorer, rows: Int32s, columns: Int32s, threshold: float) -> Bools:
    if not isinstance(scorer, Decider):
        return scorer.block(rows, columns, threshold) >= threshold - TOLERANCE
    near = scorer.bounds(rows, columns) >= threshold - TOLERANCE
    row, column = np.nonzero(near)
    near[row, column] = scorer.decide(rows[row], columns[column], threshold)
    return near


def _pack(flags: Array) -> Bytes:
    return np.packbits(flags, axis=1, bitorder="little")


def _merge(bits: UInt64s, weights: Int64s, shared: float, jobs: int) -> Int32s:
    """Each page's node, once a round merges nothing."""
    powers = np.arange(int(weights.max()).bit_length())[:, None]
    planes = _pack(np.pad(weights, (0, -len(weights) % 64)) >> powers & 1).view("<u8")
    sets = Neighbourhoods(bits, planes, -(-np.count_nonzero(weights >> powers, axis=1) // 64))
    pages = np.arange(len(weights), dtype=np.int32)
    node_of, parents, nodes = pages, pages.copy(), pages
    sizes, fresh = np.zeros(len(pages), np.int64), np.ones(len(pages), bool)

    def merge(start: int, stop: int) -> None:
        merge_similar(sets, sizes, node_of, fresh, nodes[start:stop], shared - TOLERANCE, parents)

    while len(nodes):
        weigh(sets, nodes, sizes)
        run_ranges(merge, len(nodes), jobs, 256)
        roots = roots_of(parents, pages)
        absorbed = np.flatnonzero((node_of == pages) & (roots != pages))
        for node in absorbed.tolist():
            bits[roots[node]] |= bits[node]
        node_of, nodes = roots, np.unique(roots[absorbed])
        fresh = np.isin(pages, nodes)
    return node_of
