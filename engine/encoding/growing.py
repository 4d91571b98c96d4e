"""Features that grow as shards arrive."""

import secrets
from typing import Any

import numpy as np

from pagekin.engine.pages.features import Ragged, Tokens
from pagekin.kernels.arrays import Array, UInt32s
from pagekin.kernels.cpu.runs import copy_renumbered
from pagekin.kernels.cpu.token_table import copy_names, intern


class Growing:
    """An array that grows in place. The allocator remaps a large one, so it is never held twice.

    Room to spare is never touched, and so costs no memory.
    """

    def __init__(self, dtype: Any, row_shape: tuple[int, ...] = (), size: int = 0) -> None:
        self.array = np.zeros((size, *row_shape), dtype)
        self.size = size

    def reserve(self, more: int) -> Array:
        if self.size + more > len(self.array):
            self.array.flags.writeable = False  # Or NumPy would clear the new part, holding the GIL.
            self.array.resize((self.size + more + self.size // 2, *self.array.shape[1:]), refcheck=False)
            self.array.flags.writeable = True
        return self.array

    def add(self, values: Array) -> None:
        self.reserve(len(values))[self.size : self.size + len(values)] = values
        self.size += len(values)

    def finish(self) -> Array:
        self.array.resize((self.size, *self.array.shape[1:]), refcheck=False)
        return self.array


class GrowingRagged:
    def __init__(self, dtype: Any) -> None:
        self.offsets, self.values = Growing(np.int64, size=1), Growing(dtype)

    def add(self, runs: Ragged) -> None:
        self.offsets.add(runs.offsets[1:] + (self.values.size - runs.offsets[0]))
        self.values.add(runs.values[runs.offsets[0] : runs.offsets[-1]])

    def finish(self) -> Ragged:
        return Ragged(self.offsets.finish(), self.values.finish())


class GrowingTokens:
    def __init__(self, dtype: Any) -> None:
        self.runs = GrowingRagged(dtype)
        self.hashes, self.names = Growing(np.uint64), GrowingRagged(np.uint8)
        self.slots = np.zeros(1 << 12, np.uint32)
        self.scramble = secrets.randbits(63) | 1

    def add(self, tokens: Tokens) -> None:
        ids, values = self._intern(tokens), self.runs.values
        if self.hashes.size > np.iinfo(values.array.dtype).max + 1:
            values.array = values.array.astype(np.uint32)
        count, span = int(tokens.offsets[-1] - tokens.offsets[0]), tokens.offsets[[0, -1]]
        room = values.reserve(count)[values.size :]
        copy_renumbered(span, tokens.values, np.zeros(1, np.int32), ids.astype(room.dtype, copy=False), room)
        self.runs.offsets.add(tokens.offsets[1:] + (values.size - tokens.offsets[0]))
        values.size += count

    def _intern(self, tokens: Tokens) -> UInt32s:
        before, most = self.hashes.size, self.hashes.size + len(tokens.hashes)
        known = self.hashes.reserve(len(tokens.hashes))
        if 3 * most > 2 * len(self.slots):
            self.slots = np.zeros(1 << (2 * most).bit_length(), np.uint32)
            intern(known[:before], self.slots, known, 0, self.scramble, np.empty(before, np.uint32))
        ids = np.empty(len(tokens.hashes), np.uint32)
        self.hashes.size = intern(tokens.hashes, self.slots, known, before, self.scramble, ids)
        kept = self.names.offsets.size - 1  # The names before these may have been packed away.
        offsets = self.names.offsets.reserve(self.hashes.size - before)
        text = self.names.values.reserve(len(tokens.name_bytes))
        copy_names(ids, tokens.name_offsets, tokens.name_bytes, before, offsets[kept:], text)
        self.names.offsets.size += self.hashes.size - before
        self.names.values.size = int(offsets[self.names.offsets.size - 1])
        return ids

    def finish(self) -> Tokens:
        return Tokens(*self.runs.finish(), self.hashes.finish(), *self.names.finish())
