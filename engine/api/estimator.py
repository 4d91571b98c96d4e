"""`pagekin.TemplateClusterer`."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from pagekin.engine.api.cluster import OPTIONS, cluster
from pagekin.engine.api.frames import rows_read
from pagekin.engine.api.load import Templates, saved_in
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import ClusterOptions
from pagekin.engine.settings.options import NAMING_A_METHOD, READING, Options
from pagekin.engine.settings.signatures import explaining
from pagekin.engine.templates.assigning import COMPUTING, Assigner
from pagekin.engine.templates.saved.making import check_savable
from pagekin.kernels.arrays import Int32s


class TemplateClusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """`pagekin.cluster` as a scikit-learn estimator.

    After `fit`, `labels_` has each page's cluster, or -1, and `result_` the whole `Clustering`.
    A pickle keeps `labels_` and what `predict` needs.
    """

    @explaining(ClusterOptions)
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
        """The parameters are the options of `pagekin.cluster`.

        Args:
            jobs: The number of threads. As in scikit-learn, -1 is one for each core.
        """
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
        """Cluster the pages.

        Args:
            X: The pages: anything that `pagekin.cluster` takes, or a single column.
            y: Ignored.
        """
        pages = _as_pages(X)
        self.result_ = cluster(pages, **self._given())
        self.labels_ = self._by_row(pages, self.result_.labels)
        self._templates: Templates | None = None
        return self

    def predict(self, X: Any) -> Int32s:
        """Each page's cluster among those that were fitted, or -1, as `pagekin.assign` gives it.

        Args:
            X: The pages: anything that `pagekin.cluster` takes, or a single column.
        """
        check_is_fitted(self)
        if hasattr(self, "result_"):
            self._templates = self.result_.matcher() if self._templates is None else self._templates
        if getattr(self, "_templates", None) is None:
            check_savable(Options.of(self._given(), OPTIONS))
            raise UsageError(
                "this estimator was pickled without its templates, by pagekin 1.0.0; fit it again"
            )
        pages = _as_pages(X)
        given = {name: value for name, value in self._given().items() if name in (*READING, *COMPUTING)}
        parts = Assigner(saved_in(self._templates), given | {"keep": None}).found(pages, need_pages=False)
        labels = np.concatenate([self.labels_[:0], *(found.labels for _, found in parts)])
        return self._by_row(pages, labels)

    def _given(self) -> dict[str, Any]:
        given = {
            name: value
            for name, value in self.get_params().items()
            if name in NAMING_A_METHOD
            or not (isinstance(value, str | int | float) and value == getattr(Options, name))
        }
        if isinstance(self.jobs, Integral) and self.jobs < 0:  # As in scikit-learn, -1 is all cores.
            given["jobs"] = max(1, Options().threads + 1 + int(self.jobs))
        return given

    def _by_row(self, pages: Any, labels: Int32s) -> Int32s:
        """With -1 for a table's rows that are not pages."""
        if not hasattr(pages, "iloc") or len(labels) == len(pages):
            return labels
        if (rows := rows_read(pages, len(labels), Options.of(self._given(), OPTIONS))) is None:
            return labels
        every = np.full(len(pages), -1, labels.dtype)
        every[rows] = labels
        return every

    def __getstate__(self) -> dict[str, Any]:
        """`result_` holds kernels and perhaps a GPU's memory, so a pickle gets its templates in its place."""
        state = dict(super().__getstate__())
        if (result := state.pop("result_", None)) and result.threshold is not None:
            state["_templates"] = result.matcher()
        return state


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
