"""The functions of `pagekin.urls`."""

import logging
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from pagekin.engine.api.frames import list_index, page_frame
from pagekin.engine.files.frames import data_frame
from pagekin.engine.files.output import PathLike, check_model_output, check_output
from pagekin.engine.files.tables import write_chunks, write_table
from pagekin.engine.guard.contents import holds_pages
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.readers.lists.reading import ListSource
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import OpeningOptions
from pagekin.engine.settings.options import Options, as_seed, check_count
from pagekin.engine.settings.progress import stage
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.urls.evaluation import Evaluation, cross_validate, score_model, score_taxonomy
from pagekin.engine.urls.examples import read_examples
from pagekin.engine.urls.labelling import labelled_chunks, open_model
from pagekin.engine.urls.settings import CRAWL_OPTIONS, Settings
from pagekin.engine.urls.taxonomy import Taxonomy

if TYPE_CHECKING:
    import pandas as pd

    from pagekin.engine.urls.estimator import UrlClassifier

_log = logging.getLogger("pagekin")


def train(
    inputs: ListSource,
    *,
    output: PathLike | None = None,
    replace: bool = False,
    method: str | None = None,
    n: int | None = None,
    path_weight: float | None = None,
    url_field: str | None = None,
    label_field: str | None = None,
) -> "UrlClassifier":
    """Fit a model to a list of labelled URLs.

    Args:
        inputs: The labelled URLs: a path, a table, or an iterable of `(url, label)` pairs or dicts.
        output: A file to save the model in.
        replace: Allows `output` to replace an input, or another file that holds pages.
        method: "linear", the default, or "ngram".
        n: The length of the n-grams of `ngram`. The default is 4.
        path_weight: How many times `ngram` counts an n-gram of a URL's path. The default is 1.5.
        url_field: The column that holds the URLs. By default it is found by its name.
        label_field: The column that holds the labels. By default it is found by its name.
    """
    from pagekin.engine.urls.calibration import fit_calibrated
    from pagekin.engine.urls.estimator import UrlClassifier

    settings = Settings.of(method, n, path_weight)
    check_model_output(output)
    guard_output(output, inputs, replace=replace)
    examples = read_examples(inputs, url_field, label_field)
    with stage("train"):
        classifier = UrlClassifier._of(fit_calibrated(examples.urls, examples.typed_labels(), settings))
    if output is not None:
        classifier.save(output, replace=replace)
    _log.info("Trained on %s URLs in %d classes", f"{len(examples.urls):,}", len(classifier.classes_))
    return classifier


def classify(
    model: Any,
    inputs: ListSource,
    *,
    output: PathLike | None = None,
    replace: bool = False,
    url_field: str | None = None,
    keep: str | Sequence[str] | None = None,
    jobs: int | None = None,
) -> "pd.DataFrame | None":
    """Label URLs. Returns a row for each row of the list: `url`, `label`, `score` and `status`.

    A URL unlike any that the model learned has the status `unknown`. A category table adds `path` and
    `out_of_scope`.

    Args:
        model: A fitted `UrlClassifier`, its file, or a category table from `taxonomy`.
        inputs: The URLs: a path, a table or an iterable.
        output: A file to which the rows stream, in bounded memory. Nothing is then returned.
        replace: Allows `output` to replace an input, or another file that holds pages.
        url_field: The column that holds the URLs. By default it is found by its name.
        keep: Columns of the list to copy to the result.
        jobs: The number of threads. By default there is one for each core.
    """
    options = Options.of({"keep": keep, "jobs": jobs}, ("keep", "jobs"))
    check_output(output)
    guard_output(output, model, inputs, replace=replace)
    opened = open_model(model)
    chunks = labelled_chunks(opened, inputs, url_field, options.keep, options.threads)
    if output is not None:
        write_chunks(chunks, output)
        return None
    import pandas as pd

    table = pd.concat([data_frame(chunk) for chunk in chunks], ignore_index=True)
    if not isinstance(opened, Taxonomy) and not isinstance(opened.classes[0], str):
        kind = pd.array(opened.classes).dtype  # One that can be missing, where some are.
        table["label"] = table["label"].astype(kind if table["label"].isna().any() else kind.numpy_dtype)
    return page_frame(table, list_index(inputs, len(table)))


