"""What every measure offers, on every back end."""

from collections.abc import Iterator

import numpy as np

from pagekin.engine.search import by_blocks
from pagekin.engine.search.bounded import BoundedSearch
from pagekin.engine.search.passes import Search
from pagekin.engine.search.scores import Edges, Scores
from pagekin.engine.settings.progress import Advance, stage
from pagekin.kernels.arrays import Bytes, Floats, Int32s, Int64s


class Scorer(Scores):
    """Scores, and the searches on them. A measure overrides those that it can do faster."""

    def matrix(self, pages: Int32s, cutoff: float = 0.0) -> Floats:
        """`block(pages, pages)`, with each pair scored about once."""
        scores = np.empty((len(pages), len(pages)))
        with stage("score", scores.size) as advance:
            self.fill_matrix(pages, cutoff, scores, advance)
        return scores

    def fill_matrix(self, pages: Int32s, cutoff: float, scores: Floats, advance: Advance) -> None:
        """`advance` is told of the cells that are filled."""
        height = max(1, min(len(pages) // by_blocks.BANDS, self.block_cells // max(1, len(pages))))
        for start in range(0, len(pages), height):
            advance(by_blocks.fill_band(self, pages, slice(start, start + height), cutoff, scores))

    def nearest(self, rows: Int32s, columns: Int32s, top: int, cutoff: float = 0.0) -> tuple[Int64s, Floats]:
        """Each row's `top` best columns that reach the cutoff, best first, ties by position.

        Returns their positions in `columns`, which has no page twice, and their scores. Both are
        [rows, top], and padded with -1.
        """
        return by_blocks.nearest(self, rows, columns, top, cutoff)

    def pairs_above(
        self, rows: Int32s, columns: Int32s, cutoff: float, later_only: bool = False
    ) -> Iterator[Edges]:
        """Every pair that reaches the cutoff, in parts: by row, and then as in `nearest`.

        With `later_only` both lists are ascending, and a row meets only the pages after it.
        """
        return by_blocks.pairs_above(self, rows, columns, cutoff, later_only)

    def mark_near(self, pages: Int32s, cutoff: float, bits: Bytes, advance: Advance) -> None:
        """Sets bit `j` of `bits[i]`, which is whole 64-bit words, where two different pages reach the cutoff.

        A page's bit for itself may go either way. `advance` is told of the rows that are done.
        """
        by_blocks.mark_near(self, pages, cutoff, bits, advance)

    def mark_rows(self, pages: Int32s, rows: slice, cutoff: float, bits: Bytes) -> None:
        """`mark_near` for some of the rows, so with no help from symmetry."""
        by_blocks.mark_rows(self, pages, rows, cutoff, bits)

    def search(self, threshold: float, partition: Int32s) -> Search:
        """A search built on `bounds` and `pairs`, for measures with nothing better."""
        return BoundedSearch(self, threshold, partition)
