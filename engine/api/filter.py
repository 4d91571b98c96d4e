"""`pagekin.filter`."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pagekin.engine.api.cluster import cluster
from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.api.load import saved_in
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.files.output import PathLike
from pagekin.engine.filtering.choosing import KEPT, Choice, limit, words_of
from pagekin.engine.filtering.rereading import chosen_pages, repeatable
from pagekin.engine.filtering.writing import crawl_suffix, write_crawl
from pagekin.engine.guard.outputs import guard_output, refuse_rereading
from pagekin.engine.pages.batch import Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import CLUSTERING, READING, SCORING, Options, check_count
from pagekin.engine.templates.assigning import Assigner, assigned_columns, for_saved, joined, refuse_templates
from pagekin.engine.templates.notes import NOTES
from pagekin.kernels.arrays import Array

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Filtered:
    """What `pagekin.filter` wrote, and what it left out."""

    kept: int  #: The pages written.
    dropped: Counter[str]  #: The others, by reason: `over_limit`, `dropped`, `not_chosen` or `unusable`.
    _columns: dict[str, Any] = field(repr=False)
    _index: "pd.Index | None" = field(repr=False)

    @cached_property
    def pages(self) -> "pd.DataFrame":
        """A row for each input page, as from `cluster` or `assign`, with `kept` and the `reason` if not."""
        return page_frame(self._columns, self._index)


def filter(
    inputs: Any,
    output: PathLike,
    *,
    max_per_template: int | None = None,
    only: Any = None,
    drop: Any = None,
    templates: Any = None,
    replace: bool = False,
    **options: Any,
) -> Filtered:
    """Write the pages that are worth keeping to `output`, a WARC, JSON Lines or Parquet file, in input order.

    `max_per_template` keeps so many varied pages of each template, and every unclustered page. `only` and
    `drop` take templates' ids, names and notes, and "unclustered". The pages are clustered, with the options
    of `cluster`, unless `templates` gives saved ones; the options are then those of `assign`.
    """
    check_count("max_per_template", max_per_template)
    only, drop = words_of("only", only), words_of("drop", drop)
    crawl_suffix(output)
    refuse_templates(inputs)
    guard_output(output, inputs, replace=replace)
    refuse_rereading(output, inputs)
    with tempfile.TemporaryDirectory(prefix="pagekin-") as scratch:
        if templates is None:
            settings, label = (
                Options.of(options, (*READING, *SCORING, *CLUSTERING)),
                partial(_clustered, options),
            )
        else:
            assigner = Assigner(saved_in(templates), for_saved(options))
            settings, label = assigner.options, partial(_assigned, assigner)
        read = repeatable(inputs, Path(scratch))
        columns, reasons = label(read(), only, drop, max_per_template)
        kept = reasons == KEPT
        write_crawl(chosen_pages(read(), columns["id"], kept, settings), output, settings)
    columns |= {"kept": kept, "reason": [reason or None for reason in reasons.tolist()]}
    index = input_index(inputs, len(kept), settings)
    return Filtered(int(kept.sum()), Counter(reasons[~kept].tolist()), columns, index)


def _clustered(
    options: dict[str, Any], inputs: Any, only: Any, drop: Any, most: int | None
) -> tuple[dict[str, Any], Array]:
    """The table of pages, and each one's reason."""
    reads_notes = any(note in str(word) for word in (*(only or ()), *(drop or ())) for note in NOTES)
    result = cluster(inputs, describe=reads_notes and options.get("measure") is not None, **options)
    grouping = result._grouping
    notes = dict(enumerate(grouping.notes)) if reads_notes else {}
    choice = Choice(only, drop, dict.fromkeys(range(len(result.sizes))), notes)
    reasons = choice.reasons(grouping.corpus, result.labels)
    if most:
        limit(reasons, grouping.corpus, result.labels, grouping.options, most, grouping.distinct)
    return result.columns(), reasons


def _assigned(
    assigner: Assigner, inputs: Any, only: Any, drop: Any, most: int | None
) -> tuple[dict[str, Any], Array]:
    """Pages stream, unless a varied few must be chosen among all of them."""
    saved, tables, reasons = assigner.saved, [], []
    choice = Choice(only, drop, saved.names, saved.notes)

    def shards() -> Iterator[Corpus]:
        for shard, found in assigner.found(inputs, ("layout", "title", "signs") * choice.reads_notes):
            tables.append(assigned_columns(saved, shard, found, assigner.options.keep))
            reasons.append(choice.reasons(shard, found.labels))
            yield shard if most else Corpus(Rows(), {})

    corpus = merge_corpora(shards())
    columns, every = joined(tables), np.concatenate(reasons)
    if most:
        limit(every, corpus, columns["cluster"], assigner.options, most)
    return columns, every
