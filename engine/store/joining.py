"""Joining stored shards. Their sizes are known, so unlike `merge_corpora` it writes each array once."""

import secrets
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from pagekin.engine.pages.batch import Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Feature, Ragged, Tokens
from pagekin.kernels.arrays import Array
from pagekin.kernels.cpu.runs import copy_renumbered
from pagekin.kernels.cpu.token_table import copy_names, intern
from pagekin.kernels.threads import run_each


def join_shards(shards: Iterable[Corpus], lengths: Counter[str], jobs: int) -> Corpus:
    """`lengths` has each block's length, summed over the shards. One shard is mapped at a time."""
    rows, joiners = Rows(), dict[str, _Joiner]()

    def add(features: list[tuple[str, Feature]], number: int) -> None:
        name, feature = features[number]
        if name not in joiners:
            joiners[name] = _Joiner(name, feature, lengths)
        joiners[name].add(feature, len(rows))

    names: list[str] = []
    for shard in shards:
        names = list(shard.features)
        largest_first = sorted(shard.features.items(), key=lambda item: -lengths[f"{item[0]}.hashes"])
        run_each(partial(add, largest_first), len(names), jobs)
        rows.extend(shard.rows)
    return Corpus(rows, {name: joiners[name].finish() for name in names})


class _Joiner:
    def __init__(self, name: str, first: Feature, lengths: Counter[str]) -> None:
        self.whole: Any
        self.names = 0
        if isinstance(first, np.ndarray):
            self.whole = np.empty((lengths[name], *first.shape[1:]), first.dtype)
            return
        # There is room for every shard's table of names. What they share leaves it untouched, and so free.
        blocks = first._asdict().items()
        self.whole = type(first)(*(np.zeros(lengths[f"{name}.{part}"], a.dtype) for part, a in blocks))
        self.rows = 0
        self.slots = np.zeros(2 << (3 * lengths[f"{name}.hashes"] // 4 + 1).bit_length(), np.uint32)
        self.scramble = secrets.randbits(63) | 1

    def add(self, feature: Feature, row: int) -> None:
        if isinstance(feature, np.ndarray):
            self.whole[row : row + len(feature)] = feature
            return
        start, self.rows = self.whole.offsets[row], row + len(feature.offsets) - 1
        self.whole.offsets[row : self.rows + 1] = feature.offsets + start
        if isinstance(feature, Ragged):
            self.whole.values[start : start + len(feature.values)] = feature.values
            return
        ids, rows = self._intern(feature), np.arange(self.rows - row, dtype=np.int32)
        copy_renumbered(feature.offsets, feature.values, rows, ids, self.whole.values[start:])

    def _intern(self, tokens: Tokens) -> Array:
        whole, before, ids = self.whole, self.names, np.empty(len(tokens.hashes), np.uint32)
        self.names = intern(tokens.hashes, self.slots, whole.hashes, before, self.scramble, ids)
        offsets = whole.name_offsets[before:]
        copy_names(ids, tokens.name_offsets, tokens.name_bytes, before, offsets, whole.name_bytes)
        if self.names > np.iinfo(whole.values.dtype).max + 1:
            self.whole = whole._replace(values=whole.values.astype(np.uint32))
        return ids.astype(self.whole.values.dtype, copy=False)

    def finish(self) -> Feature:
        whole = self.whole
        if isinstance(whole, np.ndarray):
            return whole
        runs = Ragged(whole.offsets[: self.rows + 1], whole.values)
        if isinstance(whole, Ragged):
            return runs
        offsets = whole.name_offsets[: self.names + 1]
        return Tokens(*runs, whole.hashes[: self.names], offsets, whole.name_bytes[: offsets[-1]])
