"""The functions of `pagekin.hubs`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.files.output import PathLike, check_model_output, check_output
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.hubs import evaluation, training
from pagekin.engine.hubs.examples import CONTENT, HUB, OTHER, read_examples
from pagekin.engine.hubs.model import Model, load_model, score_pages
from pagekin.engine.hubs.other_pages import other_pages
from pagekin.engine.hubs.seeds import Hub, write_seeds
from pagekin.engine.hubs.settings import DETECTING, LEARNING, THRESHOLD
from pagekin.engine.hubs.surroundings import load_pages, site_names
from pagekin.engine.readers.lists.reading import ListSource
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options, as_seed, as_share, check_count
from pagekin.engine.settings.progress import stage

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("id", "url", "kind", "score", "status")


def detect(
    inputs: Any,
    *,
    model: Model | PathLike | None = None,
    threshold: float = THRESHOLD,
    seeds: PathLike | None = None,
    seeds_per_host: int | None = None,
    replace: bool = False,
    **options: Any,
) -> "pd.DataFrame":
    """A row for each page, in input order: `id`, `url`, `kind`, `score`, `status`, then any kept fields.

    `kind` is `other` for logins, carts, forms, errors and shells; else `hub` when `score` reaches
    `threshold`; else `content`. An unusable page has none. Pages of one site inform one another.
    `model` is a path or the result of `train`; by default it is the one that comes with pagekin. `seeds`
    names a file for the hubs' URLs, one a line, best first, and `seeds_per_host` caps each site's.
    """
    threshold = _checked_threshold(threshold)
    check_output(seeds, None)
    check_count("seeds_per_host", seeds_per_host)
    if seeds is None and seeds_per_host is not None:
        raise UsageError("seeds_per_host applies to the seed list, which seeds asks for")
    guard_output(seeds, inputs, model, replace=replace)
    network = load_model(model)
    settings = _settings(options, DETECTING, network)
    corpus, around = load_pages(inputs, settings, alone=network.version == 1)
    with stage("classify"):
        every = score_pages(
            network, corpus.array("vector"), corpus.array("hub_counts"), settings.threads, around
        )
        is_other = corpus.error_pages if around is None else other_pages(corpus, around)
    scores, kinds, usable = np.full(len(corpus), np.nan), np.full(len(corpus), None), corpus.usable
    scores[usable] = np.where(is_other, 0, every.with_template)[usable]
    kinds[usable] = np.select([is_other, scores >= threshold], [OTHER, HUB], CONTENT)[usable].tolist()
    columns = (corpus.rows.ids, corpus.rows.urls, kinds, scores, corpus.rows.statuses)
    table: dict[str, Any] = dict(zip(_COLUMNS, columns, strict=True))
    for name in settings.keep:
        if name not in ("id", "url", "status"):
            table[f"input_{name}" if name in _COLUMNS else name] = corpus.field(name)
    frame = page_frame(table, input_index(inputs, len(corpus), settings))
    if seeds is not None:
        sites, templates = (
            site_names(corpus, None),
            np.full(len(corpus), -1) if around is None else around.templates,
        )
        rows, hubs = corpus.rows, np.flatnonzero(kinds == HUB).tolist()
        write_seeds(
            [Hub(*rows.cited(r)[::-1], scores[r], sites[r], templates[r]) for r in hubs],
            seeds,
            seeds_per_host,
        )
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

    There is a row for the network, for the vector alone, and for the verdict with templates;
    cross-validation adds link density and a random forest. The columns are `method`, `pages`, `hubs`,
    `macro_f1`, the `precision` and `recall` of hubs, and `accuracy`.
    With `by`, each value of that field has its rows, named in `part`.
    """
    threshold = _checked_threshold(threshold)
    if folds is None:
        if seed is not None:
            raise UsageError("seed applies to cross-validation, which folds asks for")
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
