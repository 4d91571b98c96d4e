"""The measures on GPUs."""

from abc import abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from pagekin.engine.backends.cpu.blend import CpuBlendScorer
from pagekin.engine.backends.cpu.search import CpuSearch, Families
from pagekin.engine.backends.cuda import spreading
from pagekin.engine.backends.cuda.batches import (
    Method,
    Workspace,
    launch_blend,
    launch_bounds,
    launch_vectors,
)
from pagekin.engine.backends.cuda.fleet import Fleet
from pagekin.engine.backends.cuda.search import CudaSearch
from pagekin.engine.backends.cuda.spreading import MakeMethod
from pagekin.engine.search.blend_scorer import BlendScorer
from pagekin.engine.search.passes import Search
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.search.scores import Edges
from pagekin.engine.settings.progress import Advance
from pagekin.kernels.arrays import Bytes, Floats, Int32s, Int64s, UInt64s
from pagekin.kernels.cuda.layout import LONG_PAIR, Goal
from pagekin.kernels.pages import TOLERANCE, PageArrays, Stars

GRID_FROM = 32  # Rows. Fewer do not pay for packing the columns.


class CudaScorer(Scorer):
    """`check` is called with the name of each job before it is done, and raises if the GPU gets it wrong."""

    fleet: Fleet
    check: Callable[[str], None]

    @abstractmethod
    def method(self, cutoff: float) -> MakeMethod: ...

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        self.check("scores")
        scores = np.empty((len(rows), len(columns)))
        spreading.fill_block(self.fleet, self.method(cutoff), rows, columns, scores)
        return scores

    def fill_matrix(self, pages: Int32s, cutoff: float, scores: Floats, advance: Advance) -> None:
        """Only alignments cost more than mirroring their scores would."""
        self.check("scores")
        if self.bounds_are_scores:
            spreading.fill_block(self.fleet, self.method(cutoff), pages, pages, scores)
            advance(scores.size)
        else:
            spreading.fill_block(self.fleet, self.method(cutoff), pages, pages, scores, advance)
            spreading.mirror(scores, self.jobs)

    def nearest(self, rows: Int32s, columns: Int32s, top: int, cutoff: float = 0.0) -> tuple[Int64s, Floats]:
        self.check("nearest")
        return spreading.nearest(self.fleet, self.method(cutoff), rows, columns, top)

    def pairs_above(
        self, rows: Int32s, columns: Int32s, cutoff: float, later_only: bool = False
    ) -> Iterator[Edges]:
        self.check("near")
        return spreading.pairs_above(
            self.fleet, self.method(cutoff), rows, columns, later_only, self.block_cells
        )

    def mark_near(self, pages: Int32s, cutoff: float, bits: Bytes, advance: Advance) -> None:
        height = max(1, 32 * self.block_cells // len(pages))
        for start in range(0, len(pages), height):
            self.mark_rows(pages, slice(start, start + height), cutoff, bits)
            advance(min(height, len(pages) - start))

    def mark_rows(self, pages: Int32s, rows: slice, cutoff: float, bits: Bytes) -> None:
        self.check("near")
        spreading.mark_near(self.fleet, self.method(cutoff), pages, rows, bits)


class CudaBlendScorer(CudaScorer, BlendScorer):
    def __init__(
        self, fleet: Fleet, weight: float, jobs: int, memory: int, check: Callable[[str], None]
    ) -> None:
        super().__init__(fleet.pages, float(weight), jobs, memory)
        self.fleet, self.check = fleet, check
        if self.lengths.max(initial=0) > LONG_PAIR:
            check("long pairs")

    def pair_parts(self, left: Int32s, right: Int32s, cutoff: float) -> tuple[Int32s, Int32s]:
        self.check("pairs")
        overlap, lcs = spreading.pair_parts(self.fleet, self.method(cutoff), left, right)
        return overlap, lcs

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        if len(rows) >= GRID_FROM:
            return super().block(rows, columns, cutoff)
        self.check("pairs")
        return self._combined(self.method(cutoff), rows, columns)

    def bounds(self, rows: Int32s, columns: Int32s) -> Floats:
        if self.bounds_are_scores:
            return self.block(rows, columns)
        self.check("bounds")
        return self._combined(self.method(0, launch_bounds), rows, columns)

    def search_from(self, stars: Stars, threshold: float, partition: Int32s) -> Search:
        host = CpuBlendScorer(self.pages, self.weight, self.jobs, self.memory)
        families = CpuSearch(host, stars, threshold, partition).families()
        self.work["ruled out by index"] += _pairs_within(partition) - _pairs_within(families.of_page)
        self.work["groups compared on the host"] += families.compared
        self.check("search")
        if families.is_dense.any():
            self.check("dense search")
        return CudaSearch(self.fleet, self.method(threshold), stars.pivot, families)

    def method(self, cutoff: float, launch: Callable[[Workspace, Goal], None] = launch_blend) -> MakeMethod:
        def make() -> Method:
            budget = min(self.fleet.budget, self.memory)
            return Method(launch, self.weight, cutoff - TOLERANCE, budget, self)

        return make

    def _combined(self, method: MakeMethod, rows: Int32s, columns: Int32s) -> Floats:
        rows, columns = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
        overlap, lcs = spreading.block_parts(self.fleet, method, rows, columns)
        return self.combine(rows[:, None], columns[None, :], overlap, lcs)


class CudaVectorScorer(CudaScorer):
    bounds_are_scores = True

    def __init__(self, fleet: Fleet, jobs: int, memory: int, check: Callable[[str], None]) -> None:
        super().__init__(len(fleet.pages.set_sizes), jobs, memory)
        self.fleet, self.check = fleet, check

    def pairs(self, left: Int32s, right: Int32s, cutoff: float = 0.0) -> Floats:
        self.check("pairs")
        equal, used = spreading.pair_parts(self.fleet, self.method(0), left, right)
        return np.where(used == 0, 1.0, equal / np.maximum(used, 1))

    def search(self, threshold: float, partition: Int32s) -> Search:
        self.check("search")
        alone, families = (
            np.arange(self.size, dtype=np.int32),
            Families(partition, np.zeros(self.size, bool), 0),
        )
        return CudaSearch(self.fleet, self.method(threshold), alone, families)

    def method(self, cutoff: float) -> MakeMethod:
        fleet, lowest = self.fleet, cutoff - TOLERANCE
        return lambda: Method(launch_vectors, 0.0, lowest, min(fleet.budget, self.memory), self)


def vectors_as_pages(planes: UInt64s) -> PageArrays:
    """Pages whose bitsets are the planes, whose size is their cells in use, and that have nothing else."""
    sizes, offsets = np.bitwise_count(planes).sum(axis=1, dtype=np.int32), np.zeros(len(planes) + 1, np.int64)
    items, tags, counts = (
        np.zeros(0, np.uint32),
        np.zeros(0, np.uint16),
        np.zeros((len(planes), 0), np.uint16),
    )
    return PageArrays(
        offsets, items, sizes[:0], sizes, np.zeros_like(sizes), planes, offsets, tags, counts, 0
    )


def _pairs_within(partition: Int32s) -> int:
    sizes = np.unique(partition, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())
