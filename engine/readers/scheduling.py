"""Runs the tasks of several files on threads, and hands back their results in order.

A job is one file's iterator of tasks. Drawing a task is the serial part of reading it, such as
decompression; running the task is parallel. A thread draws from the earliest job that no other thread is
drawing from, so later files are opened only when the first cannot keep every core busy.
"""

import contextvars
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")

# All for each thread.
JOBS_QUEUED = 8
RESULTS_WAITING = 4  # Of the first job, for a slow consumer.
RESULTS_AHEAD = 64  # Of all jobs, while the next result is not ready.


@dataclass
class _Slot(Generic[T]):
    results: list[T] = field(default_factory=list)
    error: BaseException | None = None
    done: bool = False


@dataclass
class Job(Generic[T]):
    tasks: Iterator[Callable[[], Iterable[T]]]
    heavy: bool = False  # It holds a large decompression window while open, so few may be open at once.
    slots: deque[_Slot[T]] = field(default_factory=deque)
    opened: bool = False
    drawing: bool = False
    exhausted: bool = False


def run_in_order(jobs: Iterator[Job[T]], threads: int) -> Generator[T, None, None]:
    """`jobs` is advanced on the caller's thread alone, as a user's generator may be tied to it."""
    if threads == 1:
        for job in jobs:
            for task in job.tasks:
                yield from task()
        return
    crew = _Crew[T](threads)
    try:
        while True:
            while len(crew.jobs) < JOBS_QUEUED * threads and (following := next(jobs, None)):
                crew.add(following)
            if not crew.jobs:
                return
            if slot := crew.next_slot():
                yield from slot.results
                if slot.error:
                    raise slot.error
    finally:
        crew.stop()


class _Crew(Generic[T]):
    def __init__(self, threads: int) -> None:
        self.jobs: deque[Job[T]] = deque()
        self.threads = threads
        self.workers: list[threading.Thread] = []
        lock = threading.Lock()
        self.can_draw, self.has_result = threading.Condition(lock), threading.Condition(lock)
        self.pending = self.heavy_open = self.idle = 0
        self.stopped = False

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
        with self.can_draw:
            self.stopped = True
            self.can_draw.notify_all()
        for worker in self.workers:
            worker.join(2 / len(self.workers))  # One may be waiting on a pipe for ever.
        self.jobs.clear()

    def _wake(self) -> None:
        """Sets one more thread going if there is work for it; it wakes the next in turn."""
        if self.stopped or not self._choose():
            return
        if self.idle:
            self.can_draw.notify()
        elif len(self.workers) < self.threads:
            run = contextvars.copy_context().run
            worker = threading.Thread(target=run, args=(self._work,), name="pagekin", daemon=True)
            try:
                worker.start()
            except RuntimeError as error:  # No room for its stack. Those that run can do all the work.
                if not self.workers:
                    raise MemoryError(str(error)) from error
            else:
                self.workers.append(worker)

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