def evaluate(
    inputs: ListSource,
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
    """Score a method by cross-validation, or score a given model.

    Args:
        inputs: The labelled URLs: a path, a table, or an iterable of `(url, label)` pairs or dicts.
        model: A fitted `UrlClassifier`, its file, or a category table from `taxonomy`. It is scored on the
            whole list, with no training.
        folds: The number of folds. The default is 4.
        group_by: A column, or "host" or "site". Each group is held out whole.
        seed: The random seed. The default is 0.
        method: "linear", the default, or "ngram".
        n: The length of the n-grams of `ngram`. The default is 4.
        path_weight: How many times `ngram` counts an n-gram of a URL's path. The default is 1.5.
        url_field: The column that holds the URLs. By default it is found by its name.
        label_field: The column that holds the labels. By default it is found by its name.
    """
    if model is not None:
        training = {"folds": folds, "group_by": group_by, "seed": seed, "method": method, "n": n}
        for name, value in (*training.items(), ("path_weight", path_weight)):
            if value is not None:
                raise UsageError(f"{name} applies to cross-validation, not to a given model; leave it out")
        opened, examples = open_model(model), read_examples(inputs, url_field, label_field)
        return (
            score_taxonomy(opened, examples)
            if isinstance(opened, Taxonomy)
            else score_model(opened, examples)
        )
    settings = Settings.of(method, n, path_weight)
    check_count("folds", folds, 2)
    seed = as_seed(seed)
    return cross_validate(read_examples(inputs, url_field, label_field, group_by), settings, folds, seed)


@with_options
def taxonomy(
    sites: ListSource | None = None,
    crawl: Any = None,
    *,
    output: PathLike | None = None,
    replace: bool = False,
    strict: bool = False,
    **options: Unpack[OpeningOptions],
) -> "pd.DataFrame":
    """Make the category table `id, pid, url, host, keywords, label` from sites' menus.

    A navigation page that is neither saved nor in `crawl` is downloaded. A `crawl` adds the column `kind`,
    and a row for each page that breadcrumbs or a category's page put under a category.

    Args:
        sites: A list of sites, with a selector for each one's menu. With `crawl` it may be a category table,
            or be left out.
        crawl: Pages of the sites, in any form of input.
        output: A file to write the table to.
        replace: Allows `output` to replace an input, or another file that holds pages.
        strict: Raise `PagekinError` for a site that gives no category. By default that is a warning.
    """
    import pandas as pd

    from pagekin.engine.urls.site_menus import category_table

    check_output(output)
    settings = Options.of({**options, "strict": strict}, ("strict", *CRAWL_OPTIONS))
    if isinstance(sites, str | os.PathLike) and _is_crawl(os.fspath(sites), settings):
        sites, crawl = None, [sites, *(crawl if isinstance(crawl, list | tuple) else filter(None, [crawl]))]
    if sites is None and crawl is None:
        raise UsageError("give a list of sites, a crawl, or both")
    if crawl is None and (given := [name for name, value in options.items() if value is not None]):
        raise UsageError(f"{given[0]} applies to a crawl, and none is given; add one, or leave it out")
    guard_output(output, sites, crawl, replace=replace)
    table = category_table(sites, crawl, settings)
    if output is not None:
        write_table(table, output)
    roots, pages = table["pid"].count(-1), table["id"].count(None)
    _log.info("Sites: %d; categories: %d", roots, len(table["pid"]) - roots - pages)
    if pages:
        _log.info("Pages placed from the crawl: %s", f"{pages:,}")
    return data_frame(table | {"id": pd.array(table["id"])} if pages else table)


def _is_crawl(path: str, options: Options) -> bool:
    from pagekin.engine.readers.opening import gives_pages

    if not os.path.isfile(path):
        return os.path.isdir(path) or "*" in path
    # Alone, the guard's test would take a workbook, or a list with a tag in a name, for a crawl.
    return holds_pages(path) and (bool(options.html_field) or gives_pages(path))
