"""`pagekin.TemplateClusterer`."""

from typing import Any

from sklearn.base import BaseEstimator, ClusterMixin

from pagekin.engine.api.cluster import cluster
from pagekin.engine.options import Options


class TemplateClusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """`pagekin.cluster` as a scikit-learn estimator. The parameters are that function's options.

    After `fit`, `labels_` has each page's cluster, or -1, and `result_` the whole `Clustering`.
    """

    def __init__(
        self,
        *,
        measure: str = Options.measure,
        threshold: float | str | None = None,
        weight: float | None = None,
        min_samples: int = Options.min_samples,
        algorithm: str = Options.algorithm,
        shared: float = Options.shared,
        linkage: str = Options.linkage,
        clusters: int | None = None,
        solver: str = Options.solver,
        group_by: str | None = None,
        backend: str = Options.backend,
        jobs: int | None = None,
        memory: int | str | None = None,
        html_field: str | None = None,
        url_field: str | None = None,
        id_field: str | None = None,
    ) -> None:
        self.measure = measure
        self.threshold = threshold
        self.weight = weight
        self.min_samples = min_samples
        self.algorithm = algorithm
        self.shared = shared
        self.linkage = linkage
        self.clusters = clusters
        self.solver = solver
        self.group_by = group_by
        self.backend = backend
        self.jobs = jobs
        self.memory = memory
        self.html_field = html_field
        self.url_field = url_field
        self.id_field = id_field

    def fit(self, X: Any, y: object = None) -> "TemplateClusterer":
        """`X` is anything that `pagekin.cluster` takes. `y` is ignored."""
        self.result_ = cluster(X, **self.get_params())
        self.labels_ = self.result_.labels
        return self
