"""Running the encoders on batches of pages."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any, TypeVar

from pagekin.engine.encoding.summaries import summarise
from pagekin.engine.encoding.table import ENCODERS, SCANNER, SUMMARIES
from pagekin.engine.pages.batch import PageBatch
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.readers.batching import Batch
from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.settings.options import Options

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
    if "site" in names:
        names["host"] = None  # A file with no URL may have one.
    return tuple(name for name in names if name is not None and name not in OWN_FIELDS)


def encode_inputs(
    inputs: Any,
    features: tuple[str, ...],
    options: Options,
    fields: tuple[str, ...],
    work: Callable[[Corpus], T],
    whole: bool,
    encode: Callable[[Batch, tuple[str, ...], Options], Corpus] = encode_batch,
) -> Iterator[T]:
    """`whole` says that there are no other inputs, so a field that none of these has is a mistake."""

    def work_on(batch: Batch) -> T:
        return work(encode(batch, features, options))

    return read_inputs(inputs, options, work_on, fields, require_fields=whole)
