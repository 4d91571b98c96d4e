"""What a back end supplies."""

from collections.abc import Callable
from typing import Protocol

from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.kernels.arrays import Array, Int64s, UInt64s
from pagekin.kernels.pages import PageArrays

# (0/1 float32 distances [n, n], weights, min_samples) -> labels
MatrixDbscan = Callable[[Array, Int64s, int], Array]


class Backend(Protocol):
    name: str  # "cpu", "cuda" or "auto"

    @property
    def description(self) -> str:
        """One line for the summary: what has run on which hardware, and why."""

    def blend_scorer(self, pages: PageArrays, weight: float) -> Scorer: ...

    def vector_scorer(self, planes: UInt64s) -> Scorer:
        """`planes` is [n, 16]: eight words of the cells that are 1, then eight of those that are -1."""

    def matrix_dbscan(self) -> tuple[str, MatrixDbscan, int]:
        """The library that clusters a matrix here, the call to it, and the bytes it may use."""


class GpuBackend(Backend, Protocol):
    def prepare(self, job: str) -> None:
        """Compiles and checks the kernels of a job ahead of its use. A failure shows when it is used."""

    def check_every_job(self) -> None: ...


def first_line(error: Exception) -> str:
    """What a driver, a compiler or a library said, for a message of one line."""
    said = str(error).strip().partition("\n")[0].rstrip(".")
    return said if isinstance(error, PagekinError) else f"{type(error).__name__}: {said}"
