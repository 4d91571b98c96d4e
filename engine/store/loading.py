"""From whatever the user gave, stored or raw, to a corpus."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.run import encode_inputs, fields_to_read
from pagekin.engine.encoding.table import SETS
from pagekin.engine.encoding.versions import layout_version, versions_of
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.inputs import split_inputs
from pagekin.engine.store.planning import files_of

if TYPE_CHECKING:
    from pagekin.engine.store.reading import Store

T = TypeVar("T")


def load_corpus(inputs: Any, features: Iterable[str], options: Options, fields: Iterable[str] = ()) -> Corpus:
    pages, options = open_inputs(inputs, options)
    corpus = pages if isinstance(pages, Corpus) else pages.load(features, options, fields)
    require_pages(corpus)
    corpus.rows.tally()
    return corpus


def open_inputs(inputs: Any, options: Options) -> "tuple[Corpus | Inputs, Options]":
    """What to load, and options that encode new pages as the stored corpora among the inputs were."""
    if isinstance(inputs, Corpus):
        return inputs, options
    pages = inputs if isinstance(inputs, Inputs) else Inputs(inputs)
    return pages, pages.with_stored_rules(options)


class Inputs:
    """Stored corpora and raw inputs, in any mix. `encode` reads the raw ones, and `open_store` the others."""

    def __init__(
        self,
        inputs: Any,
        encode: Callable[..., Iterator[Any]] = encode_inputs,
        open_store: Callable[..., Iterator[Any]] = lambda store, *asked: store.shards(*asked),
    ) -> None:
        self._runs, self.stores = split_inputs(inputs)
        self._encode, self._open_store = encode, open_store

    def encoded_by(self, encode: Callable[..., Corpus]) -> Self:
        """The same inputs, with `encode` in place of `encode_batch` for the raw ones."""
        changed = copy(self)
        changed._encode = partial(encode_inputs, encode=encode)
        return changed

    def with_stored_rules(self, options: Options) -> Options:
        """Unless the options name a version of layout, they get the oldest that the stored corpora hold."""
        versions = [store.recipe.features["layout"] for store in self.stores]
        return options.replace(layout_version=options.layout_version or min(versions, default=None))

    def size(self) -> int:
        """The bytes of the files and stored corpora. Pages in memory or from a pipe count for nothing."""
        raw = (files_of(run) or () for run in self._runs if not any(run is store for store in self.stores))
        stored = (store.manifest.shards for store in self.stores)
        return sum(max(0, file.size) for files in chain(raw, stored) for file in files)

    def load(self, features: Iterable[str], options: Options, fields: Iterable[str] = ()) -> Corpus:
        features = tuple(features)
        shards = self.each_shard(features, options, fields, lambda shard: shard)
        if len(self.stores) < len(self._runs) or self._of_other_rules(features, options):
            describes = set(SETS) <= set(features)  # Which would unpack the sets again.
            return merge_corpora(shards, packed=not describes, jobs=options.threads)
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
        """`work` of each shard, in order. Every input is checked before any is read.

        Features that came with version 2 of layout are left out where the pages are of version 1, and
        marks where a stored corpus has none.
        """
        options = self.with_stored_rules(options)
        if not all("marks" in store.recipe.features for store in self.stores):
            features = [name for name in features if name != "marks"]
        names, fields = tuple(versions_of(features, options)), fields_to_read(options, fields)
        for store in self.stores:
            store.require(names, fields, options)
            if len(self.stores) == len(self._runs):
                store.refuse_unused(options)

        def shards_of(run: Any) -> Iterator[T]:
            if not any(run is store for store in self.stores):
                return self._encode(run, names, options, fields, work, not self.stores)
            if run not in self._of_other_rules(names, options):
                return self._open_store(run, names, fields, options.strict, work)
            as_stored = options.replace(**run.recipe.options)
            return self._encode(
                run.raw_inputs(layout_version(options)), names, as_stored, fields, work, False
            )

        results = [shards_of(run) for run in self._runs]
        return results[0] if len(results) == 1 else chain.from_iterable(results)

    def _of_other_rules(self, features: Collection[str], options: Options) -> "list[Store]":
        """The stored corpora whose layout cannot be compared with what these options encode."""
        version = layout_version(self.with_stored_rules(options))
        return [
            store
            for store in self.stores
            if "layout" in features and store.recipe.features["layout"] != version
        ]


def require_pages(corpus: Corpus) -> None:
    if not len(corpus.usable):
        raise no_pages(Counter(corpus.rows.statuses) + corpus.rows.skipped)


def no_pages(reasons: Counter[str]) -> PagekinError:
    found = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
    return PagekinError("no usable pages in the input" + (f" ({found})" if found else ""))
