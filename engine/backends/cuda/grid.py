"""All pairs of some rows and columns on one device, a strip of rows at a time. Only results come back."""

from collections.abc import Callable, Iterator
from itertools import pairwise, starmap
from typing import TypeVar

import numpy as np

from pagekin.engine.backends.cuda.batches import BYTES_A_PAIR, Method, Workspace, launch_vectors, score_pairs
from pagekin.engine.backends.cuda.devices import DeviceArray, upload
from pagekin.engine.backends.cuda.overlaps import Overlaps, Strip, whole_tiles
from pagekin.engine.backends.cuda.window import Window
from pagekin.engine.search.blend_scorer import blended
from pagekin.engine.search.bundles import bundles_of
from pagekin.engine.search.scores import Edges
from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s, UInt32s
from pagekin.kernels.cuda.cells import bound_lcs, lay_runs, link_cells, write_scores
from pagekin.kernels.cuda.launching import Kernel
from pagekin.kernels.cuda.layout import SCORE, TILE, Block, Goal
from pagekin.kernels.cuda.screen import screen_block
from pagekin.kernels.cuda.selecting import WORD_CELLS, list_near, select_top
from pagekin.kernels.pages import TOLERANCE
from pagekin.kernels.threads import stop_if_asked

T = TypeVar("T")

MOST_CELLS = 1 << 27
# A launch that aligns more than about this many cells would hold up Ctrl-C, or a screen's watchdog.
MOST_ALIGNED = 1 << 43


