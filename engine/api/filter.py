"""`pagekin.filter`."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from pagekin.engine.api.cluster import cluster
from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.api.load import saved_in
from pagekin.engine.api.result import Clustering
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.files.output import PathLike
from pagekin.engine.filtering.choosing import DUPLICATE, KEPT, Choice, limit, without_duplicates, words_of
from pagekin.engine.filtering.rereading import chosen_pages, repeatable
from pagekin.engine.filtering.writing import crawl_suffix, write_crawl
from pagekin.engine.guard.outputs import guard_output, refuse_rereading
from pagekin.engine.pages.batch import Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.keywords import ClusteringOptions, names_of
from pagekin.engine.settings.options import Options, check_count
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.settings.tally import tallied
from pagekin.engine.templates.assigning import Assigner, assigned_columns, for_saved, joined, refuse_templates
from pagekin.engine.templates.notes import NOTES
from pagekin.kernels.arrays import Array

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Filtered:
    """What `pagekin.filter` wrote, and what it left out."""

    kept: int  #: The pages written.
    #: The others, by reason: `over_limit`, `dropped`, `not_chosen`, `duplicate` or `unusable`.
    dropped: Counter[str]
    _columns: dict[str, Any] = field(repr=False)
    _index: "pd.Index | None" = field(repr=False)

    @cached_property
    def pages(self) -> "pd.DataFrame":
        """A row for each input page, as from `cluster` or `assign`, with `kept` and the `reason` if not."""
        return page_frame(self._columns, self._index)


@with_options
def filter(
    inputs: Any,
    output: PathLike,
    *,
    max_per_template: int | None = None,
    only: Any = None,
    drop: Any = None,
    templates: Any = None,
    replace: bool = False,
    **options: Unpack[ClusteringOptions],
) -> Filtered:
    """Write the pages that are worth keeping to a new crawl, in input order.

    The pages are clustered as by `cluster`. With `templates` they are assigned as by `assign`, and only that
    function's options apply.

    Args:
        inputs: The pages: a path, markup, records, a table, or a list of those.
        output: A WARC, JSON Lines or Parquet file.
        max_per_template: Keep so many varied pages of each template, and every unclustered page.
        only: The templates to keep, by id, name or note. "unclustered" stands for the pages in none.
        drop: The templates to leave out, named likewise. "duplicates" stands for the pages whose main text is
            a copy of another's that is kept.
        templates: Saved templates: their folder, what `load` gives, or a `Clustering`. They take the place of
            clustering.
        replace: Allows `output` to replace an input, or another file that holds pages.
    """
    check_count("max_per_template", max_per_template)
    only, drop = words_of("only", only), words_of("drop", drop)
    crawl_suffix(output)
    refuse_templates(inputs)
    guard_output(output, inputs, replace=replace)
    refuse_rereading(output, inputs)
    with tempfile.TemporaryDirectory(prefix="pagekin-") as scratch:
        assigner = None if templates is None else Assigner(saved_in(templates), for_saved(options))
        settings = assigner.options if assigner else Options.of(options, names_of(ClusteringOptions))
        drop, drops_copies = without_duplicates(drop, assigner.saved.names if assigner else {})
        reads_notes = any(note in str(word) for word in (*(only or ()), *(drop or ())) for note in NOTES)
        asked, read = _Asked(only, drop, max_per_template, reads_notes), repeatable(inputs, Path(scratch))
        if drops_copies:
            columns, reasons = _without_copies(read(), asked, templates, assigner, options)
        elif assigner:
            columns, reasons = _assigned(assigner, read(), asked)
        else:
            describe = reads_notes and options.get("measure") is not None
            columns, reasons = _clustered(cluster(read(), describe=describe, **options), asked)
        kept = reasons == KEPT
        write_crawl(chosen_pages(read(), columns["id"], kept, settings), output, settings)
    columns |= {"kept": kept, "reason": [reason or None for reason in reasons.tolist()]}
    index = input_index(inputs, len(kept), settings)
    return Filtered(int(kept.sum()), Counter(reasons[~kept].tolist()), columns, index)


class _Asked(NamedTuple):
    only: Any
    drop: Any
    most: int | None
    reads_notes: bool
    mark_copies: Callable[[Array], None] = lambda reasons: None


def _without_copies(
    inputs: Any, asked: _Asked, templates: Any, assigner: Assigner | None, options: Mapping[str, Any]
) -> tuple[dict[str, Any], Array]:
    """Only pages that are otherwise kept are compared, so that no text loses its last page."""
    from pagekin.engine.api.extract import Extraction
    from pagekin.engine.duplicates.groups import copies_among

    def mark_copies(reasons: Array) -> None:
        pages = zip(extraction._plain_texts(), reasons.tolist(), strict=True)
        texts = (page if reason == KEPT else ("", "") for page, reason in pages)
        reasons[copies_among(texts, extraction._options)] = DUPLICATE

    asked, kind = asked._replace(mark_copies=mark_copies), "text" if assigner else None
    with Extraction(
        inputs, templates=templates, kind=kind, describe=asked.reads_notes, **options
    ) as extraction:
        if extraction.clustering:
            return _clustered(extraction.clustering, asked)
        assert assigner
        with tallied():  # The pages have been counted once.
            return _assigned(assigner, extraction._crawl.corpus, asked)


def _clustered(result: Clustering, asked: _Asked) -> tuple[dict[str, Any], Array]:
    """The table of pages, and each one's reason."""
    only, drop, most, reads_notes, mark_copies = asked
    grouping = result._grouping
    notes = dict(enumerate(grouping.notes)) if reads_notes else {}
    choice = Choice(only, drop, dict.fromkeys(range(len(result.sizes))), notes)
    reasons = choice.reasons(grouping.corpus, result.labels)
    mark_copies(reasons)
    if most:
        limit(reasons, grouping.corpus, result.labels, grouping.options, most, grouping.distinct)
    return result.columns(), reasons


def _assigned(assigner: Assigner, inputs: Any, asked: _Asked) -> tuple[dict[str, Any], Array]:
    """Pages stream, unless a varied few must be chosen among all of them."""
    only, drop, most, _, mark_copies = asked
    saved, tables, reasons = assigner.saved, [], []
    choice = Choice(only, drop, saved.names, saved.notes)

    def shards() -> Iterator[Corpus]:
        for shard, found in assigner.found(inputs, ("layout", "title", "signs") * choice.reads_notes):
            tables.append(assigned_columns(saved, shard, found, assigner.options.keep))
            reasons.append(choice.reasons(shard, found.labels))
            yield shard if most else Corpus(Rows(), {})

    corpus = merge_corpora(shards())
    columns, every = joined(tables), np.concatenate(reasons)
    mark_copies(every)
    if most:
        limit(every, corpus, columns["cluster"], assigner.options, most)
    return columns, every
