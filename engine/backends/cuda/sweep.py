"""Rounds of sifting and scoring on one device, until no pair of some rows and columns is left to try."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.backends.cuda.batches import LEAST_PAIRS, Method, Workspace, launch_vectors, score_block
from pagekin.engine.backends.cuda.devices import upload
from pagekin.engine.backends.cuda.window import Window
from pagekin.kernels.arrays import Array, Int32s, Int64s, offsets_of
from pagekin.kernels.cuda.layout import (
    ALIGNED,
    BY_COUNTS,
    BY_SETS,
    FIRST_PIVOT,
    HOME,
    JOIN,
    PAUSED,
    SCORED,
    SIFTED,
    SLOTS,
    TILE,
    WARP,
    Goal,
    Side,
    Traits,
)
from pagekin.kernels.cuda.sift import sift, survey
from pagekin.kernels.pages import SET_WORDS

# The tiles that one launch may compare, for each of `Device.blocks`. It keeps launches short enough for
# Ctrl-C, and for the watchdog of a GPU that also drives a screen.
TILES_A_BLOCK = 1024
MOST_PIVOTS = 32
LEAST_GROUP = TILE  # A smaller group gets no pivot.
PIVOT_PATIENCE = 2  # Pivots are measured once a sweep has spent this many times what they would cost.
# Roughly, in scored pairs, by the instructions that each takes.
COSTS = {SCORED: 1, ALIGNED: 1, BY_SETS: 1 / 16, BY_COUNTS: 1 / 256, SIFTED: 1 / 1024}


class Standing(NamedTuple):
    """Where each page stands in a search. Places run through partitions, and groups, in order."""

    partition: Int32s
    group: Int64s  # Pages known to be connected.
    place: Int64s
    followers: Int64s  # The pages whose pivot it is.

    def of(self, pages: Int32s) -> "Standing":
        return Standing._make(column[pages] for column in self)


class Sweep:
    """All pages here have the window's numbers, and `rows` and `columns` are in order of place."""

    def __init__(
        self, window: Window, method: Method, standing: Standing, rows: Int32s, columns: Int32s
    ) -> None:
        self.window, self.device, self.method, self.standing = window, window.device, method, standing
        self.rows, self.columns = rows, columns
        self.pages = np.flatnonzero(np.bincount(np.concatenate([rows, columns]))).astype(np.int32)
        self.is_vector = method.launch is launch_vectors
        traits = standing.partition, window.sizes, window.lengths, self._slack(), np.zeros_like(window.sizes)
        self._describe(np.stack(traits, axis=1).astype(np.int32))

    def run(self, goal: Goal) -> None:
        tasks = self.plan_tasks(goal.mode)
        if not len(tasks):
            return
        device, pages = self.device, self.window.pages
        on_device, pivots = upload(device, np.int64, tasks), self._choose_pivots()
        most_tiles = max(16, TILES_A_BLOCK * device.blocks // len(tasks))
        most_pairs = min(self.method.most_pairs, max(LEAST_PAIRS, len(self.rows) * len(self.columns)))
        space = Workspace(self.window, self.method, most_pairs, most_pairs)
        # Rounds start small: one link can join two groups, and so spare all their other pairs.
        room, spent = min(most_pairs, max(LEAST_PAIRS, TILE * device.blocks)), 0.0
        while True:
            space.begin()
            self.survey(goal)
            device.launch(
                sift,
                len(tasks),
                pages,
                goal,
                self.traits,
                *self.sides,
                on_device,
                space.batch,
                room,
                most_tiles,
            )
            counters = space.score(goal)
            if not counters[PAUSED]:
                return
            if counters[SLOTS] > room:
                room = min(most_pairs, 2 * room)
            spent += sum(cost * counters[counter] for counter, cost in COSTS.items())
            if len(pivots) and spent > PIVOT_PATIENCE * len(pivots) * len(self.pages):
                self._measure_pivots(pivots)
                pivots = pivots[:0]

    def survey(self, goal: Goal) -> None:
        for is_columns, side in enumerate(self.sides):
            self.device.launch(survey, -(-side.size // (TILE * WARP)), goal, side, is_columns)

    def plan_tasks(self, mode: int) -> Int64s:
        """Each tile of rows meets the columns of its own partitions, starting with those most like it."""
        partition, group, place, _ = self.standing
        firsts = np.arange(0, len(self.rows), TILE)
        top, bottom = self.rows[firsts], self.rows[np.minimum(firsts + TILE, len(self.rows)) - 1]
        stop = np.searchsorted(partition[self.columns], partition[bottom], "right")
        if mode == JOIN:
            start = alike = np.searchsorted(group[self.columns], group[top], "right")
        else:
            start = np.searchsorted(partition[self.columns], partition[top], "left")
            alike = np.minimum(np.searchsorted(place[self.columns], place[top]), stop - 1)
        first = start // TILE
        span = np.where(start < stop, -(-stop // TILE) - first, 0)
        # With few rows, walks are cut up so that there are tasks enough to fill the device.
        steps = max(1, -(-int(span.sum()) // self.device.blocks))
        pieces = -(-span // steps)
        tile = np.repeat(np.arange(len(firsts)), pieces)
        cursor = (np.arange(len(tile)) - offsets_of(pieces)[tile]) * steps
        shift, end = (alike // TILE - first)[tile], np.minimum(cursor + steps, span[tile])
        tasks = np.stack([tile, first[tile], span[tile], shift, cursor, end, np.zeros_like(tile)], axis=1)
        nearest_first: Int64s = tasks[np.argsort(cursor, kind="stable")]
        return nearest_first

    def _slack(self) -> Array:
        """Neighbours' bitsets differ in no more bits than their two slacks together."""
        weight, cutoff, sizes = self.method.weight, self.method.cutoff, self.window.sizes
        if self.is_vector:  # The score is at most 1 - differing bits / summed sizes.
            return np.asarray(np.ceil(sizes * min(1.0, 1 - cutoff)))
        # The Jaccard that a pair needs even if its sequences are equal; the margin covers rounding.
        needed = max(0.0, (cutoff - weight - 1e-12) / (1 - weight)) if weight < 1 else 0.0
        slack: Array = np.ceil(sizes * ((1 - needed) / (1 + needed))) - (sizes - self.window.listed)
        return slack

    def _describe(self, table: Int32s) -> None:
        device, self.table = self.device, table
        bit_words = SET_WORDS if self.window.sizes.any() else 0
        self.traits = Traits(upload(device, np.int32, table), table.shape[1], bit_words, not self.is_vector)
        self.sides = []
        for pages in (self.rows, self.columns):
            firsts, traits = np.arange(0, len(pages), TILE), table[pages]
            low, high = (
                upload(device, np.int32, end.reduceat(traits, firsts)) for end in (np.minimum, np.maximum)
            )
            keys, key_range = device.empty(len(pages), np.int64), device.empty(2 * len(firsts), np.int64)
            self.sides.append(Side(upload(device, np.int32, pages), len(pages), low, high, keys, key_range))

    def _choose_pivots(self) -> Int32s:
        """The most followed page of each of the largest groups."""
        pages, (_, group, _, followers) = self.pages, self.standing
        sizes = np.bincount(group[pages])
        affordable = self.method.budget // 8 // (9 * len(self.window.numbers))
        largest = np.argsort(-sizes)[: 0 if self.is_vector else min(MOST_PIVOTS, affordable)]
        members = (pages[group[pages] == chosen] for chosen in largest[sizes[largest] >= LEAST_GROUP])
        return np.array([among[np.argmax(followers[among])] for among in members], np.int32)

    def _measure_pivots(self, pivots: Int32s) -> None:
        sizes, lengths, pages = self.window.sizes, self.window.lengths, self.pages
        pages = pages[np.argsort(lengths[pages], kind="stable")]
        # The sweep's own batch is still allocated, so these are scored in what is set aside for pivots.
        exactly = self.method._replace(cutoff=-1.0, budget=self.method.budget // 8)
        overlap, lcs = score_block(self.window, exactly, pivots, pages)
        set_gaps = sizes[pivots, None] + sizes[pages] - 2 * overlap
        tag_gaps = lengths[pivots, None] + lengths[pages] - 2 * lcs
        table = np.pad(self.table, ((0, 0), (0, 2 * len(pivots))))
        table[pages, HOME] = np.argmin(set_gaps + tag_gaps, axis=0)
        table[pages, FIRST_PIVOT::2], table[pages, FIRST_PIVOT + 1 :: 2] = set_gaps.T, tag_gaps.T
        self._describe(table)
