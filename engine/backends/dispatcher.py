"""For a machine with a GPU. Each stage starts on the CPU, and moves only if the GPU proves faster at it."""

import importlib.util
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from pagekin.engine.backends.base import Backend, GpuBackend, MatrixDbscan, first_line
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.backends.pace import Pace, slice_end
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Int64s
from pagekin.kernels.threads import stopped_by

T = TypeVar("T")

STAGES = {"scores": "scoring", "nearest": "nearest pages", "near": "neighbours", "search": "clustering"}
TOO_LITTLE = "too little work to start a GPU"
LONG_PASS_SECONDS = 30.0  # Longer than a first run takes to compile the CPU's search.


class _ProgramEnded(threading.Event):
    def is_set(self) -> bool:
        return not threading.main_thread().is_alive()


class Dispatcher:
    """Imports nothing of CUDA until a stage has shown that it will be long."""

    def __init__(self, options: Options, open_gpu: Callable[[], GpuBackend]) -> None:
        self.cpu, self._open_gpu = CpuBackend(options), open_gpu
        self._gpu: GpuBackend | None = None
        self._failure: str | None = None
        self._opening = threading.Lock()
        self._paces: dict[str, Pace] = defaultdict(Pace)
        self._ready: dict[str, threading.Event] = {}  # For each job that the GPU was started for.
        self._outcomes: dict[str, tuple[bool, str]] = {}  # Whether on the GPU, and why.

    @property
    def description(self) -> str:
        places = []
        for job, (on_gpu, why) in self._outcomes.items():
            where = self._gpu if on_gpu and self._gpu and not self._failure else self.cpu
            why = f"no GPU: {self._failure}" if self._failure else why
            places.append(f"{where.description} for {STAGES[job]} ({why})")
        return "; ".join(places) or f"{self.cpu.description} ({TOO_LITTLE})"

    def matrix_dbscan(self) -> tuple[str, MatrixDbscan, int]:
        gpu = self._open() if importlib.util.find_spec("cuml") else None
        return (gpu or self.cpu).matrix_dbscan()

    def in_slices(
        self, job: str, ends: Int64s, least_rows: int, work: Callable[[Backend, slice], Iterable[T]]
    ) -> Iterator[T]:
        """The results of `work` on slices of rows, in order. `ends` is as `slice_end` has it.

        A slice that fails on the GPU is done again on the CPU, so its first results may come twice.
        """
        pace, start, count = self._paces[job], 0, len(ends) - 1
        while start < count:
            gpu = self._place(job, int(ends[-1] - ends[start]))
            meter, is_settled = pace.gpu if gpu else pace.cpu, bool(pace.gain or self._failure)
            stop = count if is_settled else slice_end(ends, start, meter, least_rows)
            seconds, started = 0.0, time.perf_counter()
            try:
                for result in work(gpu or self.cpu, slice(start, stop)):
                    seconds += time.perf_counter() - started
                    yield result
                    started = time.perf_counter()
            except PagekinError as error:
                if not gpu:
                    raise
                self._failure = str(error)
                continue
            pace.pairs += (pairs := int(ends[stop] - ends[start]))
            if pairs and not is_settled:
                meter.add(pairs, seconds + time.perf_counter() - started)
            start = stop

    def first_to_end(self, job: str, work: Callable[[Backend], T]) -> T:
        """For work that cannot be sliced. If the CPU takes long, the GPU does the same work beside it."""
        ended, results = threading.Event(), list[T]()
        head_start = 0.0 if self._outcomes.get(job, (False,))[0] else LONG_PASS_SECONDS
        self._outcomes[job] = False, TOO_LITTLE

        def beside() -> None:
            if not ended.wait(head_start):
                self._outcomes[job] = False, "it ended before the GPU did"
                if gpu := self._open():
                    results.append(work(gpu))
                    ended.set()

        self._beside(beside, ended)
        try:
            with stopped_by(ended):
                return work(self.cpu)
        except InterruptedError:
            if not results:
                raise
            self._outcomes[job] = True, "it ended before the CPU did"
            return results[0]
        finally:
            ended.set()

    def _place(self, job: str, pairs_left: int) -> GpuBackend | None:
        """The GPU, if the next slice is to run there."""
        pace = self._paces[job]
        if job not in self._ready and pace.is_long(pairs_left):
            ready = self._ready[job] = threading.Event()

            def prepare() -> None:
                if gpu := self._open():
                    gpu.prepare(job)
                    ready.set()

            self._beside(prepare, _ProgramEnded())
        if job not in self._ready:
            outcome = False, TOO_LITTLE
        elif not self._ready[job].is_set():
            outcome = False, "it ended before the GPU was ready"
        elif pace.gain is None:
            outcome = True, "it ended while the GPU was being timed"
        else:
            outcome = pace.gain > 1, f"the GPU ran at {pace.gain:.3g} times the CPU's rate"
        self._outcomes[job] = outcome
        return self._gpu if outcome[0] and not self._failure else None

    def _beside(self, work: Callable[[], None], ended: threading.Event) -> None:
        """The process waits for this thread, as ending while it compiles may crash."""

        def run() -> None:
            try:
                with stopped_by(ended):
                    work()
            except InterruptedError:
                pass
            except Exception as error:  # Whatever went wrong there, the CPU is doing the work too.
                self._failure = first_line(error)

        threading.Thread(target=run, name="pagekin", daemon=False).start()

    def _open(self) -> GpuBackend | None:
        with self._opening:
            if self._gpu is None and self._failure is None:
                try:
                    self._gpu = self._open_gpu()
                except PagekinError as error:
                    self._failure = str(error)
        return None if self._failure else self._gpu
