"""The functions of `pagekin.urls`."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pagekin.engine.api.frames import list_index, page_frame
from pagekin.engine.files.output import PathLike, check_model_output, check_output
from pagekin.engine.files.tables import write_chunks, write_table
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.readers.lists.reading import ListSource
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options, as_seed, check_count
from pagekin.engine.settings.progress import stage
from pagekin.engine.urls.evaluation import Evaluation, cross_validate, score_model, score_taxonomy
from pagekin.engine.urls.examples import read_examples
from pagekin.engine.urls.labelling import labelled_chunks, open_model
from pagekin.engine.urls.settings import Settings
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
    """Fit a model to a list of labelled URLs, and save it if `output` is given."""
    from pagekin.engine.urls.estimator import UrlClassifier
    from pagekin.engine.urls.training import fit_calibrated

    settings = Settings.of(method, n, path_weight)
    check_model_output(output)
    guard_output(output, inputs, replace=replace)
    examples = read_examples(inputs, url_field, label_field)
    with stage("train"):
        classifier = UrlClassifier._of(fit_calibrated(examples.urls, examples.labels, settings))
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
    """A row for each row of the list: `url, label, score, status`, then any kept columns.

    A taxonomy adds `path` and `out_of_scope`. With `output`, rows stream to that file in bounded memory,
    and nothing is returned.
    """
    options = Options.of({"keep": keep, "jobs": jobs}, ("keep", "jobs"))
    check_output(output)
    guard_output(output, model, inputs, replace=replace)
    chunks = labelled_chunks(open_model(model), inputs, url_field, options.keep, options.threads)
    if output is not None:
        write_chunks(chunks, output)
        return None
    import pandas as pd

    table = pd.concat([pd.DataFrame(chunk) for chunk in chunks], ignore_index=True)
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
    """Score a method by cross-validation (4 folds by default), or a given `model` on the whole list.

    With `group_by`, a column or "host", each group is held out whole.
    """
    if model is not None:
        training = {"folds": folds, "group_by": group_by, "seed": seed, "method": method, "n": n}
        for name, value in (*training.items(), ("path_weight", path_weight)):
            if value is not None:
                raise UsageError(f"{name} applies to cross-validation, not to a given model")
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


def taxonomy(
    sites: ListSource, *, output: PathLike | None = None, replace: bool = False, strict: bool = False
) -> "pd.DataFrame":
    """The category table `id, pid, url, host, keywords, label` of the listed sites' navigation pages.

    A page that is not saved is downloaded. A site that fails is a warning, or with `strict` an error.
    """
    import pandas as pd

    from pagekin.engine.urls.site_menus import category_table

    check_output(output)
    guard_output(output, sites, replace=replace)
    table = category_table(sites, strict)
    if output is not None:
        write_table(table, output)
    roots = table["pid"].count(-1)
    _log.info("Sites: %d; categories: %d", roots, len(table["pid"]) - roots)
    return pd.DataFrame(table)
