"""The one way to run work on threads.

Kernels and codecs release the GIL, so plain threads do. Unlike Numba's own thread pool they balance uneven
work, let Ctrl-C through between pieces, and are safe to use from several callers at once.

`run_in_order` is the scheduler, and `run_each` and `run_ranges` are its forms for a known amount of work.
`in_background` starts a single call.
"""

import contextvars
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

T = TypeVar("T")

PIECES_A_THREAD = 32
# All for each thread.
JOBS_QUEUED = 8
RESULTS_WAITING = 4  # Of the first job, for a slow consumer.
RESULTS_AHEAD = 64  # Of all jobs, while the next result is not ready.

_ending: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar("ending", default=None)
# Held through a stretch of Python with many small NumPy calls. Two threads in such stretches would hand the
# GIL to and fro at each call, which takes longer than the calls do.
PYTHON_TURN = threading.RLock()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_ranges(
    work: Callable[[int, int], object], count: int, jobs: int, least: int = 1, most: int = 1 << 18
) -> None:
    """Call `work(start, stop)` on pieces that cover `range(count)`, of `least` to `most` items each."""
    size = max(least, min(most, -(-count // (jobs * PIECES_A_THREAD))))
    run_each(lambda piece: work(piece * size, min(count, (piece + 1) * size)), -(-count // size), jobs)


def run_each(work: Callable[[int], T], count: int, jobs: int) -> list[T]:
    """`work(i)` for each `i` in `range(count)`, started in order. No call outlives this one."""
    if (threads := min(jobs, count)) <= 1:
        return [work(index) for index in range(count)]
    crew, pending = _Crew[None](threads, patience=None), iter(range(count))
    results: list[Any] = [None] * count
    errors: list[BaseException] = []

    def drain() -> tuple[()]:
        try:
            for index in pending:
                if crew.ending.is_set():
                    break
                results[index] = work(index)
        except BaseException as error:
            errors.append(error)
            crew.ending.set()
        return ()

    deque(crew.run(iter([Job(iter([drain] * threads))])))
    if errors:
        del errors[1:]  # They may only have followed from the first.
        raise errors.pop()
    return results


def in_background(call: Callable[[], T], after: "Future[Any] | None" = None) -> "Future[T]":
    """Starts one call without waiting for it, as for an upload. It may be told to run `after` another."""
    outcome: Future[T] = Future()

    def run(earlier: "list[Future[Any]]") -> None:
        wait(earlier)
        earlier.clear()  # Its result may be large.
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    _start(partial(run, [after] if after else []))
    return outcome


def _start(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(
        target=contextvars.copy_context().run, args=(work,), name="pagekin", daemon=True
    )
    try:
        thread.start()
    except RuntimeError as error:  # How Python says that a thread's stack did not fit.
        raise MemoryError(str(error)) from error
    return thread


@contextmanager
def stopped_by(ending: threading.Event) -> Iterator[None]:
    """Inside this, on any of its threads, `stop_if_asked` raises once `ending` is set."""
    token = _ending.set(ending)
    try:
        yield
    finally:
        _ending.reset(token)


def stop_if_asked() -> None:
    """For long work to call now and then: raises once its run has failed elsewhere, or was interrupted."""
    if (ending := _ending.get()) and ending.is_set():
        raise InterruptedError


@dataclass
class _Slot(Generic[T]):
    results: list[T] = field(default_factory=list)
    error: BaseException | None = None
    done: bool = False


@dataclass
class Job(Generic[T]):
    """Tasks that are drawn one at a time, as a file is decompressed, and then run in parallel."""

    tasks: Iterator[Callable[[], Iterable[T]]]
    heavy: bool = False  # It holds a large decompression window while open, so few may be open at once.
    slots: deque[_Slot[T]] = field(default_factory=deque)
    opened: bool = False
    drawing: bool = False
    exhausted: bool = False


def run_in_order(jobs: Iterator[Job[T]], threads: int) -> Generator[T, None, None]:
    """The results of every job's tasks, in order.

    A thread draws from the earliest job that no other thread is drawing from, so later files are opened
    only when the first cannot keep every core busy. `jobs` is advanced on the caller's thread alone, as a
    user's generator may be tied to it.
    """
    if threads == 1:
        for job in jobs:
            for task in job.tasks:
                yield from task()
    else:
        yield from _Crew[T](threads, patience=2).run(jobs)  # A thread may be waiting on a pipe for ever.


class _Crew(Generic[T]):
    def __init__(self, threads: int, patience: float | None) -> None:
        """`patience` is how many seconds the threads are given to end."""
        self.patience, self.ending = patience, threading.Event()
        self.jobs: deque[Job[T]] = deque()
        self.threads = threads
        self.workers: list[threading.Thread] = []
        lock = threading.Lock()
        self.can_draw, self.has_result = threading.Condition(lock), threading.Condition(lock)
        self.pending = self.heavy_open = self.idle = 0
        self.stopped = False

    def run(self, jobs: Iterator[Job[T]]) -> Generator[T, None, None]:
        try:
            while True:
                while len(self.jobs) < JOBS_QUEUED * self.threads and (following := next(jobs, None)):
                    self.add(following)
                if not self.jobs:
                    return
                if slot := self.next_slot():
                    yield from slot.results
                    if slot.error:
                        raise slot.error
        finally:
            self.stop()

    def add(self, job: Job[T]) -> None:
        with self.can_draw:
            self.jobs.append(job)
            self._wake()

    def next_slot(self) -> _Slot[T] | None:
        """The first job's next results; None when it has no more."""
        job = self.jobs[0]
        with self.has_result:
            # The timeout lets Ctrl-C through on Windows.
            while not (job.slots[0].done if job.slots else job.exhausted):
                self.has_result.wait(0.5)
            slot = job.slots.popleft() if job.slots else None
            if slot:
                self.pending -= 1
            else:
                self.jobs.popleft()
            self._wake()
            return slot

    def stop(self) -> None:
        self.ending.set()
        with self.can_draw:
            self.stopped = True
            self.can_draw.notify_all()
        for worker in self.workers:
            worker.join(self.patience and self.patience / len(self.workers))
        self.jobs.clear()

    def _wake(self) -> None:
        """Sets one more thread going if there is work for it; it wakes the next in turn."""
        if self.stopped or not self._choose():
            return
        if self.idle:
            self.can_draw.notify()
        elif len(self.workers) < self.threads:
            try:
                self.workers.append(_start(self._work))
            except MemoryError:  # Those that run can do all the work.
                if not self.workers:
                    raise

    def _choose(self) -> Job[T] | None:
        far_ahead = self.pending >= RESULTS_AHEAD * self.threads
        for index, job in enumerate(self.jobs):
            if index == 0:
                # The first job always gets its share, or later jobs' results could block it for ever.
                if len(job.slots) >= RESULTS_WAITING * self.threads and (far_ahead or job.slots[0].done):
                    return None
            elif far_ahead:
                return None
            crowded = job.heavy and not job.opened and self.heavy_open >= self.threads // 2
            if not (job.exhausted or job.drawing or crowded):
                return job
        return None

    def _work(self) -> None:
        _ending.set(_ending.get() or self.ending)
        while job := self._claim():
            slot = _Slot[T]()
            try:
                for result in self._draw(job, slot)():
                    slot.results.append(result)
                    if self.stopped:
                        return
            except BaseException as error:
                slot.error = error
            with self.has_result:
                slot.done = True
                self.has_result.notify()

    def _claim(self) -> Job[T] | None:
        with self.can_draw:
            while not self.stopped:
                if job := self._choose():
                    self.heavy_open += job.heavy and not job.opened
                    job.drawing = job.opened = True
                    self._wake()
                    return job
                self.idle += 1
                self.can_draw.wait()
                self.idle -= 1
        return None

    def _draw(self, job: Job[T], slot: _Slot[T]) -> Callable[[], Iterable[T]]:
        task = None
        try:
            task = next(job.tasks, None)
        finally:
            with self.can_draw:
                job.slots.append(slot)
                self.pending += 1
                job.drawing, job.exhausted = False, task is None
                self.heavy_open -= job.heavy and job.exhausted
                self._wake()
        return task or list
