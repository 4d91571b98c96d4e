"""Classify pages by URL alone.

A list is a path (one URL a line, CSV, Excel, Parquet or JSON Lines), a DataFrame, or an iterable of URLs,
`(url, label)` pairs or dicts. A model is a fitted `UrlClassifier`, its file, or a category table.
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from pagekin.engine.api.urls import classify, evaluate, taxonomy, train
from pagekin.engine.urls.evaluation import Evaluation

__all__ = ["Evaluation", "UrlClassifier", "classify", "evaluate", "taxonomy", "train"]

if _TYPE_CHECKING:
    from pagekin.engine.urls.estimator import UrlClassifier
else:

    def __getattr__(name: str) -> object:
        # scikit-learn takes a second to import, and classifying does not need it.
        if name != "UrlClassifier":
            raise AttributeError(f"module 'pagekin.urls' has no attribute {name!r}")
        from pagekin.engine.urls.estimator import UrlClassifier

        return UrlClassifier

    def __dir__() -> list[str]:
        return __all__
