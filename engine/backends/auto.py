"""For a machine with a GPU: each stage runs where an estimate of its work says that it ends sooner."""

import importlib.util
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from pagekin.engine.backends import estimates
from pagekin.engine.backends.base import Backend, GpuBackend, MatrixDbscan
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.backends.estimates import Estimate
from pagekin.engine.search.blend_scorer import BlendScorer
from pagekin.engine.search.passes import Search
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.search.scores import Edges
from pagekin.engine.search.stars import find_stars
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import Advance
from pagekin.kernels.arrays import Bytes, Floats, Int32s, Int64s, UInt64s
from pagekin.kernels.pages import PageArrays

T = TypeVar("T")

SAMPLED_ROWS = 64
STAGES = {"scores": "scoring", "nearest": "nearest pages", "near": "neighbours", "search": "clustering"}


class AutoBackend:
    name = "auto"

    def __init__(self, options: Options, open_gpu: Callable[[], GpuBackend]) -> None:
        self.cpu, self._open_gpu = CpuBackend(options), open_gpu
        self._gpu: GpuBackend | None = None
        self._failure: str | None = None
        self._opening = threading.Lock()
        self._forgone = 0.0  # Seconds that a GPU would have saved so far.
        self._stages: dict[tuple[str, bool], Estimate] = {}  # By name, and whether on the GPU.
        self.is_reading = True

    @property
    def description(self) -> str:
        places = []
        for (stage, on_gpu), (cpu, _) in self._stages.items():
            if on_gpu and self._gpu:
                places.append(f"{self._gpu.description} for {stage} (the CPU would take about {cpu:,.0f} s)")
            elif self._failure:
                places.append(f"{self.cpu.description} for {stage} (no GPU: {self._failure})")
            else:
                small = cpu < estimates.GPU_START_SECONDS
                why = "too little work to start a GPU" if small else "a GPU would not be clearly faster"
                places.append(f"{self.cpu.description} for {stage} ({why})")
        return "; ".join(places) or f"{self.cpu.description} (too little work to start a GPU)"

    def blend_scorer(self, pages: PageArrays, weight: float) -> Scorer:
        return AutoScorer(self, lambda backend: backend.blend_scorer(pages, weight))

    def vector_scorer(self, planes: UInt64s) -> Scorer:
        return AutoScorer(self, lambda backend: backend.vector_scorer(planes))

    def matrix_dbscan(self) -> tuple[str, MatrixDbscan, int]:
        gpu = self.gpu() if importlib.util.find_spec("cuml") else None
        return (gpu or self.cpu).matrix_dbscan()

    def gpu(self) -> GpuBackend | None:
        with self._opening:
            if self._gpu is None and self._failure is None:
                try:
                    self._gpu = self._open_gpu()
                except PagekinError as error:
                    self._failure = str(error)
        return None if self._failure else self._gpu

    def prepare_if_reading(self, job: str) -> None:
        if self.is_reading and (gpu := self.gpu()):
            gpu.prepare(job)

    def run(self, job: str, estimate: Estimate, on_cpu: Callable[[], T], on_gpu: Callable[[Backend], T]) -> T:
        """Many small stages add up: the GPU starts once it would have saved what starting costs."""
        self._forgone += max(0.0, estimate.gain)
        if estimate.gain > 0 and self._forgone > estimates.GPU_START_SECONDS and (gpu := self.gpu()):
            try:
                result = on_gpu(gpu)
            except PagekinError as error:
                self._failure = str(error)
            else:
                self._note(job, True, estimate)
                return result
        self._note(job, False, estimate)
        return on_cpu()

    def _note(self, job: str, on_gpu: bool, estimate: Estimate) -> None:
        cpu, gpu = self._stages.get((STAGES[job], on_gpu), (0.0, 0.0))
        self._stages[STAGES[job], on_gpu] = Estimate(cpu + estimate.cpu_seconds, gpu + estimate.gpu_seconds)


