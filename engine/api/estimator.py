"""`pagekin.TemplateClusterer`."""

from collections.abc import Sequence
from typing import Any

from sklearn.base import BaseEstimator, ClusterMixin

from pagekin.engine.api.cluster import cluster
from pagekin.engine.settings.options import Options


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
        compressor: str = Options.compressor,
        content: str = Options.content,
        boilerplate: Sequence[str] | None = None,
        devices: int | Sequence[int] | None = None,
        scheduler: str | None = None,
        keep: str | Sequence[str] = Options.keep,
        max_page_size: int | str = Options.max_page_size,
        strict: bool = Options.strict,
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
        self.compressor = compressor
        self.content = content
        self.boilerplate = boilerplate
        self.devices = devices
        self.scheduler = scheduler
        self.keep = keep
        self.max_page_size = max_page_size
        self.strict = strict

    def fit(self, X: Any, y: object = None) -> "TemplateClusterer":
        """`X` is anything that `pagekin.cluster` takes. `y` is ignored."""
        given = {
            name: value
            for name, value in self.get_params().items()
            if not (isinstance(value, str | int | float) and value == getattr(Options, name))
        }
        self.result_ = cluster(X, **given)
        self.labels_ = self.result_.labels
        return self

    def __getstate__(self) -> dict[str, Any]:
        """`result_` holds kernels and perhaps a GPU's memory, which cannot go into a pickle."""
        return {name: value for name, value in super().__getstate__().items() if name != "result_"}
