"""The functions of `pagekin.hubs`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.files.output import PathLike, check_model_output, check_output
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.hubs import evaluation, training
from pagekin.engine.hubs.examples import CONTENT, FEATURES, HUB, read_examples
from pagekin.engine.hubs.model import Model, load_model, score_pages
from pagekin.engine.hubs.seeds import write_seeds
from pagekin.engine.hubs.settings import DETECTING, LEARNING, THRESHOLD
from pagekin.engine.readers.lists.reading import ListSource
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options, as_seed, as_share, check_count
from pagekin.engine.settings.progress import stage
from pagekin.engine.store.loading import load_corpus

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("id", "url", "kind", "score", "status")


def detect(
    inputs: Any,
    *,
    model: Model | PathLike | None = None,
    threshold: float = THRESHOLD,
    seeds: PathLike | None = None,
    replace: bool = False,
    **options: Any,
) -> "pd.DataFrame":
    """A row for each page, in input order: `id`, `url`, `kind`, `score`, `status`, then any kept fields.

    `kind` is `hub` when `score` reaches `threshold`, and else `content`; an unusable page has neither.
    `model` is a path or the result of `train`; by default it is the one that comes with pagekin. `seeds`
    names a file for the hubs' URLs, one a line, best first, with no error page among them.
    """
    threshold = _checked_threshold(threshold)
    check_output(seeds, None)
    guard_output(seeds, inputs, model, replace=replace)
    network = load_model(model)
    settings = _settings(options, DETECTING, network)
    corpus = load_corpus(inputs, FEATURES, settings)
    with stage("classify"):
        every = score_pages(network, corpus.array("vector"), corpus.array("hub_counts"), settings.threads)
    scores, kinds = np.full(len(corpus), np.nan), np.full(len(corpus), None)
    scores[corpus.usable] = every.network[corpus.usable]
    kinds[scores < threshold], kinds[scores >= threshold] = CONTENT, HUB
    columns = (corpus.rows.ids, corpus.rows.urls, kinds, scores, corpus.rows.statuses)
    table: dict[str, Any] = dict(zip(_COLUMNS, columns, strict=True))
    for name in settings.keep:
        if name not in ("id", "url", "status"):
            table[f"input_{name}" if name in _COLUMNS else name] = corpus.field(name)
    frame = page_frame(table, input_index(inputs, len(corpus), settings))
    if seeds is not None:
        write_seeds(frame[~corpus.error_pages], seeds)
    return frame


def train(
    inputs: Any,
    *,
    output: PathLike | None = None,
    replace: bool = False,
    label_file: ListSource | None = None,
    label_field: str | None = None,
    hub_label: str | Sequence[str] | None = None,
    seed: int | None = None,
    **options: Any,
) -> Model:
    """A new model, which is saved if `output` is given. This needs the extra `pagekin[train]`."""
    settings = Options.of(options, LEARNING)
    seed = as_seed(seed)
    check_model_output(output)
    guard_output(output, inputs, label_file, replace=replace)
    training.require_libraries()
    examples = read_examples(inputs, settings, label_file, label_field, hub_label)
    examples.require_both_kinds()
    with stage("train"):
        model = training.fit(examples, seed)
    if output is not None:
        model.save(output, replace=replace)
    return model


def evaluate(
    inputs: Any,
    *,
    model: Model | PathLike | None = None,
    folds: int | None = None,
    by: str | None = None,
    threshold: float = THRESHOLD,
    label_file: ListSource | None = None,
    label_field: str | None = None,
    hub_label: str | Sequence[str] | None = None,
    seed: int | None = None,
    **options: Any,
) -> "pd.DataFrame":
    """How well `model` finds the labelled hubs or, with `folds`, how well training does on unseen sites.

    There is a row for the network and one for its verdict by the vector alone; cross-validation adds link
    density and a random forest. The columns are `method`, `pages`, `hubs`, `macro_f1`, the `precision` and
    `recall` of hubs, and `accuracy`. With `by`, each value of that field has its rows, named in `part`.
    """
    threshold = _checked_threshold(threshold)
    if folds is None:
        for name, value in (("seed", seed), ("group_by", options.get("group_by"))):
            if value is not None:
                raise UsageError(f"{name} applies to cross-validation, which folds asks for")
        network = load_model(model)
        settings = _settings(options, LEARNING, network)
        examples = read_examples(inputs, settings, label_file, label_field, hub_label, by)
        predicted = evaluation.predict(network, examples, threshold, settings.threads)
    else:
        if model is not None:
            raise UsageError("give either model or folds, not both: cross-validation trains its own models")
        check_count("folds", folds, 2)
        seed, settings = as_seed(seed), Options.of(options, LEARNING)
        training.require_libraries()
        examples = read_examples(inputs, settings, label_file, label_field, hub_label, by)
        predicted = evaluation.cross_validate(examples, int(folds), seed, threshold, settings.threads)
    import pandas as pd

    table = pd.DataFrame(evaluation.score_rows(examples, predicted), columns=evaluation.COLUMNS)
    return table if by else table.drop(columns="part")


def _settings(options: dict[str, Any], allowed: Sequence[str], model: Model) -> Options:
    settings = Options.of(options, allowed)
    return settings.replace(boilerplate=model.boilerplate) if settings.boilerplate is None else settings


def _checked_threshold(threshold: float | None) -> float:
    return THRESHOLD if threshold is None else as_share("threshold", threshold)
