"""Scores on GPUs: sends each pair to a device and a window that hold both of its pages."""

from collections.abc import Callable, Sequence

import numpy as np

from pagekin.engine.backends.cuda.batches import (
    Method,
    Workspace,
    launch_blend,
    launch_bounds,
    launch_vectors,
    score_block,
    score_pairs,
)
from pagekin.engine.backends.cuda.devices import Device
from pagekin.engine.backends.cuda.fleet import Fleet, Job
from pagekin.engine.backends.cuda.search import CudaSearch
from pagekin.engine.backends.cuda.window import Window
from pagekin.engine.search.blend_scorer import BlendScorer
from pagekin.engine.search.scorer import Scorer, Search
from pagekin.kernels.arrays import Floats, Int32s, UInt64s
from pagekin.kernels.cuda.layout import Goal
from pagekin.kernels.pages import TOLERANCE, PageArrays, Stars

MakeMethod = Callable[[], Method]  # Called for each attempt, as the budget may have shrunk.


class CudaBlendScorer(BlendScorer):
    def __init__(self, fleet: Fleet, weight: float, jobs: int, memory: int) -> None:
        super().__init__(fleet.pages, float(weight), jobs, memory)
        self.fleet = fleet

    def pair_parts(self, left: Int32s, right: Int32s, cutoff: float) -> tuple[Int32s, Int32s]:
        overlap, lcs = _pair_parts(self.fleet, self.method(cutoff), left, right)
        return overlap, lcs

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        return self._combined(self.method(cutoff), rows, columns)

    def bounds(self, rows: Int32s, columns: Int32s) -> Floats:
        return self._combined(
            self.method(0, launch_blend if self.bounds_are_scores else launch_bounds), rows, columns
        )

    def search_from(self, stars: Stars, threshold: float, partition: Int32s) -> Search:
        return CudaSearch(self.fleet, self.method(threshold), stars.pivot, partition)

    def method(self, cutoff: float, launch: Callable[[Workspace, Goal], None] = launch_blend) -> MakeMethod:
        fleet, lowest = self.fleet, cutoff - TOLERANCE
        return lambda: Method(launch, self.weight, lowest, min(fleet.budget, self.memory), self.work)

    def _combined(self, method: MakeMethod, rows: Int32s, columns: Int32s) -> Floats:
        rows, columns = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
        overlap, lcs = _block_parts(self.fleet, method, rows, columns)
        return self.combine(rows[:, None], columns[None, :], overlap, lcs)


class CudaVectorScorer(Scorer):
    bounds_are_scores = True

    def __init__(
        self, devices: Sequence[Device], planes: UInt64s, limit: int | None, jobs: int, memory: int
    ) -> None:
        super().__init__(len(planes), jobs, memory)
        # As pages whose bitsets are the planes, whose size is their cells in use, and with nothing else.
        sizes, offsets = (
            np.bitwise_count(planes).sum(axis=1, dtype=np.int32),
            np.zeros(self.size + 1, np.int64),
        )
        items, tags, counts = (
            np.zeros(0, np.uint32),
            np.zeros(0, np.uint16),
            np.zeros((self.size, 0), np.uint16),
        )
        self.fleet = Fleet(
            devices, PageArrays(offsets, items, sizes, planes, 0, offsets, tags, counts, 0), limit
        )

    def pairs(self, left: Int32s, right: Int32s, cutoff: float = 0.0) -> Floats:
        return _share_equal(*_pair_parts(self.fleet, self.method(0), left, right))

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        return _share_equal(*_block_parts(self.fleet, self.method(0), np.asarray(rows), np.asarray(columns)))

    def search(self, threshold: float, partition: Int32s) -> Search:
        return CudaSearch(self.fleet, self.method(threshold), np.arange(self.size, dtype=np.int32), partition)

    def method(self, cutoff: float) -> MakeMethod:
        fleet, lowest = self.fleet, cutoff - TOLERANCE
        return lambda: Method(launch_vectors, 0.0, lowest, min(fleet.budget, self.memory), self.work)


def _share_equal(equal: Int32s, used: Int32s) -> Floats:
    return np.where(used == 0, 1.0, equal / np.maximum(used, 1))


def _check_pages(fleet: Fleet, *lists: Int32s) -> None:
    """A kernel would read whatever lies at a wrong address."""
    for pages in lists:
        if len(pages) and not 0 <= pages.min() <= pages.max() < len(fleet.pages.set_sizes):
            raise IndexError("a page number is out of range")


def _pair_parts(fleet: Fleet, method: MakeMethod, left: Int32s, right: Int32s) -> Int32s:
    left, right = np.asarray(left, np.int32), np.asarray(right, np.int32)
    _check_pages(fleet, left, right)
    parts = np.empty((2, len(left)), np.int32)
    # Pairs with one left page share its tables.
    if np.count_nonzero(np.bincount(right)) < np.count_nonzero(np.bincount(left)):
        left, right = right, left

    def attempt() -> None:
        slabs = fleet.slab_of(left), fleet.slab_of(right)
        keys = np.minimum(*slabs) * len(fleet.slabs) + np.maximum(*slabs)
        order = np.lexsort((left, keys))
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        places = {divmod(int(keys[at[0]]), len(fleet.slabs)): at for at in np.split(order, starts)[1:]}

        def score(window: Window, job: Job) -> None:
            at = np.array_split(places[job.first, job.second], job.parts)[job.part]
            parts[:, at] = score_pairs(window, method(), window.local(left[at]), window.local(right[at]))

        fleet.visit(places, score)

    fleet.shrinking(attempt)
    return parts


def _block_parts(fleet: Fleet, method: MakeMethod, rows: Int32s, columns: Int32s) -> Int32s:
    _check_pages(fleet, rows, columns)
    parts = np.empty((2, len(rows), len(columns)), np.int32)
    offsets = fleet.pages.tag_offsets
    # The threads of a run finish together when their texts are about as long.
    by_length = np.argsort(offsets[columns + 1] - offsets[columns], kind="stable")

    def attempt() -> None:
        downs, acrosses = fleet.split(rows), [by_length[at] for at in fleet.split(columns[by_length])]
        row_slabs, column_slabs = ([i for i, at in enumerate(side) if len(at)] for side in (downs, acrosses))

        def score(window: Window, job: Job) -> None:
            for ours, theirs in {(job.first, job.second), (job.second, job.first)}:
                down, across = downs[ours][job.part :: job.parts], acrosses[theirs]
                found = score_block(window, method(), window.local(rows[down]), window.local(columns[across]))
                parts[:, down[:, None], across] = found

        fleet.visit(sorted({(min(i, j), max(i, j)) for i in row_slabs for j in column_slabs}), score)

    fleet.shrinking(attempt)
    return parts
