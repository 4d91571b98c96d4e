"""Scores batches of pairs on one device."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pagekin.engine.backends.cuda.devices import Device, DeviceArray, upload
from pagekin.engine.backends.cuda.window import Window
from pagekin.engine.search.scorer import Scorer
from pagekin.kernels.arrays import Array, Int32s, Int64s
from pagekin.kernels.cuda import layout
from pagekin.kernels.cuda.layout import (
    COUNTERS,
    LONG_PAGE,
    LONG_PAIR,
    RUN_FIELDS,
    RUNS,
    SCORE,
    TILE,
    Batch,
    Goal,
)
from pagekin.kernels.cuda.lcs import align_runs, align_singles
from pagekin.kernels.cuda.long_lcs import align_long
from pagekin.kernels.cuda.screen import bound_parts, screen
from pagekin.kernels.cuda.vector import compare_vectors
from pagekin.kernels.threads import stop_if_asked

BYTES_A_PAIR = 4 * RUN_FIELDS + 4 + 4 + 4 + 4 + 8  # The fields of a `Batch`, if every pair is a run.
LEAST_PAIRS = TILE * TILE
MOST_PAIRS = 1 << 23
WORK = {
    "pairs scored": [layout.SCORED, layout.ALIGNED],
    "pairs aligned": [layout.ALIGNED],
    "cells aligned": [layout.CELLS],
    "pairs sifted": [layout.SIFTED],
    "ruled out by group": [layout.BY_TILES],
    "ruled out by bitset": [layout.BY_BITSETS],
    "ruled out by length": [layout.BY_LENGTHS],
    "ruled out by pivot": [layout.BY_PIVOTS],
    "ruled out by tag counts": [layout.BY_COUNTS],
    "ruled out by Jaccard": [layout.BY_SETS],
}

_counting = threading.Lock()


class Method(NamedTuple):
    """How pairs are scored, and what that may use."""

    launch: Callable[["Workspace", Goal], None]
    weight: float
    cutoff: float  # With the tolerance taken off.
    budget: int  # A quarter is for the batch, an eighth for carries, and an eighth for pivots.
    scorer: Scorer  # That asked, and whose work this is.

    def tally(self, amounts: dict[str, int]) -> None:
        with _counting:
            self.scorer.work.update({name: amount for name, amount in amounts.items() if amount})

    def read(self, device: Device, source: DeviceArray) -> Array:
        stop_if_asked()
        values = device.read(source)
        self.tally({"bytes copied back": values.nbytes})
        return values

    def start_read(self, device: Device, source: DeviceArray) -> Callable[[], Array]:
        self.tally({"bytes copied back": source.size * source.dtype.itemsize})
        return device.start_read(source)

    @property
    def most_pairs(self) -> int:
        return max(LEAST_PAIRS, min(MOST_PAIRS, self.budget // 4 // BYTES_A_PAIR))


class Workspace:
    """A batch with room for `pairs` pairs in `runs` runs. With no runs it holds only overlaps."""

    def __init__(
        self, window: Window, method: Method, pairs: int, runs: int, right: DeviceArray = None
    ) -> None:
        self.window, self.method, self.device = window, method, window.device
        self.pairs, self.runs = pairs, runs
        empty = self.device.empty
        self.batch = Batch(
            runs=empty(runs * RUN_FIELDS, np.int32),
            right=empty(pairs, np.int32) if right is None else right,
            overlap=empty(pairs, np.int32),
            lcs=empty(pairs if runs else 0, np.int32),
            crowded_runs=empty(runs, np.int32),
            singles=empty(pairs if runs else 0, np.int64),
            counters=empty(COUNTERS, np.int64),
        )
        self.long_words = -(-window.longest // 8)
        self.short_words = min(self.long_words, LONG_PAGE // 8)
        most_a_block = max(self.long_words, self.short_words * TILE)
        self.carry_bytes = max(most_a_block, min(method.budget // 8, most_a_block * self.blocks(pairs)))
        self.carries = empty(self.carry_bytes, np.uint8)

    def blocks(self, jobs: int) -> int:
        return min(jobs, self.device.blocks)

    def begin(self, runs: int = 0, keep_tallies: bool = False) -> None:
        counters = np.zeros(layout.SIFTED if keep_tallies else COUNTERS, np.int64)
        counters[RUNS] = runs
        self.device.write(self.batch.counters[: len(counters)], counters)

    def score(self, goal: Goal) -> Int64s:
        """Scores the runs that are in the batch, and returns its counters."""
        self.method.launch(self, goal)
        return self.collect()

    def collect(self) -> Int64s:
        counters = self.method.read(self.device, self.batch.counters)
        self.method.tally({name: int(counters[places].sum()) for name, places in WORK.items()})
        return counters

    def align(self, goal: Goal) -> None:
        """Finds the LCS of the pairs that screening has listed."""
        if not self.window.longest:
            return
        launch, arguments = self.device.launch, (self.window.pages, goal, self.batch, self.carries)
        blocks = self.blocks(min(self.runs, self.carry_bytes // (self.short_words * TILE)))
        launch(align_runs, blocks, *arguments, self.short_words)
        blocks = self.blocks(min(self.pairs, self.carry_bytes // self.long_words))
        launch(align_singles, blocks, *arguments, self.long_words)
        if self.window.longest > LONG_PAIR:
            launch(align_long, blocks, *arguments, self.long_words)


def launch_blend(space: Workspace, goal: Goal) -> None:
    space.device.launch(screen, space.blocks(space.runs), space.window.pages, goal, space.batch)
    space.align(goal)


def launch_bounds(space: Workspace, goal: Goal) -> None:
    space.device.launch(bound_parts, space.blocks(space.runs), space.window.pages, space.batch)


def launch_vectors(space: Workspace, goal: Goal) -> None:
    space.device.launch(compare_vectors, space.blocks(space.runs), space.window.pages, goal, space.batch)


def score_pairs(window: Window, method: Method, left: Int32s, right: Int32s) -> Int32s:
    """[2, pairs]: overlaps and LCS. It is fastest when equal pages of `left` are together."""
    parts = np.empty((2, len(left)), np.int32)
    method.tally({"pairs sifted": len(left) * (method.cutoff > 0)})  # By the same bounds, in `screen`.
    for start in range(0, len(left), method.most_pairs):
        piece = slice(start, start + method.most_pairs)
        places = np.arange(len(left[piece]))
        began = np.maximum.accumulate(np.where(np.diff(left[piece], prepend=-1), places, 0))
        firsts = np.flatnonzero((places - began) % TILE == 0)
        runs = np.stack([left[piece][firsts], firsts, np.diff(firsts, append=len(places)), firsts], axis=1)
        parts[:, piece] = _score_runs(window, method, runs, right[piece], len(places))
    return parts


def score_block(window: Window, method: Method, rows: Int32s, columns: Int32s) -> Int32s:
    """[2, rows, columns]: overlaps and LCS. It is fastest when `columns` are in order of length."""
    parts = np.empty((2, len(rows), len(columns)), np.int32)
    for across in range(0, len(columns), method.most_pairs):
        right = columns[across : across + method.most_pairs]
        height = method.most_pairs // len(right)
        for down in range(0, len(rows), height):
            left = rows[down : down + height]
            found = _score_runs(window, method, block_runs(left, len(right)), right, len(left) * len(right))
            parts[:, down : down + height, across : across + len(right)] = found.reshape(2, len(left), -1)
    return parts


def block_runs(rows: Int32s, columns: int) -> Array:
    firsts = np.arange(0, columns, TILE)
    targets = np.arange(len(rows))[:, None] * columns + firsts
    fields = np.broadcast_arrays(rows[:, None], firsts, np.minimum(TILE, columns - firsts), targets)
    return np.stack(fields, axis=2).reshape(-1, RUN_FIELDS)


def load_runs(
    window: Window, method: Method, runs: Array, right: Int32s, pairs: int
) -> tuple[Workspace, Goal]:
    space, device = Workspace(window, method, pairs, len(runs)), window.device
    device.write(space.batch.runs, runs.astype(np.int32).reshape(-1))
    device.write(space.batch.right[: len(right)], np.ascontiguousarray(right, np.int32))
    unread = upload(device, np.int64)
    return space, Goal(SCORE, method.weight, method.cutoff, unread, unread)


def _score_runs(window: Window, method: Method, runs: Array, right: Int32s, pairs: int) -> Int32s:
    space, goal = load_runs(window, method, runs, right, pairs)
    space.begin(space.runs)
    space.score(goal)
    return np.stack([method.read(window.device, part) for part in (space.batch.overlap, space.batch.lcs)])
