"""The functions of `pagekin.hubs`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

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
from pagekin.engine.settings.keywords import HubsDetectOptions, HubsOptions
from pagekin.engine.settings.options import Options, as_seed, as_share, check_count
from pagekin.engine.settings.progress import stage
from pagekin.engine.settings.signatures import with_options

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("id", "url", "kind", "score", "status")


@with_options
def detect(
    inputs: Any,
    *,
    model: Model | PathLike | None = None,
    threshold: float = THRESHOLD,
    seeds: PathLike | None = None,
    seeds_per_host: int | None = None,
    replace: bool = False,
    **options: Unpack[HubsDetectOptions],
) -> "pd.DataFrame":
    """Tell hubs from content. Returns a row for each page: `id`, `url`, `kind`, `score` and `status`.

    `kind` is `other` for logins, carts, forms, errors and shells; else `hub` when `score` reaches
    `threshold`; else `content`. An unusable page has none. Pages of one site inform one another.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        model: A model's file, or what `train` returns. By default it is the one that comes with pagekin.
        threshold: The least score of a hub, from 0 to 1.
        seeds: A file to write the hubs' URLs to, one a line, best first.
        seeds_per_host: The most seeds of one site.
        replace: Allows `seeds` to replace an input, or another file that holds pages.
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


@with_options
def train(
    inputs: Any,
    *,
    output: PathLike | None = None,
    replace: bool = False,
    label_file: ListSource | None = None,
    label_field: str | None = None,
    hub_label: str | Sequence[str] | None = None,
    seed: int | None = None,
    **options: Unpack[HubsOptions],
) -> Model:
    """Train a model on labelled pages. This needs the extra `pagekin[train]`.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        output: A file to save the model in.
        replace: Allows `output` to replace an input, or another file that holds pages.
        label_file: A table, or its file, with a column of ids or URLs and a column of labels. By default the
            pages hold their own labels.
        label_field: The field or column that holds the labels. The default is "kind". Pages with no label are
            left out.
        hub_label: The labels that mean a hub. By default a label is "hub" or "content".
        seed: The random seed. The default is 0.
    """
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


@with_options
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
    **options: Unpack[HubsOptions],
) -> "pd.DataFrame":
    """Measure how well a model finds the labelled hubs, or how well training does on unseen sites.

    There is a row for the network, for the vector alone, and for the verdict with templates; cross-validation
    adds link density and a random forest. The columns are `method`, `pages`, `hubs`, `macro_f1`, the
    `precision` and `recall` of hubs, and `accuracy`.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        model: A model's file, or what `train` returns. By default it is the one that comes with pagekin.
        folds: Cross-validate in so many folds of sites, in place of scoring `model`.
        by: A field. Each of its values gets its own rows, and is named in the column `part`.
        threshold: The least score of a hub, from 0 to 1.
        label_file: A table, or its file, with a column of ids or URLs and a column of labels. By default the
            pages hold their own labels.
        label_field: The field or column that holds the labels. The default is "kind". Pages with no label are
            left out.
        hub_label: The labels that mean a hub. By default a label is "hub" or "content".
        seed: The random seed of cross-validation. The default is 0.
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


def _settings(options: Mapping[str, Any], allowed: Sequence[str], model: Model) -> Options:
    settings = Options.of(options, allowed)
    return settings.replace(boilerplate=model.boilerplate) if settings.boilerplate is None else settings


def _checked_threshold(threshold: float | None) -> float:
    return THRESHOLD if threshold is None else as_share("threshold", threshold)
