"""`pagekin.hubs`: tell hubs, which exist to link to other pages, from content.

Every function takes the reading options and `boilerplate`, which replaces PageToVec's keywords. A model
remembers the keywords that it was trained with.

`train` and `evaluate` find each page's label in its field `label_field` (by default `kind`), or in
`labels`, a table or its file with a column of ids or URLs and a column of labels. A label is `hub` or
`content`, unless `hub_labels` lists those that mean a hub. Pages with no label are left out. A page's site
is its host, or its value of the field `group_by`.
"""

import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pagekin.engine.encoding.run import load_corpus
from pagekin.engine.errors import UsageError
from pagekin.engine.hubs import evaluation, training
from pagekin.engine.hubs.examples import CONTENT, FEATURES, HUB, read_examples
from pagekin.engine.hubs.model import Model, load_model, score_pages
from pagekin.engine.hubs.seeds import write_seeds
from pagekin.engine.hubs.settings import DETECTING, LEARNING, THRESHOLD
from pagekin.engine.lists import ListSource
from pagekin.engine.options import Options, check_share
from pagekin.engine.output import PathLike, check_output
from pagekin.engine.progress import stage

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["detect", "evaluate", "train"]

_COLUMNS = ("id", "url", "kind", "score", "status")


def detect(
    inputs: Any,
    *,
    model: Model | PathLike | None = None,
    threshold: float = THRESHOLD,
    seeds: PathLike | None = None,
    **options: Any,
) -> "pd.DataFrame":
    """A row for each page, in input order: `id`, `url`, `kind`, `score`, `status`, then any kept fields.

    `kind` is `hub` when `score` reaches `threshold`, and else `content`; an unusable page has neither.
    `model` is a path or the result of `train`; by default it is the one that comes with pagekin. `seeds`
    names a file for the hubs' URLs, one a line, best first.
    """
    threshold = _checked_threshold(threshold)
    check_output(seeds, None)
    network = load_model(model)
    settings = _settings(options, DETECTING, network)
    corpus = load_corpus(inputs, FEATURES, settings)
    with stage("classify"):
        every = score_pages(network, corpus.array("vector"), corpus.array("hub_counts"), settings.threads)
    scores, kinds = np.full(len(corpus), np.nan), np.full(len(corpus), None)
    scores[corpus.usable] = every.network[corpus.usable]
    kinds[scores < threshold], kinds[scores >= threshold] = CONTENT, HUB
    import pandas as pd

    columns = (corpus.rows.ids, corpus.rows.urls, kinds, scores, corpus.rows.statuses)
    table = pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))
    for name in settings.keep:
        if name not in ("id", "url", "status"):
            table[f"input_{name}" if name in _COLUMNS else name] = corpus.field(name)
    if seeds is not None:
        write_seeds(table, seeds)
    return table


def train(
    inputs: Any,
    *,
    labels: ListSource | None = None,
    label_field: str | None = None,
    hub_labels: Sequence[str] | None = None,
    seed: int = 0,
    **options: Any,
) -> Model:
    """A new model, whose `save(path)` stores it. This needs the extra `pagekin[train]`."""
    settings = Options.of(options, LEARNING)
    seed = _checked_number("seed", seed, 0)
    training.require_libraries()
    examples = read_examples(inputs, settings, labels, label_field, hub_labels)
    examples.require_both_kinds()
    with stage("train"):
        return training.fit(examples, seed)


def evaluate(
    inputs: Any,
    *,
    model: Model | PathLike | None = None,
    folds: int | None = None,
    by: str | None = None,
    threshold: float = THRESHOLD,
    labels: ListSource | None = None,
    label_field: str | None = None,
    hub_labels: Sequence[str] | None = None,
    seed: int = 0,
    **options: Any,
) -> "pd.DataFrame":
    """How well `model` finds the labelled hubs or, with `folds`, how well training does on unseen sites.

    There is a row for the network and one for its verdict by the vector alone; cross-validation adds link
    density and a random forest. The columns are `method`, `pages`, `hubs`, `macro_f1`, the `precision` and
    `recall` of hubs, and `accuracy`. With `by`, each value of that field has its rows, named in `part`.
    """
    threshold, seed = _checked_threshold(threshold), _checked_number("seed", seed, 0)
    if folds is None:
        network = load_model(model)
        settings = _settings(options, LEARNING, network)
        examples = read_examples(inputs, settings, labels, label_field, hub_labels, by)
        predicted = evaluation.predict(network, examples, threshold, settings.threads)
    else:
        if model is not None:
            raise UsageError("give either model or folds, not both: cross-validation trains its own models")
        folds, settings = _checked_number("folds", folds, 2), Options.of(options, LEARNING)
        training.require_libraries()
        examples = read_examples(inputs, settings, labels, label_field, hub_labels, by)
        predicted = evaluation.cross_validate(examples, folds, seed, threshold, settings.threads)
    import pandas as pd

    table = pd.DataFrame(evaluation.score_rows(examples, predicted), columns=evaluation.COLUMNS)
    return table if by else table.drop(columns="part")


def _settings(options: dict[str, Any], allowed: Sequence[str], model: Model) -> Options:
    settings = Options.of(options, allowed)
    return settings.replace(boilerplate=model.boilerplate) if settings.boilerplate is None else settings


def _checked_threshold(threshold: float | None) -> float:
    check_share("threshold", threshold)
    return THRESHOLD if threshold is None else float(threshold)


def _checked_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) < 2**32:
        raise UsageError(f"{name} must be a whole number from {least} to {2**32 - 1}, not {value!r}")
    return int(value)
