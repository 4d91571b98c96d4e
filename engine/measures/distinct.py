"""Collapsing pages that are equal in all that the measure reads, and making their scorer."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.encoding.table import SETS
from pagekin.engine.pages.addresses import group_name
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Feature
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.measures import MEASURES
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Bytes, Int32s, Int64s
from pagekin.kernels.cpu.runs import digest_bytes, equal_bytes
from pagekin.kernels.cpu.spans import digest_sets, equal_sets
from pagekin.kernels.threads import run_ranges


class Distinct(NamedTuple):
    """The usable pages, in order of first row, with equal ones counted once."""

    scorer: Scorer
    rows: Int32s  # Each distinct page's first row in the corpus.
    weights: Int64s  # How many rows it stands for.
    partition: Int32s  # Its value of `group_by`, as a number.
    page_of: Int32s  # For each row of the corpus, its distinct page, or -1.


def _module(options: Options) -> Any:
    return import_module(f"pagekin.engine.measures.{MEASURES[options.measure].module}")


def features_of(options: Options) -> tuple[str, ...]:
    return tuple(_module(options).features(options))


def make_scorer(corpus: Corpus, rows: Int32s, options: Options, backend: Backend) -> Scorer:
    scorer: Scorer = _module(options).build(corpus, np.ascontiguousarray(rows, np.int32), options, backend)
    return scorer


def distinct_pages(corpus: Corpus, options: Options, backend: Backend) -> Distinct:
    usable = corpus.usable
    partition = partition_of(corpus, options.group_by)[usable]
    first = np.arange(len(usable))
    if MEASURES[options.measure].equal_pages_score_one:
        first = _first_equal(corpus, partition, options)
    is_first = first == np.arange(len(usable))
    page_of = np.full(len(corpus), -1, np.int32)
    page_of[usable] = (np.cumsum(is_first) - 1)[first]
    scorer = make_scorer(corpus, usable[is_first], options, backend)
    return Distinct(scorer, usable[is_first], np.bincount(page_of[usable]), partition[is_first], page_of)


def partition_of(corpus: Corpus, field: str | None) -> Int32s:
    if field is None:
        return np.zeros(len(corpus), np.int32)
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in group_names(corpus, field)], np.int32)


def group_names(corpus: Corpus, field: str | None) -> list[str]:
    """Values are compared as text, as formats differ in their types. Rows without one are a group too."""
    if not field:
        return [""] * len(corpus)
    return ["" if value is None else group_name(str(value)) for value in corpus.field(field)]


def _first_equal(corpus: Corpus, partition: Int32s, options: Options) -> Int64s:
    """For each usable page, the first that equals it. A digest proposes, and a comparison decides."""
    usable, names = corpus.usable, features_of(options)
    sets = [corpus.sets(name) for name in names if name in SETS]
    others = [_as_bytes(corpus.feature(name)) for name in names if name not in SETS]
    digests = partition.astype(np.uint64)

    def digest(start: int, stop: int) -> None:
        for tokens in sets:
            digest_sets(tokens.spans, usable[start:stop], digests[start:stop])
        for offsets, data in others:
            digest_bytes(offsets, data, usable[start:stop], digests[start:stop])

    run_ranges(digest, len(usable), options.threads, 16384)
    _, firsts, inverse = np.unique(digests, return_index=True, return_inverse=True)
    first: Int64s = firsts[inverse]
    later = np.flatnonzero(first != np.arange(len(first)))
    equal = partition[later] == partition[first[later]]
    left, right = usable[first[later]], usable[later]
    for tokens in sets:
        equal_sets(tokens.spans, left, right, np.zeros(len(tokens.hashes), np.int32), equal)
    for offsets, data in others:
        equal_bytes(offsets, data, left, right, equal)
    first[later[~equal]] = later[~equal]
    return first


def _as_bytes(feature: Feature) -> tuple[Int64s, Bytes]:
    if isinstance(feature, np.ndarray):
        return np.arange(len(feature) + 1) * feature[0].nbytes, feature.reshape(-1).view(np.uint8)
    return feature.offsets * feature.values.itemsize, feature.values.view(np.uint8)
