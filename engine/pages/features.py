"""The three shapes that an encoded feature takes. Each has one entry a row, empty for an unusable page."""

from functools import cache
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
        name_of, names = cache(self.name), [""]
        for token in self.row(page).tolist():
            names.append(name_of(token) or names[-1])
        return names[1:]


Feature: TypeAlias = Tokens | Ragged | Array  # An array is [pages, width].
