"""From whatever the user gave to a corpus."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import chain
from typing import Any, TypeVar

from pagekin.engine.batch import PageBatch
from pagekin.engine.corpus import Corpus
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.summaries import summarise
from pagekin.engine.encoding.table import ENCODERS, SCANNER, SUMMARIES
from pagekin.engine.errors import PagekinError
from pagekin.engine.options import Options
from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.store.inputs import split_inputs
from pagekin.engine.tally import count_rows

T = TypeVar("T")

OWN_FIELDS = ("id", "url")


def encode_batch(batch: PageBatch, features: Iterable[str], options: Options) -> Corpus:
    wanted: dict[str, list[str]] = {SCANNER: []}
    for name in dict.fromkeys(features):
        wanted.setdefault(ENCODERS[name], []).append(name)
    encoded: dict[str, Any] = {}
    for module, names in wanted.items():
        encoded |= import_module(module).encode(batch, tuple(names), options)
    for name in [name for name in encoded if name in SUMMARIES]:
        encoded |= summarise(name, encoded[name])
    return Corpus(batch.rows, encoded)


def fields_to_read(options: Options, fields: Iterable[str] = ()) -> tuple[str, ...]:
    names = dict.fromkeys([*options.keep, options.group_by, *fields])
    return tuple(name for name in names if name is not None and name not in OWN_FIELDS)


def encode_inputs(
    inputs: Any,
    features: tuple[str, ...],
    options: Options,
    fields: tuple[str, ...],
    work: Callable[[Corpus], T],
    whole: bool,
) -> Iterator[T]:
    """`whole` says that there are no other inputs, so a field that none of these has is a mistake."""

    def encode(batch: PageBatch) -> T:
        return work(encode_batch(batch, features, options))

    return read_inputs(inputs, options, encode, fields, require_fields=whole)


def load_corpus(
    inputs: Any,
    features: Iterable[str],
    options: Options,
    fields: Iterable[str] = (),
    encode: Callable[..., Iterator[Any]] = encode_inputs,
) -> Corpus:
    corpus = inputs if isinstance(inputs, Corpus) else Inputs(inputs, encode).load(features, options, fields)
    require_pages(corpus)
    count_rows(corpus.rows.statuses, corpus.rows.skipped)
    return corpus


class Inputs:
    """Stored corpora and raw inputs, in any mix. `encode` is what becomes of the raw ones."""

    def __init__(self, inputs: Any, encode: Callable[..., Iterator[Any]] = encode_inputs) -> None:
        self._runs, self.stores = split_inputs(inputs)
        self._encode = encode

    def load(self, features: Iterable[str], options: Options, fields: Iterable[str] = ()) -> Corpus:
        shards = self.each_shard(features, options, fields, lambda shard: shard)
        if len(self.stores) < len(self._runs):
            return merge_corpora(shards)
        if sum(len(store.manifest.shards) for store in self.stores) == 1:
            (corpus,) = shards  # It has one table of names already, so its arrays can stay mapped.
            return corpus
        from pagekin.engine.store.joining import join_shards

        return join_shards(
            shards, sum((store.lengths() for store in self.stores), Counter()), options.threads
        )

    def each_shard(
        self, features: Iterable[str], options: Options, fields: Iterable[str], work: Callable[[Corpus], T]
    ) -> Iterator[T]:
        """`work` of each shard, in order. Every input is checked before any is read."""
        features, fields = tuple(dict.fromkeys(features)), fields_to_read(options, fields)
        for store in self.stores:
            store.require(features, fields, options)
            if len(self.stores) == len(self._runs):
                store.refuse_unused(options)
        results: list[Iterator[T]] = [
            map(work, run.shards(features, fields, options.strict))
            if any(run is store for store in self.stores)
            else self._encode(run, features, options, fields, work, not self.stores)
            for run in self._runs
        ]
        return results[0] if len(results) == 1 else chain.from_iterable(results)


def require_pages(corpus: Corpus) -> None:
    if not len(corpus.usable):
        raise no_pages(Counter(corpus.rows.statuses) + corpus.rows.skipped)


def no_pages(reasons: Counter[str]) -> PagekinError:
    found = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
    return PagekinError("no usable pages in the input" + (f" ({found})" if found else ""))
