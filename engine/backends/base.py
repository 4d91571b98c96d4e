"""What a back end supplies."""

from collections.abc import Callable
from typing import Protocol

from pagekin.engine.search.blend_scorer import BlendScorer
from pagekin.engine.search.scorer import Scorer
from pagekin.kernels.arrays import Array, Int64s, UInt64s
from pagekin.kernels.pages import PageArrays

# (0/1 float32 distances [n, n], weights, min_samples) -> labels
MatrixDbscan = Callable[[Array, Int64s, int], Array]


class Backend(Protocol):
    name: str  # "cpu" or "cuda"
    description: str  # One line for the summary: the hardware, or why there is no GPU.

    def blend_scorer(self, pages: PageArrays, weight: float) -> BlendScorer: ...

    def vector_scorer(self, planes: UInt64s) -> Scorer:
        """`planes` is [n, 16]: eight words of the cells that are 1, then eight of those that are -1."""

    def matrix_dbscan(self) -> tuple[str, MatrixDbscan, int]:
        """The library that clusters a matrix here, the call to it, and the bytes it may use."""