class AutoScorer(Scorer):
    """Single pairs and bounds stay on the CPU: the host's handling of each would cost more than it saves."""

    def __init__(self, backend: AutoBackend, make: Callable[[Backend], Scorer]) -> None:
        backend.is_reading = False
        self._backend, self._make, self._cpu = backend, make, make(backend.cpu)
        self._gpu: Scorer | None = None
        super().__init__(self._cpu.size, self._cpu.jobs, self._cpu.memory)
        self.work, self.bounds_are_scores = self._cpu.work, self._cpu.bounds_are_scores
        self._lengths, self._page_bytes = np.zeros(self.size, np.int64), 128 * self.size
        if isinstance(self._cpu, BlendScorer):
            self._lengths, self.pages = self._cpu.lengths, self._cpu.pages
            self._page_bytes += 4 * int(self._cpu.pages.set_listed.sum()) + self._cpu.pages.tags.nbytes

    def pairs(self, left: Int32s, right: Int32s, cutoff: float = 0.0) -> Floats:
        return self._cpu.pairs(left, right, cutoff)

    def bounds(self, rows: Int32s, columns: Int32s) -> Floats:
        return self._cpu.bounds(rows, columns)

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        estimate = self._sampled(rows, columns, lambda some: 8 * self._cpu.block(some, columns, cutoff).size)
        return self._run("scores", estimate, lambda scorer: scorer.block(rows, columns, cutoff))

    def matrix(self, pages: Int32s, cutoff: float = 0.0) -> Floats:
        estimate = self._sampled(
            pages, pages, lambda some: 8 * self._cpu.block(some, pages, cutoff).size, 0.5
        )
        return self._run("scores", estimate, lambda scorer: scorer.matrix(pages, cutoff))

    def nearest(self, rows: Int32s, columns: Int32s, top: int, cutoff: float = 0.0) -> tuple[Int64s, Floats]:
        def trial(some: Int32s) -> int:
            return 36 * self._cpu.nearest(some, columns, top, cutoff)[0].size

        estimate = self._sampled(rows, columns, trial)
        return self._run("nearest", estimate, lambda scorer: scorer.nearest(rows, columns, top, cutoff))

    def pairs_above(
        self, rows: Int32s, columns: Int32s, cutoff: float, later_only: bool = False
    ) -> Iterator[Edges]:
        # Sorting a pair on the host costs as much as copying hundreds of bytes.
        estimate = self._sampled(
            rows, columns, lambda some: 256 * self._near(some, columns, cutoff, later_only)
        )
        return self._run(
            "near", estimate, lambda scorer: scorer.pairs_above(rows, columns, cutoff, later_only)
        )

    def mark_near(self, pages: Int32s, cutoff: float, bits: Bytes, advance: Advance) -> None:
        def trial(some: Int32s) -> int:
            return 64 * min(self._near(some, pages, cutoff), len(some) * len(pages) // 32)

        estimate = self._sampled(pages, pages, trial)
        halved = estimate._replace(cpu_seconds=estimate.cpu_seconds / 2)  # Only the CPU mirrors.
        self._run("near", halved, lambda scorer: scorer.mark_near(pages, cutoff, bits, advance))

    def search(self, threshold: float, partition: Int32s) -> Search:
        """Only pages that are in no star can make the search quadratic, so the estimate is of those."""
        cpu = self._cpu
        if not isinstance(cpu, BlendScorer):
            estimate = self._lone(np.arange(self.size), threshold, partition)
            return self._run("search", estimate, lambda scorer: scorer.search(threshold, partition))
        stars = find_stars(cpu, threshold, partition)
        lone = np.flatnonzero(np.bincount(stars.pivot, minlength=self.size)[stars.pivot] == 1)

        def search(scorer: Scorer) -> Search:
            assert isinstance(scorer, BlendScorer)
            return scorer.search_from(stars, threshold, partition)

        return self._run("search", self._lone(lone, threshold, partition), search)

    def _lone(self, pages: Int64s, threshold: float, partition: Int32s) -> Estimate:
        """For the partition that has most of these pages. Those that have a neighbour are soon joined."""
        if not len(pages):
            return Estimate(0.0, 0.0)
        names, counts = np.unique(partition[pages], return_counts=True)
        largest, strays = pages[partition[pages] == names[counts.argmax()]].astype(np.int32), [1.0]

        def trial(some: Int32s) -> int:
            strays[0] = float(np.mean(self._cpu.nearest(some, largest, 2, threshold)[0][:, 1] < 0))
            return 0

        estimate = self._sampled(largest, largest, trial, least=estimates.GPU_START_SECONDS)
        return estimate._replace(cpu_seconds=estimate.cpu_seconds * strays[0] / 2)

    def _near(self, rows: Int32s, columns: Int32s, cutoff: float, later_only: bool = False) -> int:
        return sum(len(part[0]) for part in self._cpu.pairs_above(rows, columns, cutoff, later_only))

    def _sampled(
        self,
        rows: Int32s,
        columns: Int32s,
        trial: Callable[[Int32s], int],
        share: float = 1.0,
        least: float = estimates.LEAST_SECONDS,
    ) -> Estimate:
        """From the CPU's work on a few rows. `trial` does it, and returns the bytes of its result.

        Nothing is tried unless a GPU could gain `least` seconds, were no pair to be skipped.
        """
        pairs = share * len(rows) * len(columns)
        cells = share * float(self._lengths[rows].sum()) * float(self._lengths[columns].sum())
        most = estimates.cpu_seconds({"pairs scored": pairs, "cells aligned": cells}, self.jobs)
        at_best = Estimate(most, estimates.gpu_seconds(pairs, cells, 0))
        if at_best.gain < least or len(rows) < estimates.ROWS_A_SAMPLED:
            return Estimate(most, most)
        count = min(SAMPLED_ROWS, len(rows) // estimates.ROWS_A_SAMPLED)
        before, some = self.work.copy(), rows[(np.arange(count) * 2 + 1) * len(rows) // (2 * count)]
        scale = share * len(rows) / count
        copied = scale * trial(some) + (0 if self._gpu else self._page_bytes)
        work: Counter[str] = self.work - before
        gpu = estimates.gpu_seconds(pairs, scale * work["cells aligned"], copied)
        return Estimate(scale * estimates.cpu_seconds(work, self.jobs), gpu)

    def _run(self, job: str, estimate: Estimate, work: Callable[[Scorer], T]) -> T:
        def on_gpu(gpu: Backend) -> T:
            if self._gpu is None:
                self._gpu = self._make(gpu)
                self._gpu.work = self.work
            return work(self._gpu)

        return self._backend.run(job, estimate, lambda: work(self._cpu), on_gpu)
