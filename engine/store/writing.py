"""Encoding one part into shards, with a receipt after each so that a kill loses little."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import chain, islice
from typing import Any, NamedTuple

from pagekin.engine.encoding.fields import fields_found
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.run import encode_batch
from pagekin.engine.encoding.summaries import stored_bits
from pagekin.engine.encoding.table import ENCODERS, SCANNER
from pagekin.engine.files.container import DamageError
from pagekin.engine.pages.batch import OK, PageBatch
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.readers.statuses import UNREADABLE
from pagekin.engine.settings.options import Options
from pagekin.engine.store.folder import Folder
from pagekin.engine.store.manifest import (
    EXTRA_FEATURES,
    Part,
    Recipe,
    read_receipt,
    write_receipt,
)
from pagekin.engine.store.shard import (
    FIELD,
    REFUSED,
    arrays_of,
    check_contents,
    check_sizes,
    write_shard,
)

SHARD_BYTES = 128 << 20  # A shard ends with the batch that takes it past this.
ROW_BYTES = 256  # A guess at an id, a URL and a few fields.


class _Encoded(NamedTuple):
    key: str
    corpus: Corpus | None  # None if a shard holds the batch already.
    found: list[str]


class _DivergedError(Exception):
    """The readers did not cut the files into the same batches as before the kill."""


def encode_part(
    folder: Folder,
    part: Part,
    recipe: Recipe,
    inputs: Any,
    options: Options,
    read: Callable[..., Iterator[Any]] = read_inputs,
) -> Part:
    """Goes on from the part's receipt, if it has one. `read` is called as `read_inputs` is."""
    batches = partial(read, inputs, options, fields=recipe.fields, require_fields=False)
    earlier = read_receipt(folder, part.digest)
    if earlier and is_sound(folder, earlier, folder.sizes(), options.strict):
        try:
            return earlier if earlier.batches is None else _go_on(folder, earlier, recipe, options, batches)
        except _DivergedError:
            pass
    return _go_on(folder, Part(part.first, part.files, part.digest), recipe, options, batches)


def is_sound(folder: Folder, part: Part, sizes: dict[str, int], strict: bool) -> bool:
    """Whether its shards can stay. A file that could not be read gets another try."""
    return not (UNREADABLE in part.unusable or (strict and part.unusable)) and is_intact(folder, part, sizes)


def is_intact(folder: Folder, part: Part, sizes: dict[str, int]) -> bool:
    try:
        check_sizes(part.shards, sizes)
        for shard in part.shards if folder.is_local else ():
            check_contents(folder, shard)
    except DamageError:
        return False
    return True


def _go_on(folder: Folder, part: Part, recipe: Recipe, options: Options, batches: Callable[..., Any]) -> Part:
    keys = part.batches = part.batches or []
    stored = frozenset(keys)

    def encode(batch: PageBatch) -> _Encoded:
        place = batch.source, batch.positions[:1], batch.positions[-1:], len(batch.rows), batch.rows.skipped
        key = hashlib.blake2b(ascii(place).encode(), digest_size=8).hexdigest()
        corpus = None if key in stored and batch.rows else _encode(batch, recipe, options)
        return _Encoded(key, corpus, fields_found(batch, recipe.fields, options))

    def one_shard(results: Iterator[_Encoded]) -> Iterator[Corpus]:
        size = 0
        for key, corpus, found in results:
            if corpus is None:
                raise _DivergedError
            keys.append(key)
            part.found = list(dict.fromkeys(part.found + found))
            size += ROW_BYTES * len(corpus) + sum(array.nbytes for _, array in arrays_of(corpus))
            yield corpus
            if size >= SHARD_BYTES:
                return

    with closing(batches(encode)) as results:
        if [result.key for result in islice(results, len(keys))] != keys:
            raise _DivergedError
        for first in results:
            _add_shard(folder, part, merge_corpora(one_shard(chain([first], results))))
    part.batches = None
    write_receipt(folder, part)
    return part


def _add_shard(folder: Folder, part: Part, corpus: Corpus) -> None:
    folder.check_lock()
    part.shards.append(write_shard(folder, corpus))
    part.pages += len(corpus)
    unusable = Counter(status for status in corpus.rows.statuses if status != OK)
    part.unusable = dict(Counter(part.unusable) + unusable)
    part.skipped = dict(Counter(part.skipped) + corpus.rows.skipped)
    write_receipt(folder, part)


def _encode(batch: PageBatch, recipe: Recipe, options: Options) -> Corpus:
    """A page that one encoder refuses stays usable for the features of the others."""
    scanned = [name for name in recipe.features if ENCODERS[name] == SCANNER]
    encoded = encode_batch(batch, scanned, options)
    features, rows = dict(encoded.features) | stored_bits(encoded), batch.rows
    columns = {FIELD + name: values for name, values in rows.fields.items()}
    for names in EXTRA_FEATURES.values():
        if names[0] in recipe.features:
            own = replace(rows, statuses=rows.statuses.copy())
            features |= import_module(ENCODERS[names[0]]).encode(replace(batch, rows=own), names, options)
            if own.statuses != rows.statuses:
                refusals = [None if status == OK else status for status in own.statuses]
                columns |= {REFUSED + name: refusals for name in names}
    return Corpus(replace(rows, fields=columns), features)
