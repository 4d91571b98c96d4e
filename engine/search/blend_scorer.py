"""What the CPU and CUDA scorers of sets and sequences have in common."""

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pagekin.engine.search.passes import Search
from pagekin.engine.search.scorer import Scorer
from pagekin.kernels.arrays import Array, Floats, Int32s
from pagekin.kernels.pages import RULED_OUT, PageArrays, Stars

if TYPE_CHECKING:
    from pagekin.kernels.cpu.bundles import Bundles


class BlendScorer(Scorer):
    """Back ends return whole numbers, and one formula here makes scores of them, equal to the last bit."""

    pages: PageArrays

    def __init__(self, pages: PageArrays, weight: float, jobs: int, memory: int) -> None:
        super().__init__(len(pages.set_sizes), jobs, memory)
        self.pages = pages
        self.weight = weight
        self.lengths = np.diff(pages.tag_offsets)
        self.bounds_are_scores = weight == 0

    @abstractmethod
    def pair_parts(self, left: Int32s, right: Int32s, cutoff: float) -> tuple[Int32s, Int32s]:
        """Each pair's overlap and LCS. The overlap may be `RULED_OUT` for a pair under the cutoff."""

    @abstractmethod
    def search_from(self, stars: Stars, threshold: float, partition: Int32s) -> Search:
        """The back end's search, given a head start."""

    @cached_property
    def bundles(self) -> "Bundles":
        from pagekin.engine.search.bundles import rarest_first

        return rarest_first(self.pages)

    def pairs(self, left: Int32s, right: Int32s, cutoff: float = 0.0) -> Floats:
        return self.combine(left, right, *self.pair_parts(left, right, cutoff))

    def combine(self, left: Int32s, right: Int32s, overlap: Array, lcs: Array) -> Floats:
        """Scores from their parts. The arguments broadcast, so this serves blocks too."""
        sizes = self.pages.set_sizes[left].astype(np.int64) + self.pages.set_sizes[right]
        return blended(self.weight, overlap, sizes, lcs, self.lengths[left] + self.lengths[right])

    def search(self, threshold: float, partition: Int32s) -> Search:
        from pagekin.engine.search.stars import find_stars

        return self.search_from(find_stars(self, threshold, partition), threshold, partition)


def blended(weight: float, overlap: Array, sizes: Array, lcs: Array, lengths: Array) -> Floats:
    """`sizes` and `lengths` are the two pages' added together."""
    style, structure = _ratio(overlap, sizes - overlap), _ratio(2.0 * lcs, lengths)
    return np.where(overlap == RULED_OUT, RULED_OUT, weight * structure + (1 - weight) * style)


def _ratio(part: Array, whole: Array) -> Floats:
    return np.where(whole == 0, 1.0, part / np.maximum(whole, 1))
