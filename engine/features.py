"""The three shapes that an encoded feature takes. Each has one entry a row, empty for an unusable page."""

from functools import cache
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from pagekin.kernels.arrays import Array, Bytes, Int64s, UInt64s


class Ragged(NamedTuple):
    """A run of numbers for each page."""

    offsets: Int64s
    values: Array

    def row(self, page: int) -> Array:
        return self.values[self.offsets[page] : self.offsets[page + 1]]


class Tokens(NamedTuple):
    """A run of names for each page, as ids into a table of the names and their 64-bit hashes.

    A name has the same hash everywhere, so tables merge. A set lists each name once, in no order.
    """

    offsets: Int64s
    values: Array  # uint32; in a corpus, a sequence is uint16 when its table allows.
    hashes: UInt64s
    name_offsets: Int64s
    name_bytes: Bytes

    def row(self, page: int) -> Array:
        return self.values[self.offsets[page] : self.offsets[page + 1]]

    def name(self, token: int) -> str:
        name = self.name_bytes[self.name_offsets[token] : self.name_offsets[token + 1]]
        return name.tobytes().decode(errors="replace")

    def names(self, page: int) -> list[str]:
        """An empty name repeats the one before it, as for the further units of a layout token's weight."""
        names = map(cache(self.name), self.row(page).tolist())
        return list(accumulate(names, lambda before, name: name or before))


Feature: TypeAlias = Tokens | Ragged | Array  # An array is [pages, width].
