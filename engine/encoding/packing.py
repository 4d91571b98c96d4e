"""Sets that are packed as they arrive, once there are enough of them for it to matter."""

import numpy as np

from pagekin.engine.encoding.growing import GrowingRagged, GrowingTokens
from pagekin.engine.pages.features import Ragged, Tokens
from pagekin.engine.pages.packed import NameBlock, PackedSets
from pagekin.kernels.cpu.runs import copy_renumbered
from pagekin.kernels.cpu.spans import Spans, add_rows, index_pool, whole_rows

PACKED_FROM = 1 << 22  # Tokens, over all pages.
BLOCK_BYTES = 1 << 20  # Of names.
POOLED_A_PLACE = 4  # The index of the pool forgets more as it fills, which costs memory and nothing else.


class PackingSets(GrowingTokens):
    """The values of `runs` become the pool."""

    def __init__(self) -> None:
        super().__init__(np.uint32)
        self.spans = GrowingRagged(np.int64)
        self.blocks: list[NameBlock] = []
        self.places = np.zeros(0, np.uint32)

    def add(self, tokens: Tokens) -> None:
        offsets, pool = self.runs.offsets, self.runs.values
        if pool.size < PACKED_FROM:
            super().add(tokens)
            return
        if not len(self.places):
            self.spans.add(Ragged(*whole_rows(offsets.array[: offsets.size], pool.array)[:2]))
        if pool.size >= POOLED_A_PLACE * len(self.places):
            self.places = np.zeros(1 << (pool.size // POOLED_A_PLACE).bit_length(), np.uint32)
            index_pool(pool.array[: pool.size], self.places)
        rows = tokens.offsets - tokens.offsets[0]
        values, ids = np.empty(rows[-1], np.uint32), self._intern(tokens)
        copy_renumbered(tokens.offsets[[0, -1]], tokens.values, np.zeros(1, np.int32), ids, values)
        made = Spans(np.zeros_like(rows), np.empty(len(values), np.int64), pool.reserve(len(values)))
        pool.size = add_rows(rows, values, self.places, pool.size, made)
        self.spans.add(Ragged(made.offsets, made.spans))
        offsets.add(rows[1:] + offsets.array[offsets.size - 1])
        if self.names.values.size >= BLOCK_BYTES:
            self._pack_names()

    def _pack_names(self) -> None:
        names, self.names = self.names.finish(), GrowingRagged(np.uint8)
        self.blocks.append(NameBlock.compressed(self.hashes.size - len(names.offsets) + 1, names))

    def finish_packed(self) -> Tokens | PackedSets:
        if not len(self.places):
            return self.finish()
        self._pack_names()
        offsets, pool = self.runs.finish()
        return PackedSets(offsets, Spans(*self.spans.finish(), pool), self.hashes.finish(), self.blocks)
