"""The scores that a measure gives. Pages are int32 numbers below `size`, in host arrays."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import Protocol, runtime_checkable

import numpy as np

from pagekin.kernels.arrays import Bools, Floats, Int32s, Int64s
from pagekin.kernels.pages import PageArrays

Edges = tuple[Int64s, Int64s, Floats]  # Positions in `rows`, positions in `columns`, and scores.


class Scores(ABC):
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

    @property
    def block_cells(self) -> int:
        """How many pairs a block may have, allowing for the temporary arrays of whoever reads it."""
        return max(1, min(1 << 22, self.memory // 128))


@runtime_checkable
class Decider(Protocol):
    """A scorer that can tell neighbours more cheaply than it can score them."""

    def decide(self, left: Int32s, right: Int32s, threshold: float) -> Bools: ...
