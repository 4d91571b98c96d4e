"""All pairs of some rows and columns on one device, a strip of rows at a time. Only results come back."""

from collections.abc import Iterator

import numpy as np

from pagekin.engine.backends.cuda.batches import BYTES_A_PAIR, Method, Workspace, launch_vectors, score_pairs
from pagekin.engine.backends.cuda.devices import DeviceArray, upload
from pagekin.engine.backends.cuda.overlaps import Overlaps, whole_tiles
from pagekin.engine.backends.cuda.window import Window
from pagekin.engine.search.blend_scorer import BlendScorer, blended
from pagekin.engine.search.scores import Edges
from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s, UInt32s
from pagekin.kernels.cuda.cells import bound_lcs, lay_runs, link_cells, write_scores
from pagekin.kernels.cuda.launching import Kernel
from pagekin.kernels.cuda.layout import SCORE, TILE, Block, Goal
from pagekin.kernels.cuda.screen import screen_block
from pagekin.kernels.cuda.selecting import WORD_CELLS, list_near, select_top
from pagekin.kernels.pages import TOLERANCE

MOST_CELLS = 1 << 27
# A launch that aligns more than about this many cells would hold up Ctrl-C, or a screen's watchdog.
MOST_ALIGNED = 1 << 43


class Grid:
    """Pages have the window's numbers. A *position* is a place in `columns`."""

    def __init__(
        self, window: Window, method: Method, columns: Int32s, most_rows: int, keep_order: bool = False
    ) -> None:
        self.window, self.device, self.method, self.columns = window, window.device, method, columns
        self.of_vectors = method.launch is launch_vectors
        self.aligns = method.weight > 0 and window.longest > 0
        self.has_runs, self.stride = self.of_vectors or method.weight > 0, whole_tiles(len(columns))
        order = np.arange(len(columns))
        if self.aligns and not keep_order:  # The threads of a run finish together when their texts are alike.
            order = np.argsort(window.lengths[columns], kind="stable")
        typical = float(window.lengths[columns].mean())
        cells = min(MOST_CELLS, method.budget // 4 // BYTES_A_PAIR, int(MOST_ALIGNED / (1 + typical**2)))
        self.height = max(1, min(most_rows, cells // self.stride))
        cells = self.height * self.stride
        self.space = Workspace(window, method, cells, cells // TILE * self.has_runs, len(columns))
        self.device.write(self.space.batch.right, np.ascontiguousarray(columns[order], np.int32))
        self._positions = upload(self.device, np.int32, order)
        self._overlaps = None if self.of_vectors else self._overlaps_for(window.numbers[columns[order]])
        unread = upload(self.device, np.int64)
        self._goal = Goal(SCORE, method.weight, method.cutoff, unread, unread)

    def scores(self, rows: Int32s) -> Iterator[tuple[slice, Floats]]:
        for strip, block in self._strips(rows):
            self._finish(block, self._goal)
            scores = self.device.empty(block.height * block.width, np.float64)
            self._launch(write_scores, block, self._goal, scores)
            yield strip, self.method.read(self.device, scores).reshape(block.height, block.width)

    def nearest(self, rows: Int32s, top: int) -> Iterator[tuple[slice, Array, Floats]]:
        """Positions and scores, as `Scorer.nearest` has them. `top` is at most the number of columns."""
        for strip, block in self._strips(rows):
            self._finish(block, self._goal, self._floors(block, rows[strip], top) if self.aligns else None)
            found, scores = (
                self.method.read(self.device, table).reshape(-1, top)
                for table in self._select(block, self._goal, top)
            )
            yield strip, found, scores

    def pairs_above(self, rows: Int32s, later_only: bool) -> Iterator[Edges]:
        """In no order within a part."""
        for strip, block in self._strips(rows, later_only):
            cells, scores = self._list(block, as_bits=False)
            yield strip.start + cells // block.width, cells % block.width, scores

    def near_words(self, rows: Int32s) -> Iterator[tuple[Int64s, Int64s, UInt32s]]:
        """Each 32 columns, as the grid orders them, in which a row has a neighbour: row, number, and bits."""
        for strip, block in self._strips(rows):
            entries, _ = self._list(block, as_bits=True)
            row, word = np.divmod(entries >> WORD_CELLS, self.stride // WORD_CELLS)
            yield strip.start + row, word, entries.astype(np.uint32)

    def link(self, rows: Int32s, goal: Goal) -> None:
        """Acts on every pair of neighbours. Strips start small, as one link may spare many alignments."""
        for _, block in self._strips(rows, first_height=1 if self.aligns else None):
            if self.has_runs:
                self._finish(block, goal)
            else:
                self._launch(link_cells, block, goal)

    def _overlaps_for(self, pages: Int32s) -> Overlaps:
        """Callers mostly keep their columns, so the window keeps the last."""
        kept: Overlaps | None = self.window.kept
        if kept is None or not np.array_equal(kept.columns, pages):
            self.window.kept = kept = None  # Frees its memory first.
            scorer = self.method.scorer
            assert isinstance(scorer, BlendScorer)
            kept = Overlaps(self.device, scorer.bundles, pages, self.method.budget // 8, scorer.jobs)
            self.window.kept = kept
        return kept

    def _strips(
        self, rows: Int32s, later_only: bool = False, first_height: int | None = None
    ) -> Iterator[tuple[slice, Block]]:
        """Each comes with its overlaps in the batch."""
        start, height = 0, first_height or self.height
        while start < len(rows):
            pages = rows[start : start + height]
            shape = len(pages), len(self.columns), self.stride
            block = Block(
                upload(self.device, np.int32, pages), self._positions, *shape, later_only, self.of_vectors
            )
            if self._overlaps:
                self._overlaps.fill(self.window.numbers[pages], self.space.batch.overlap)
                self.method.tally({"pairs multiplied": block.height * block.width})
            yield slice(start, start + len(pages)), block
            start, height = start + len(pages), min(self.height, 2 * height)

    def _finish(self, block: Block, goal: Goal, floors: Floats | None = None) -> None:
        """Scores the pairs that their overlap does not settle, if they may reach their row's floor."""
        if not self.has_runs:
            return
        space, runs = self.space, block.height * self.stride // TILE
        space.begin(runs)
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
        space.collect()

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

    def _list(self, block: Block, as_bits: bool) -> tuple[Int64s, Floats]:
        device, room = self.device, block.height * self.stride // WORD_CELLS
        self._finish(block, self._goal)
        while True:
            total, entries = upload(device, np.int64, np.zeros(1)), device.empty(room, np.int64)
            scores = device.empty(0 if as_bits else room, np.float64)
            self._launch(list_near, block, self._goal, as_bits, room, total, entries, scores)
            if (count := int(self.method.read(device, total)[0])) <= room:
                return self.method.read(device, entries[:count]), self.method.read(device, scores[:count])
            room = count

    def _launch(self, kernel: Kernel, block: Block, goal: Goal, *arguments: object) -> None:
        blocks = self.space.blocks(block.height)
        self.device.launch(kernel, blocks, self.window.pages, goal, block, self.space.batch, *arguments)
