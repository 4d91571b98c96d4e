"""From whatever the user gave, stored or raw, to a corpus."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar

from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.run import encode_inputs, fields_to_read
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.inputs import split_inputs

T = TypeVar("T")


def load_corpus(
    inputs: Any,
    features: Iterable[str],
    options: Options,
    fields: Iterable[str] = (),
    encode: Callable[..., Iterator[Any]] = encode_inputs,
) -> Corpus:
    corpus = inputs if isinstance(inputs, Corpus) else Inputs(inputs, encode).load(features, options, fields)
    require_pages(corpus)
    corpus.rows.tally()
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
