"""Labelling new pages with saved templates, a shard at a time."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.measures.distinct import features_of
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import AssignOptions, ComputingOptions, names_of
from pagekin.engine.settings.options import CLUSTERING, SCORING, Options
from pagekin.engine.store.loading import Inputs, no_pages
from pagekin.engine.templates.finding import Finder, Found
from pagekin.engine.templates.page_table import page_columns
from pagekin.engine.templates.saved.contents import Saved
from pagekin.engine.templates.saved.folder import holds_templates

COMPUTING = names_of(ComputingOptions)
ASSIGNING = ("threshold", *COMPUTING)
# Pages that share the cost of building a scorer; fewer where a page's feature is its whole content.
LEAST_SHARD, LEAST_NCD_SHARD = 4096, 256


def options_for(saved: Saved, asked: Options) -> Options:
    """The saved method, with the reading and the back end that were asked for."""
    return asked.replace(**saved.options, page_types=saved.types is not None)


def for_saved(options: Mapping[str, Any]) -> Mapping[str, Any]:
    for name in (*SCORING, *CLUSTERING):
        if options.get(name) is not None and name not in ASSIGNING:
            raise UsageError(f"{name} is fixed when templates are saved; leave it out")
    return options


def refuse_templates(inputs: Any) -> None:
    """For calls that cluster unless they are given templates: as a first input, those would be ignored."""
    first = inputs[0] if isinstance(inputs, list | tuple) and inputs else inputs
    if isinstance(first, str | os.PathLike) and holds_templates(first):
        raise UsageError(
            f"{first} is saved templates, and not a crawl; give it as --with {first} (in Python, templates=)"
        )


def assigned_columns(saved: Saved, pages: Corpus, found: Found, keep: Collection[str]) -> dict[str, Any]:
    more: dict[str, Any] = {"nearest": found.nearest, "score": found.scores}
    more["name"] = list(map(saved.names.get, found.labels.tolist()))
    return page_columns(pages, found.labels, saved.sizes, np.empty(0, np.int32), keep, **more)


class Assigner:
    def __init__(self, saved: Saved, given: Mapping[str, Any]) -> None:
        asked = Options.of(given, names_of(AssignOptions))
        threshold = None if asked.threshold is None else asked.cut
        self.saved, self.options = saved, options_for(saved, asked)
        if threshold is not None:
            self.options = self.options.replace(threshold=threshold)
        self.finder = Finder(saved, self.options, threshold)
        self.counts: Counter[str] = Counter()  # Pages so far: assigned and unassigned.

    def tables(self, inputs: Any) -> Iterator[dict[str, Any]]:
        """The result in parts, in input order. Only a few shards' features are in memory at a time."""
        for shard, found in self.found(inputs):
            yield assigned_columns(self.saved, shard, found, self.options.keep)

    def found(
        self, inputs: Any, more_features: Iterable[str] = (), need_pages: bool = True
    ) -> Iterator[tuple[Corpus, Found]]:
        reasons: Counter[str] = Counter()
        for shard, found in self._each_found(inputs, (*features_of(self.options), *more_features)):
            shard.rows.tally()
            if not len(shard.usable):
                reasons += Counter(shard.rows.statuses) + shard.rows.skipped
            assigned = int((found.labels >= 0).sum())
            self.counts.update(assigned=assigned, unassigned=len(shard.usable) - assigned)
            if len(shard):
                yield shard, found
        if need_pages and not self.counts.total():
            raise no_pages(reasons)

    def _each_found(self, inputs: Any, features: tuple[str, ...]) -> Iterator[tuple[Corpus, Found]]:
        def look_up(shard: Corpus) -> tuple[Corpus, Found]:
            return shard, self.finder.find(shard)

        if isinstance(inputs, Corpus):
            return iter([look_up(inputs)])
        if self.finder.indexed:  # The threads that encode also look pages up.
            return Inputs(inputs).each_shard(features, self.options, (), look_up)
        least = LEAST_NCD_SHARD if self.options.measure == "ncd" else LEAST_SHARD
        shards = Inputs(inputs).each_shard(features, self.options, (), lambda shard: shard)
        return map(
            look_up, map(merge_corpora, _gathered(shards, max(least, len(self.saved.exemplars.corpus))))
        )


def _gathered(shards: Iterable[Corpus], pages: int) -> Iterator[list[Corpus]]:
    waiting, count = [], 0
    for shard in shards:
        waiting.append(shard)
        count += len(shard)
        if count >= pages:
            yield waiting
            waiting, count = [], 0
    if waiting:
        yield waiting


def joined(tables: Iterable[dict[str, Any]]) -> dict[str, Any]:
    parts = list(tables)
    return {
        name: np.concatenate([part[name] for part in parts])
        if isinstance(first, np.ndarray)
        else [value for part in parts for value in part[name]]
        for name, first in parts[0].items()
    }
