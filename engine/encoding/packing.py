"""Sets that are packed as they arrive, once there are enough of them for it to matter."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

import numpy as np

from pagekin.engine.encoding.growing import GrowingRagged, GrowingTokens
from pagekin.engine.pages.features import Ragged, Tokens
from pagekin.engine.pages.packed import NameBlock, PackedSets
from pagekin.kernels.arrays import Int64s, UInt32s
from pagekin.kernels.cpu.runs import copy_renumbered
from pagekin.kernels.cpu.spans import Spans, add_rows, index_pool, whole_rows
from pagekin.kernels.threads import in_background

PACKED_FROM = 1 << 22  # Tokens, over all pages.
BLOCK_BYTES = 1 << 20  # Of names.
POOLED_A_PLACE = 4  # The index of the pool forgets more as it fills, which costs memory and nothing else.


class PackingSets(GrowingTokens):
    """The values of `runs` become the pool.

    Naming tokens, pooling them and compressing names each go in order. On one thread, the three would not
    keep up with 16 that read.
    """

    def __init__(self, jobs: int) -> None:
        super().__init__(np.uint32)
        self.spans = GrowingRagged(np.int64)
        self.blocks: list[NameBlock] = []
        self.places = np.zeros(0, np.uint32)
        self._pooling, self._compressing = _Lane(jobs), _Lane(jobs)

    def add(self, tokens: Tokens) -> None:
        offsets = self.runs.offsets
        if offsets.array[offsets.size - 1] < PACKED_FROM:
            super().add(tokens)
            return
        if not self._pooling.is_used:
            self.spans.add(Ragged(*whole_rows(offsets.array[: offsets.size], self.runs.values.array)[:2]))
        rows = tokens.offsets - tokens.offsets[0]
        values, ids = np.empty(rows[-1], np.uint32), self._intern(tokens)
        copy_renumbered(tokens.offsets[[0, -1]], tokens.values, np.zeros(1, np.int32), ids, values)
        offsets.add(rows[1:] + offsets.array[offsets.size - 1])
        self._pooling.start(partial(self._pool, rows, values))
        if self.names.values.size >= BLOCK_BYTES:
            self._pack_names()

    def _pool(self, rows: Int64s, values: UInt32s) -> None:
        pool = self.runs.values
        if pool.size >= POOLED_A_PLACE * len(self.places):
            self.places = np.zeros(1 << (pool.size // POOLED_A_PLACE).bit_length(), np.uint32)
            index_pool(pool.array[: pool.size], self.places)
        made = Spans(np.zeros_like(rows), np.empty(len(values), np.int64), pool.reserve(len(values)))
        pool.size = add_rows(rows, values, self.places, pool.size, made)
        self.spans.add(Ragged(made.offsets, made.spans))

    def _pack_names(self) -> None:
        names, self.names = self.names.finish(), GrowingRagged(np.uint8)
        first = self.hashes.size - len(names.offsets) + 1
        self._compressing.start(lambda: self.blocks.append(NameBlock.compressed(first, names)))

    def finish_packed(self) -> Tokens | PackedSets:
        if not self._pooling.is_used:
            return self.finish()
        self._pack_names()
        self._pooling.wait()
        self._compressing.wait()
        offsets, pool = self.runs.finish()
        return PackedSets(offsets, Spans(*self.spans.finish(), pool), self.hashes.finish(), self.blocks)


class _Lane:
    """Makes calls one at a time, beside the caller if there are threads to spare."""

    def __init__(self, jobs: int) -> None:
        self._is_apart, self.is_used = jobs > 1, False
        self._running: Future[None] | None = None

    def start(self, call: Callable[[], None]) -> None:
        self.wait()
        self.is_used = True
        if self._is_apart:
            self._running = in_background(call)
        else:
            call()

    def wait(self) -> None:
        if self._running:
            self._running.result()
