"""Work that can be done in any amount, and how it is timed."""

import hashlib
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pagekin.engine.search.scorer import Scorer
from pagekin.kernels.arrays import Array, Int64s

CHECKED_PAGES = 256
TOP = 10


class Task(NamedTuple):
    """`run(amount)` returns the units of work that it did, and its result."""

    name: str
    unit: str
    run: Callable[[int], tuple[float, Array]]
    checked: int  # The amount whose results are compared.
    most: int


class Timing(NamedTuple):
    rate: float  # Units a second.
    seconds: float
    amount: int
    digest: str  # Of the result for the checked amount.


def time_task(task: Task, seconds: float) -> Timing:
    """The best rate within about `seconds`. The amount grows, so that a fast machine gets enough to do.

    The first run is not timed, as it may compile.
    """
    digest = hashlib.sha256(task.run(task.checked)[1].tobytes()).hexdigest()
    timings, amount, deadline = [], task.checked, time.perf_counter() + seconds
    while True:
        started = time.perf_counter()
        units = task.run(amount)[0]
        taken = time.perf_counter() - started
        timings.append(Timing(units / taken, taken, amount, digest))
        left = deadline - time.perf_counter()
        if left < taken and len(timings) > 1:  # One run alone may have met a busy moment.
            return max(timings)
        if left > 4 * taken:  # All pairs of twice the pages.
            amount = min(task.most, 2 * amount)


def all_pairs(name: str, make: Callable[[int], Scorer], pages: int, lengths: Int64s | None = None) -> Task:
    """From encoded pages to a matrix on the host. `make(n)` scores the first `n`; `lengths` counts cells."""

    def run(amount: int) -> tuple[float, Array]:
        scores = make(amount).matrix(np.arange(amount, dtype=np.int32))
        each = np.ones(amount) if lengths is None else lengths[:amount].astype(float)
        return float(each.sum() ** 2 - each @ each) / 2, scores

    return Task(name, "pairs" if lengths is None else "cells", run, min(CHECKED_PAGES, pages), pages)


def top_k(make: Callable[[int], Scorer], pages: int) -> Task:
    """The nearest among all the pages, for as many of them as there is time for."""

    def run(amount: int) -> tuple[float, Array]:
        every = np.arange(pages, dtype=np.int32)
        return amount, np.hstack(make(pages).nearest(every[:amount], every, TOP))

    return Task(f"top {TOP}", "pages", run, min(CHECKED_PAGES, pages), pages)
