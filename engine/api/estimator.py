"""`pagekin.TemplateClusterer`."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from pagekin.engine.api.cluster import OPTIONS, cluster
from pagekin.engine.api.frames import rows_read
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import NAMING_A_METHOD, Options


class TemplateClusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """`pagekin.cluster` as a scikit-learn estimator. The parameters are that function's options.

    After `fit`, `labels_` has each page's cluster, or -1, and `result_` the whole `Clustering`.
    """

    def __init__(
        self,
        *,
        measure: str | None = None,
        threshold: float | str | None = None,
        weight: float | None = None,
        min_samples: int = Options.min_samples,
        algorithm: str | None = None,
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
        """`X` is anything that `pagekin.cluster` takes, or a single column. `y` is ignored."""
        given = {
            name: value
            for name, value in self.get_params().items()
            if name in NAMING_A_METHOD
            or not (isinstance(value, str | int | float) and value == getattr(Options, name))
        }
        if isinstance(self.jobs, Integral) and self.jobs < 0:  # As in scikit-learn, -1 is all cores.
            given["jobs"] = max(1, Options().threads + 1 + int(self.jobs))
        pages = _as_pages(X)
        self.result_ = cluster(pages, **given)
        self.labels_ = self.result_.labels
        if hasattr(pages, "iloc") and len(self.labels_) < len(pages):  # Some rows are not pages.
            options = Options.of(given, OPTIONS)
            if (rows := rows_read(pages, len(self.labels_), options)) is not None:
                self.labels_ = np.full(len(pages), -1, self.labels_.dtype)
                self.labels_[rows] = self.result_.labels
        return self

    def __getstate__(self) -> dict[str, Any]:
        """`result_` holds kernels and perhaps a GPU's memory, which cannot go into a pickle."""
        return {name: value for name, value in super().__getstate__().items() if name != "result_"}


def _as_pages(X: Any) -> Any:
    """A pipeline hands on a column as an (n, 1) array, a list of rows, or a table with no names."""
    if isinstance(X, list) and X and all(isinstance(row, list | tuple) and len(row) == 1 for row in X):
        return [row[0] for row in X]
    if isinstance(X, np.ndarray) and X.ndim > 1:
        if X.shape[1:] != (1,):
            raise UsageError(f"an array of pages needs the shape (n,) or (n, 1), not {X.shape}")
        return X[:, 0]
    if hasattr(X, "iloc") and X.shape[1:] == (1,) and not isinstance(X.columns[0], str):
        return X.iloc[:, 0]
    return X