class Columns:
    """Columns on a device. Callers mostly keep theirs, so a window keeps the last."""

    def __init__(self, window: Window, method: Method, pages: Int32s, by_length: bool) -> None:
        self.pages, self.by_length, device = pages, by_length, window.device
        keys = length_keys(window, pages)
        order = np.argsort(keys) if by_length else np.arange(len(pages))
        self.keys = keys[order]
        self.right, self.positions = upload(device, np.int32, pages[order]), upload(device, np.int32, order)
        self.sizes = upload(device, np.int32, window.sizes[pages[order]])
        self.overlaps = None
        if method.launch is not launch_vectors:
            assert method.scorer.pages
            bundles, numbers = bundles_of(method.scorer.pages), window.numbers[pages[order]]
            self.overlaps = Overlaps(device, bundles, numbers, method.budget // 8, method.scorer.jobs)
        method.tally({"columns uploaded": len(pages)})

    @classmethod
    def of(cls, window: Window, method: Method, pages: Int32s, by_length: bool) -> "Columns":
        kept: Columns | None = window.kept
        if kept is None or kept.by_length != by_length or not np.array_equal(kept.pages, pages):
            window.kept = kept = None  # Frees its memory first.
            window.kept = kept = cls(window, method, pages, by_length)
        return kept


class Grid:
    """Pages have the window's numbers. A *position* is a place in `columns`.

    The device has the next strip to work on while a strip's results come back and the host takes them.
    """

    def __init__(
        self, window: Window, method: Method, columns: Int32s, most_rows: int, keep_order: bool = False
    ) -> None:
        self.window, self.device, self.method, self.columns = window, window.device, method, columns
        self.of_vectors = method.launch is launch_vectors
        self.aligns = method.weight > 0 and window.longest > 0
        self.has_runs, self.stride = self.of_vectors or method.weight > 0, whole_tiles(len(columns))
        # The threads of a run finish together when their texts are alike.
        self._columns = Columns.of(window, method, columns, by_length=self.aligns and not keep_order)
        typical = float(window.lengths[columns].mean())
        cells = min(MOST_CELLS, method.budget // 4 // BYTES_A_PAIR, int(MOST_ALIGNED / (1 + typical**2)))
        self.height = max(1, min(most_rows, cells // self.stride))
        cells = self.height * self.stride
        self.space = Workspace(window, method, cells, cells // TILE * self.has_runs, self._columns.right)
        unread = upload(self.device, np.int64)
        self._goal = Goal(SCORE, method.weight, method.cutoff, unread, unread)

    def scores(self, rows: Int32s, shorter_only: bool = False) -> Iterator[tuple[slice, Floats]]:
        """The scores are in pinned memory, and are to be copied.

        With `shorter_only`, a column that comes after the row in `length_keys` may be `RULED_OUT`.
        """
        width = len(self.columns)

        def start(strip: slice, block: Block) -> Callable[[], tuple[slice, Floats]]:
            self._finish(block, self._goal)
            scores = self.device.empty(block.height * width, np.float64)
            self._launch(write_scores, block, self._goal, width, scores)
            copied = self.method.start_read(self.device, scores)
            return lambda: (strip, copied().reshape(-1, width))

        return _one_behind(starmap(start, self._strips(rows, shorter_only=shorter_only and self.aligns)))

    def nearest(self, rows: Int32s, top: int) -> Iterator[tuple[slice, Array, Floats]]:
        """Positions and scores, as `Scorer.nearest` has them. `top` is at most the number of columns."""

        def start(strip: slice, block: Block) -> Callable[[], tuple[slice, Array, Floats]]:
            self._finish(block, self._goal, self._floors(block, rows[strip], top) if self.aligns else None)
            found, scores = (
                self.method.start_read(self.device, t) for t in self._select(block, self._goal, top)
            )
            return lambda: (strip, found().reshape(-1, top).copy(), scores().reshape(-1, top).copy())

        return _one_behind(starmap(start, self._strips(rows)))

    def pairs_above(self, rows: Int32s, later_only: bool) -> Iterator[Edges]:
        """In no order within a part."""
        for strip, cells, scores in self._lists(rows, later_only, as_bits=False):
            yield strip.start + cells // len(self.columns), cells % len(self.columns), scores.copy()

    def near_words(self, rows: Int32s) -> Iterator[tuple[Int64s, Int64s, UInt32s]]:
        """Each 32 columns, as the grid orders them, in which a row has a neighbour: row, number, and bits."""
        for strip, entries, _ in self._lists(rows, later_only=False, as_bits=True):
            row, word = np.divmod(entries >> WORD_CELLS, self.stride // WORD_CELLS)
            yield strip.start + row, word, entries.astype(np.uint32)

    def link(self, rows: Int32s, goal: Goal) -> None:
        """Acts on every pair of neighbours. Strips start small, as one link may spare many alignments."""
        for _, block in self._strips(rows, first_height=1 if self.aligns else None):
            if self.has_runs:
                self._finish(block, goal)
            else:
                self._launch(link_cells, block, goal)

    def _strips(
        self,
        rows: Int32s,
        later_only: bool = False,
        first_height: int | None = None,
        shorter_only: bool = False,
    ) -> Iterator[tuple[slice, Block]]:
        """Each comes with its overlaps in the batch. The host packs the next while the device finds those."""
        columns, overlaps, cuts, height = (
            self._columns,
            self._columns.overlaps,
            [0],
            first_height or self.height,
        )
        while cuts[-1] < len(rows):
            cuts.append(min(len(rows), cuts[-1] + height))
            height = min(self.height, 2 * height)

        def uploaded(start: int, stop: int) -> tuple[slice, Block, Strip | None]:
            pages, width = rows[start:stop], len(self.columns)
            if shorter_only:
                width = int(np.searchsorted(columns.keys, length_keys(self.window, pages).max(), "right"))
            arrays = upload(self.device, np.int32, pages), columns.positions, columns.sizes
            block = Block(*arrays, len(pages), width, self.stride, later_only, self.of_vectors)
            sets = (
                overlaps.prepare(self.window.numbers[pages], self.space.batch.overlap) if overlaps else None
            )
            return slice(start, stop), block, sets

        self.space.begin()
        strips = starmap(uploaded, pairwise(cuts))
        following = next(strips, None)
        while following:
            stop_if_asked()
            strip, block, sets = following
            if overlaps and sets:
                overlaps.fill(sets)
                self.method.tally({"pairs multiplied": block.height * len(self.columns)})
            following = next(strips, None)
            yield strip, block
        if self.has_runs:
            self.space.collect()

    def _finish(self, block: Block, goal: Goal, floors: Floats | None = None) -> None:
        """Scores the pairs that their overlap does not settle, if they may reach their row's floor."""
        if not self.has_runs:
            return
        space, runs = self.space, block.height * self.stride // TILE
        space.begin(runs, keep_tallies=True)
        self.device.launch(lay_runs, space.blocks(block.height), block, space.batch)
        if self.of_vectors:
            launch_vectors(space, goal)
        else:
            floors = upload(
                self.device, np.float64, np.full(block.height, goal.cutoff) if floors is None else floors
            )
            self.device.launch(
                screen_block, space.blocks(runs), self.window.pages, goal, block, space.batch, floors
            )
            space.align(goal)

    def _floors(self, block: Block, rows: Int32s, top: int) -> Floats:
        """A score that each row's best must reach: that of a few columns with the highest bounds."""
        window, method, seeds = self.window, self.method, min(2 * top, block.width)
        blocks = self.space.blocks(block.height)
        self.device.launch(bound_lcs, blocks, window.pages, block, self.space.batch, method.weight > 0.5)
        found = method.read(self.device, self._select(block, self._goal._replace(cutoff=0.0), seeds)[0])
        left, right = np.repeat(rows, seeds), self.columns[found]
        overlap, lcs = score_pairs(window, method._replace(budget=method.budget // 8), left, right)
        sizes, lengths = (each[left] + each[right] for each in (window.sizes, window.lengths))
        scores = blended(method.weight, overlap, sizes, lcs, lengths).reshape(-1, seeds)
        return np.asarray(np.maximum(np.sort(scores)[:, -top] - TOLERANCE, method.cutoff))

    def _select(self, block: Block, goal: Goal, top: int) -> tuple[DeviceArray, DeviceArray]:
        found, scores = (self.device.empty(block.height * top, kind) for kind in (np.int32, np.float64))
        self._launch(select_top, block, goal, top, found, scores)
        return found, scores

    def _lists(self, rows: Int32s, later_only: bool, as_bits: bool) -> Iterator[tuple[slice, Int64s, Floats]]:
        """What `list_near` finds in each strip, in pinned memory."""
        device, method = self.device, self.method
        before: tuple[slice, Callable[[], Array], Callable[[], Array]] | None = None

        def launch(block: Block, room: int) -> tuple[DeviceArray, DeviceArray, DeviceArray]:
            total, entries = upload(device, np.int64, np.zeros(1)), device.empty(room, np.int64)
            scores = device.empty(0 if as_bits else room, np.float64)
            self._launch(list_near, block, self._goal, as_bits, room, total, entries, scores)
            return total, entries, scores

        for strip, block in self._strips(rows, later_only):
            self._finish(block, self._goal)
            total, entries, scores = launch(block, room := block.height * self.stride // WORD_CELLS)
            if before:
                yield before[0], before[1](), before[2]()
            if (count := int(method.read(device, total)[0])) > room:
                _, entries, scores = launch(block, count)
            before = (
                strip,
                method.start_read(device, entries[:count]),
                method.start_read(device, scores[:count]),
            )
        if before:
            yield before[0], before[1](), before[2]()

    def _launch(self, kernel: Kernel, block: Block, goal: Goal, *arguments: object) -> None:
        blocks = self.space.blocks(block.height)
        self.device.launch(kernel, blocks, self.window.pages, goal, block, self.space.batch, *arguments)


def length_keys(window: Window, pages: Int32s) -> Int64s:
    """An order by length, on which all windows agree."""
    return np.asarray(window.lengths[pages] << 32 | window.numbers[pages])


def _one_behind(results: Iterator[Callable[[], T]]) -> Iterator[T]:
    """Waits for each result only once the next has been started."""
    waiting = next(results, None)
    while waiting:
        result, waiting = waiting, next(results, None)
        yield result()
