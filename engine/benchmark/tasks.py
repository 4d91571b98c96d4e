"""Work that can be done in any amount, and how it is timed."""

import hashlib
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pagekin.engine.search.scorer import Scorer
from pagekin.kernels.arrays import Array, Int64s

LEAST_PAGES = 256
TOP = 10
LEAST_ROUNDS = 3


class Task(NamedTuple):
    """`run(amount)` returns the units of work that it did, and its result."""

    name: str
    unit: str
    run: Callable[[int], tuple[float, Array]]
    least: int
    most: int


class Timing(NamedTuple):
    rate: float  # Units a second.
    seconds: float
    amount: int
    digest: str  # Of the result.


def time_tasks(tasks: Sequence[Task], seconds: float, amount: int | None = None) -> list[Timing]:
    """The best rates of the same task on several setups, in about `seconds` each.

    All do the same amount, as rates depend on it, and they take turns, as a machine's speed drifts. Each
    first does that amount untimed: a larger amount may use other kernels, which must be compiled.
    """
    deadline = time.perf_counter() + seconds * len(tasks)
    amount = amount or _fitting_amount(tasks[0], seconds / (LEAST_ROUNDS + 3))
    warmed = [(units, digest_of(result)) for units, result in (task.run(amount) for task in tasks)]
    rounds: list[list[float]] = []
    while len(rounds) < LEAST_ROUNDS or time.perf_counter() + sum(rounds[-1]) < deadline:
        rounds.append([_seconds(task, amount) for task in tasks])
    best = np.min(rounds, axis=0).tolist()
    return [
        Timing(units / taken, taken, amount, digest)
        for (units, digest), taken in zip(warmed, best, strict=True)
    ]


def digest_of(result: Array) -> str:
    return hashlib.sha256(np.ascontiguousarray(result).data).hexdigest()


def _fitting_amount(task: Task, seconds: float) -> int:
    """Twice the amount may take four times as long. A slow run is tried again, as it may have compiled."""
    amount = task.least
    while amount < task.most and any(4 * _seconds(task, amount) < seconds for _ in range(2)):
        amount = min(task.most, 2 * amount)
    return amount


def _seconds(task: Task, amount: int) -> float:
    started = time.perf_counter()
    task.run(amount)
    return time.perf_counter() - started


def all_pairs(name: str, make: Callable[[int], Scorer], pages: int, lengths: Int64s | None = None) -> Task:
    """From encoded pages to a matrix on the host. `make(n)` scores the first `n`; `lengths` counts cells."""

    def run(amount: int) -> tuple[float, Array]:
        scores = make(amount).matrix(np.arange(amount, dtype=np.int32))
        each = np.ones(amount) if lengths is None else lengths[:amount].astype(float)
        return float(each.sum() ** 2 - each @ each) / 2, scores

    return Task(name, "pairs" if lengths is None else "cells", run, min(LEAST_PAGES, pages), pages)


def top_k(name: str, make: Callable[[int], Scorer], pages: int) -> Task:
    """Each page's nearest among the first `n`, for as many pages as there is time for."""

    def run(amount: int) -> tuple[float, Array]:
        every = np.arange(amount, dtype=np.int32)
        return amount**2, np.hstack(make(amount).nearest(every, every, TOP))

    return Task(name, "pairs", run, min(LEAST_PAGES, pages), pages)
