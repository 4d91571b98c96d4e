"""Classifying a list of any length, a chunk at a time."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pagekin.engine.pages.batch import OK
from pagekin.engine.readers.lists.reading import CHUNK_ROWS, URLS, Column, ListSource, stream_list
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.progress import stage
from pagekin.engine.urls.categories import read_categories
from pagekin.engine.urls.model import Model
from pagekin.engine.urls.model_file import is_model_file, load_model
from pagekin.engine.urls.taxonomy import UNKNOWN, Match, Taxonomy
from pagekin.engine.urls.text import NOT_A_URL, UrlText, url_text

_RESULT_COLUMNS = ("url", "label", "score", "path", "out_of_scope", "status")
_MOST_SUMS = 1 << 22  # In a chunk, which is shorter where there are very many classes.
_log = logging.getLogger("pagekin")


def open_model(model: Any) -> Model | Taxonomy:
    """From a fitted estimator, a model file, or a category table."""
    if hasattr(model, "fit"):
        if not isinstance(fitted := getattr(model, "model_", None), Model):
            raise UsageError("the model must be a UrlClassifier that has been fitted")
        return fitted
    if isinstance(model, str | os.PathLike):
        if is_model_file(model):
            return load_model(model)
        if model != "-" and not Path(model).exists():
            raise UsageError(f"cannot read {model}: no such file")
    return Taxonomy(read_categories(model))


def labelled_chunks(
    model: Model | Taxonomy, source: ListSource, url_field: str | None, keep: Sequence[str], jobs: int
) -> Iterator[dict[str, Any]]:
    """A row for each row of the list. A kept column whose name the result uses gets the prefix `input_`."""
    kept = [Column(f"input_{name}" if name in _RESULT_COLUMNS else name, ()).named(name) for name in keep]
    size = (
        CHUNK_ROWS if isinstance(model, Taxonomy) else min(CHUNK_ROWS, 1 + _MOST_SUMS // len(model.classes))
    )
    total = unusable = abstained = first_line = 0
    with stage("classify") as advance:
        for rows in stream_list(source, [URLS.named(url_field), *kept], size):
            texts = [url_text(url) for url in rows["url"]]
            results = _placed(model, texts) if isinstance(model, Taxonomy) else _predicted(model, texts, jobs)
            unknown = results.pop("unknown", [False] * len(rows))
            statuses = [
                (UNKNOWN if odd else OK) if text else NOT_A_URL
                for text, odd in zip(texts, unknown, strict=True)
            ]
            abstained += sum(unknown)
            if count := statuses.count(NOT_A_URL):
                first_line = first_line or rows.lines[statuses.index(NOT_A_URL)]
            total, unusable = total + len(rows), unusable + count
            yield {"url": rows["url"], **results, "status": statuses, **{c.name: rows[c.name] for c in kept}}
            advance(len(rows))
    _log.info("Classified %s of %s rows", f"{total - unusable:,}", f"{total:,}")
    if abstained:
        _log.info("%s unknown: unlike any URL that the model learned", f"{abstained:,}")
    if unusable:
        _log.warning("%s with the status %r, the first on line %d", f"{unusable:,}", NOT_A_URL, first_line)


def _predicted(model: Model, texts: list[UrlText | None], jobs: int) -> dict[str, Any]:
    usable = np.fromiter(map(bool, texts), bool, len(texts))
    verdicts = model.judge([text for text in texts if text], jobs)
    labels, scores = np.full(len(texts), None, object), np.full(len(texts), np.nan)
    unknown = np.zeros(len(texts), bool)
    labels[usable] = np.array(model.classes, object)[verdicts.winners]
    scores[usable], unknown[usable] = verdicts.chances.max(axis=1).round(4), verdicts.unknown
    # A word among numbers would turn the whole column into text for whoever reads the table.
    labels[unknown], scores[unknown] = UNKNOWN if isinstance(model.classes[0], str) else None, np.nan
    return {"label": labels.tolist(), "score": scores, "unknown": unknown.tolist()}


def _placed(taxonomy: Taxonomy, texts: list[UrlText | None]) -> dict[str, Any]:
    matches = [taxonomy.match(text) if text else Match(None, 0, True) for text in texts]
    places = [match.category for match in matches]
    labels = [UNKNOWN if place is None else taxonomy.categories[place].label for place in places]
    return {
        "label": [label if text else None for label, text in zip(labels, texts, strict=True)],
        "score": np.array(
            [m.points if text else np.nan for m, text in zip(matches, texts, strict=True)], float
        ),
        "path": [None if place is None else taxonomy.paths[place] for place in places],
        "out_of_scope": np.array([match.out_of_scope for match in matches], bool),
    }
