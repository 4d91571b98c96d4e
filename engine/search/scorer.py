"""What every measure offers, on every back end. Pages are int32 numbers below `size`, in host arrays."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from pagekin.engine.settings.progress import Advance, stage
from pagekin.kernels.arrays import Bytes, Floats, Int32s, Int64s
from pagekin.kernels.pages import PageArrays

Edges = tuple[Int64s, Int64s, Floats]  # Positions in `rows`, positions in `columns`, and scores.


class Share(NamedTuple):
    """One of `parts` disjoint shares of a search, for spreading it over devices or machines."""

    part: int = 0
    parts: int = 1


WHOLE = Share()


class Search(Protocol):
    """The three passes of DBSCAN at one threshold, each in linear memory.

    Only pages of the same partition are neighbours. Page lists are ascending.
    """

    def count(self, rows: Int32s, weights: Int64s, enough: int) -> Int64s:
        """For each of `rows`, `enough` if the `weights` of it and its neighbours sum to that, else less."""

    def join(self, rows: Int32s, share: Share = WHOLE) -> Int32s:
        """For each of `rows`, a page that names its connected component among `rows`.

        A share may leave links out, as long as the shares together find every component.
        """

    def reach(self, rows: Int32s, cores: Int32s, labels: Int32s) -> Int32s:
        """For each of `rows`, the least of `labels` (one a core) among neighbouring `cores`, or -1.

        Cores that are neighbours have the same label.
        """


class Scorer(ABC):
    """Scores are exact where they reach `cutoff - TOLERANCE`; any other may come back as `RULED_OUT`."""

    bounds_are_scores = False
    pages: PageArrays | None = None  # Where the measure is one of sets and sequences.

    def __init__(self, size: int, jobs: int, memory: int) -> None:
        self.size = size
        self.jobs = jobs
        self.memory = memory  # Bytes of working memory on the host.
        self.work: Counter[str] = Counter()  # Pairs scored, and pairs that each bound removed.

    @abstractmethod
    def pairs(self, left: Int32s, right: Int32s, cutoff: float = 0.0) -> Floats:
        """The score of `left[i]` against `right[i]`."""

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        """The scores of `rows` against `columns`, shaped [rows, columns]."""
        scores = self.pairs(np.repeat(rows, len(columns)), np.tile(columns, len(rows)), cutoff)
        return scores.reshape(len(rows), len(columns))

    def bounds(self, rows: Int32s, columns: Int32s) -> Floats:
        """Cheap upper bounds on `block`."""
        return self.block(rows, columns) if self.bounds_are_scores else np.ones((len(rows), len(columns)))

    def matrix(self, pages: Int32s, cutoff: float = 0.0) -> Floats:
        """`block(pages, pages)`, with each pair scored about once."""
        scores = np.empty((len(pages), len(pages)))
        height = max(1, min(len(pages) // 32, self.block_cells // max(1, len(pages))))
        with stage("score", len(pages) * (len(pages) + 1) // 2) as advance:
            for start in range(0, len(pages), height):
                strip = self.block(pages[start : start + height], pages[start:], cutoff)
                scores[start : start + height, start:] = strip
                scores[start:, start : start + height] = strip.T
                advance(strip.size - len(strip) * (len(strip) - 1) // 2)
        return scores

    def nearest(self, rows: Int32s, columns: Int32s, top: int, cutoff: float = 0.0) -> tuple[Int64s, Floats]:
        """Each row's `top` best columns that reach the cutoff, best first, ties by position.

        Returns their positions in `columns`, which has no page twice, and their scores. Both are
        [rows, top], and padded with -1.
        """
        from pagekin.engine.search import by_blocks

        return by_blocks.nearest(self, rows, columns, top, cutoff)

    def pairs_above(
        self, rows: Int32s, columns: Int32s, cutoff: float, later_only: bool = False
    ) -> Iterator[Edges]:
        """Every pair that reaches the cutoff, in parts: by row, and then as in `nearest`.

        With `later_only` both lists are ascending, and a row meets only the pages after it.
        """
        from pagekin.engine.search import by_blocks

        return by_blocks.pairs_above(self, rows, columns, cutoff, later_only)

    def mark_near(self, pages: Int32s, cutoff: float, bits: Bytes, advance: Advance) -> None:
        """Sets bit `j` of `bits[i]`, which is whole 64-bit words, where two different pages reach the cutoff.

        A page's bit for itself may go either way. `advance` is told of the rows that are done.
        """
        from pagekin.engine.search import by_blocks

        by_blocks.mark_near(self, pages, cutoff, bits, advance)

    @property
    def block_cells(self) -> int:
        """How many pairs a block may have, allowing for the temporary arrays of whoever reads it."""
        return max(1, min(1 << 22, self.memory // 128))

    def search(self, threshold: float, partition: Int32s) -> Search:
        """A search built on `bounds` and `pairs`, for measures with nothing better."""
        from pagekin.engine.search.bounded import BoundedSearch

        return BoundedSearch(self, threshold, partition)
