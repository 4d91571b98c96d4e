"""A large corpus's sets, at a quarter of their size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.pages.features import Feature, Ragged, Tokens
from pagekin.engine.pages.subset import take_feature, take_spans
from pagekin.kernels.arrays import Array, Int64s, UInt64s, offsets_of
from pagekin.kernels.cpu.spans import Spans, lay_out, whole_rows


class NameBlock(NamedTuple):
    """The names of `size` tokens from `first` on: as they are, or their lengths and text, compressed."""

    first: int
    size: int
    content: Ragged | bytes

    def names(self) -> Ragged:
        if isinstance(self.content, Ragged):
            return self.content
        import zstandard

        data = np.frombuffer(zstandard.decompress(self.content), np.uint8).copy()
        return Ragged(offsets_of(data[: 4 * self.size].view(np.uint32)), data[4 * self.size :])

    @classmethod
    def compressed(cls, first: int, names: Ragged) -> "NameBlock":
        import zstandard

        lengths = np.diff(names.offsets).astype(np.uint32)
        packed = zstandard.compress(b"".join([lengths.data, names.values.data]), 1)
        return cls(first, len(lengths), bytes(memoryview(packed)))  # Without the spare room of `packed`.


@dataclass(repr=False, eq=False)
class PackedSets:
    offsets: Int64s  # As those of `Tokens`.
    spans: Spans
    hashes: UInt64s
    blocks: Sequence[NameBlock]

    @classmethod
    def of(cls, sets: Tokens) -> "PackedSets":
        """A view, which copies and saves nothing."""
        block = NameBlock(0, len(sets.hashes), Ragged(sets.name_offsets, sets.name_bytes))
        return cls(sets.offsets, whole_rows(sets.offsets, sets.values), sets.hashes, [block])

    @cached_property
    def unpacked(self) -> Tokens:
        values = np.empty(self.offsets[-1], np.uint32)
        lay_out(self.spans.spans, self.spans.pool, values)
        return Tokens(self.offsets, values, self.hashes, *_joined([block.names() for block in self.blocks]))

    def take(self, rows: Array) -> Tokens:
        """As `take_tokens` does, without unpacking the other rows."""
        offsets, spans, pool = self.spans
        sizes = offsets_of(self.offsets[rows + 1] - self.offsets[rows])
        values = np.empty(sizes[-1], np.uint32)
        lay_out(take_spans(spans, offsets[rows], offsets[rows + 1] - offsets[rows]).values, pool, values)
        used, names = np.unique(values), []
        for block in self.blocks:
            start, stop = np.searchsorted(used, [block.first, block.first + block.size])
            names.append(take_feature(block.names(), used[start:stop] - block.first))
        return Tokens(
            sizes, np.searchsorted(used, values).astype(np.uint32), self.hashes[used], *_joined(names)
        )


def _joined(names: Sequence[Any]) -> Ragged:
    lengths = np.concatenate([np.diff(each.offsets) for each in names])
    return Ragged(offsets_of(lengths), np.concatenate([each.values for each in names]))


class PackedFeatures(Mapping[str, Feature]):
    """Sets are unpacked when they are first asked for by name. Clustering never asks."""

    def __init__(self, held: Mapping[str, Feature | PackedSets]) -> None:
        self.held = held

    def __getitem__(self, name: str) -> Feature:
        feature = self.held[name]
        return feature.unpacked if isinstance(feature, PackedSets) else feature

    def __contains__(self, name: object) -> bool:
        return name in self.held

    def __iter__(self) -> Iterator[str]:
        return iter(self.held)

    def __len__(self) -> int:
        return len(self.held)
