"""The trained methods behind scikit-learn's interface."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from pagekin.engine.files.cells import cell_text
from pagekin.engine.files.output import PathLike, as_path, check_model_output
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.readers.lists.reading import read_list
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.urls.calibration import fit_calibrated
from pagekin.engine.urls.model import Model, Verdicts
from pagekin.engine.urls.model_file import load_model, save_model
from pagekin.engine.urls.settings import DEFAULT_METHOD, Settings
from pagekin.engine.urls.text import UrlText, url_text
from pagekin.kernels.arrays import Array, Bools, Floats
from pagekin.kernels.threads import usable_cores


class UrlClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts a page's class from its URL.

    An entry that is no URL is an error here, where `pagekin.urls.classify` would give it a status.
    """

    def __init__(
        self, method: str = DEFAULT_METHOD, *, n: int | None = None, path_weight: float | None = None
    ):
        """Choose the method.

        Args:
            method: "linear", the default, or "ngram".
            n: The length of the n-grams of `ngram`. The default is 4.
            path_weight: How many times `ngram` counts an n-gram of a URL's path. The default is 1.5.
        """
        self.method = method
        self.n = n
        self.path_weight = path_weight

    def fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        """Train on labelled URLs.

        Args:
            X: URLs, or a table with a column of them.
            y: The label of each: all text, or all numbers.
        """
        settings = Settings.of(self.method, self.n, self.path_weight)
        urls, labels = _texts(X), [label.item() if isinstance(label, np.generic) else label for label in y]
        if len(urls) != len(labels):
            raise UsageError(f"there are {len(urls)} URLs but {len(labels)} labels")
        for row, label in enumerate(labels):
            if not cell_text(label):
                raise UsageError(f"entry {row} has no label")
        if not any(all(isinstance(label, kind) for label in labels) for kind in (str, (int, float))):
            raise UsageError("labels must be all text or all numbers")
        return self._holding(fit_calibrated(urls, labels, settings))

    def predict(self, X: Iterable[Any]) -> Array:
        """Always one of `classes_`, as scikit-learn expects; `is_unknown` says which not to trust.

        Args:
            X: URLs, or a table with a column of them.
        """
        winners = self._judge(X).winners
        return np.asarray(self.classes_[winners])

    def predict_proba(self, X: Iterable[Any]) -> Floats:
        """A row for each URL, and a column for each of `classes_`.

        Args:
            X: URLs, or a table with a column of them.
        """
        return self._judge(X).chances

    def is_unknown(self, X: Iterable[Any]) -> Bools:
        """Whether each URL is unlike any that the model learned.

        Args:
            X: URLs, or a table with a column of them.
        """
        return self._judge(X).unknown

    def save(self, path: PathLike, *, replace: bool = False) -> None:
        """Store the model as plain arrays, with no pickle.

        Args:
            path: The file to write.
            replace: Allows it to replace an input, or another file that holds pages.
        """
        check_is_fitted(self)
        check_model_output(as_path(path))
        guard_output(path, replace=replace)
        save_model(self.model_, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a model that `save` or `urls.train` stored.

        Args:
            path: The model's file.
        """
        return cls._of(load_model(path))

    @classmethod
    def _of(cls, model: Model) -> Self:
        settings = model.settings
        if settings.method == "ngram":
            return cls("ngram", n=settings.n, path_weight=settings.path_weight)._holding(model)
        return cls(settings.method)._holding(model)

    def _holding(self, model: Model) -> Self:
        self.model_ = model
        self.classes_ = np.array(model.classes)
        return self

    def _judge(self, X: Iterable[Any]) -> Verdicts:
        check_is_fitted(self)
        return self.model_.judge(_texts(X), usable_cores())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags


def _texts(X: Iterable[Any]) -> list[UrlText]:
    if isinstance(X, str | bytes):
        raise UsageError("expected a list of URLs, not one string")
    texts = []
    for row, url in enumerate(read_list(X)["url"] if getattr(X, "ndim", 1) > 1 else X):
        if (text := url_text(url)) is None:
            raise UsageError(f"entry {row} is not a URL: {url!r:.80}")
        texts.append(text)
    return texts
