"""`pagekin.urls`: classify pages by URL alone.

A list is a path (one URL a line, CSV, Excel, Parquet or JSON Lines), a DataFrame, or an iterable of URLs,
`(url, label)` pairs or dicts. A model is a fitted `UrlClassifier`, its file, or a category table.
"""

import logging
import numbers
import os
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pagekin.engine.errors import UsageError
from pagekin.engine.lists import ListSource
from pagekin.engine.options import Options
from pagekin.engine.output import TABLE_SUFFIXES, PathLike, check_output, write_chunks, write_table
from pagekin.engine.progress import stage
from pagekin.engine.urls.evaluation import Evaluation, cross_validate, score_model, score_taxonomy
from pagekin.engine.urls.examples import read_examples
from pagekin.engine.urls.labelling import labelled_chunks, open_model
from pagekin.engine.urls.settings import Settings
from pagekin.engine.urls.taxonomy import Taxonomy

if TYPE_CHECKING:
    import pandas as pd

    from pagekin.engine.urls.estimator import UrlClassifier

__all__ = ["Evaluation", "UrlClassifier", "classify", "evaluate", "taxonomy", "train"]

_log = logging.getLogger("pagekin")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # scikit-learn takes a second to import, and classifying does not need it.
        if name != "UrlClassifier":
            raise AttributeError(f"module 'pagekin.urls' has no attribute {name!r}")
        return import_module("pagekin.engine.urls.estimator").UrlClassifier


def train(
    labelled: ListSource,
    *,
    output: PathLike | None = None,
    method: str | None = None,
    n: int | None = None,
    path_weight: float | None = None,
    url_field: str | None = None,
    label_field: str | None = None,
) -> "UrlClassifier":
    """Fit a model to a list of labelled URLs, and save it if `output` is given."""
    from pagekin.engine.urls.estimator import UrlClassifier
    from pagekin.engine.urls.training import fit_calibrated

    settings = Settings.of(method, n, path_weight)
    if output == "-":
        raise UsageError("a model cannot go to standard output; name a file")
    _check_output(output, None, labelled)
    examples = read_examples(labelled, url_field, label_field)
    with stage("Training"):
        classifier = UrlClassifier._of(fit_calibrated(examples.urls, examples.labels, settings))
    if output is not None:
        classifier.save(output)
    _log.info("Trained on %s URLs in %d classes", f"{len(examples.urls):,}", len(classifier.classes_))
    return classifier


def classify(
    model: Any,
    urls: ListSource,
    *,
    output: PathLike | None = None,
    url_field: str | None = None,
    keep: str | Sequence[str] | None = None,
    jobs: int | None = None,
) -> "pd.DataFrame | None":
    """A row for each row of the list: `url, label, score, status`, then any kept columns.

    A taxonomy adds `path` and `out_of_scope`. With `output`, rows stream to that file in bounded memory,
    and nothing is returned.
    """
    options = Options.of({"keep": keep, "jobs": jobs}, ("keep", "jobs"))
    _check_output(output, TABLE_SUFFIXES, model, urls)
    chunks = labelled_chunks(open_model(model), urls, url_field, options.keep, options.threads)
    if output is not None:
        write_chunks(chunks, output)
        return None
    import pandas as pd

    return pd.concat([pd.DataFrame(chunk) for chunk in chunks], ignore_index=True)


def evaluate(
    labelled: ListSource,
    *,
    model: Any = None,
    folds: int | None = None,
    group_by: str | None = None,
    seed: int | None = None,
    method: str | None = None,
    n: int | None = None,
    path_weight: float | None = None,
    url_field: str | None = None,
    label_field: str | None = None,
) -> Evaluation:
    """Score a method by cross-validation (4 folds by default), or a given `model` on the whole list.

    With `group_by`, a column or "host", each group is held out whole.
    """
    if model is not None:
        training = {"folds": folds, "group_by": group_by, "seed": seed, "method": method, "n": n}
        for name, value in (*training.items(), ("path_weight", path_weight)):
            if value is not None:
                raise UsageError(f"{name} applies to cross-validation, not to a given model")
        opened, examples = open_model(model), read_examples(labelled, url_field, label_field)
        return (
            score_taxonomy(opened, examples)
            if isinstance(opened, Taxonomy)
            else score_model(opened, examples)
        )
    settings = Settings.of(method, n, path_weight)
    if folds is not None and (not isinstance(folds, numbers.Integral) or folds < 2):
        raise UsageError(f"folds must be a whole number of at least 2, not {folds!r}")
    if seed is not None and (not isinstance(seed, numbers.Integral) or not 0 <= seed < 1 << 32):
        raise UsageError(f"seed must be a whole number from 0 to 2**32 - 1, not {seed!r}")
    return cross_validate(
        read_examples(labelled, url_field, label_field, group_by), settings, folds, seed or 0
    )


def taxonomy(sites: ListSource, *, output: PathLike | None = None, strict: bool = False) -> "pd.DataFrame":
    """The category table `id, pid, url, host, keywords, label` of the listed sites' navigation pages.

    A page that is not saved is downloaded. A site that fails is a warning, or with `strict` an error.
    """
    import pandas as pd

    from pagekin.engine.urls.site_menus import category_table

    _check_output(output, TABLE_SUFFIXES, sites)
    table = category_table(sites, strict)
    if output is not None:
        write_table(table, output)
    roots = table["pid"].count(-1)
    _log.info("Sites: %d; categories: %d", roots, len(table["pid"]) - roots)
    return pd.DataFrame(table)


def _check_output(output: PathLike | None, suffixes: Sequence[str] | None, *inputs: object) -> None:
    check_output(output, suffixes)
    files = [path for path in inputs if isinstance(path, str | os.PathLike) and os.path.isfile(path)]
    if (
        output is not None
        and os.path.isfile(output)
        and any(os.path.samefile(output, path) for path in files)
    ):
        raise UsageError(f"cannot write {output}: it is also an input")
