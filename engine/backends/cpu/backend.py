"""The CPU back end."""

from pagekin.engine.backends.base import MatrixDbscan
from pagekin.engine.backends.cpu.blend import CpuBlendScorer
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array, Int64s, UInt64s
from pagekin.kernels.pages import PageArrays


class CpuBackend:
    name = "cpu"

    def __init__(self, options: Options, description: str | None = None) -> None:
        self.jobs = options.threads
        self.memory = options.memory_limit
        self.description = description or f"CPU, {self.jobs} thread{'s' * (self.jobs > 1)}"

    def blend_scorer(self, pages: PageArrays, weight: float) -> CpuBlendScorer:
        return CpuBlendScorer(pages, weight, self.jobs, self.memory)

    def vector_scorer(self, planes: UInt64s) -> Scorer:
        from pagekin.engine.backends.cpu.vector import CpuVectorScorer

        return CpuVectorScorer(planes, self.jobs, self.memory)

    def matrix_dbscan(self) -> tuple[str, MatrixDbscan, int]:
        return "scikit-learn", _scikit_learn_dbscan, self.memory


def _scikit_learn_dbscan(distances: Array, weights: Int64s, min_samples: int) -> Array:
    from sklearn.cluster import DBSCAN

    solver = DBSCAN(eps=0.5, min_samples=min_samples, metric="precomputed")
    labels: Array = solver.fit_predict(distances, sample_weight=weights)
    return labels
