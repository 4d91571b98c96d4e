"""From whatever the user gave to a corpus."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import Any

from pagekin.engine.batch import PageBatch
from pagekin.engine.corpus import Corpus
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.summaries import summarise
from pagekin.engine.encoding.table import ENCODERS, SCANNER, SUMMARIES
from pagekin.engine.errors import PagekinError
from pagekin.engine.options import Options
from pagekin.engine.readers.pipeline import read_inputs

OWN_FIELDS = ("id", "url", "status")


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


def load_corpus(inputs: Any, features: Iterable[str], options: Options, fields: Iterable[str] = ()) -> Corpus:
    if isinstance(inputs, Corpus):
        corpus = inputs
    else:
        encode = partial(encode_batch, features=tuple(features), options=options)
        corpus = merge_corpora(read_inputs(inputs, options, encode, fields_to_read(options, fields)))
    require_pages(corpus)
    return corpus


def require_pages(corpus: Corpus) -> None:
    if not len(corpus.usable):
        reasons = Counter(corpus.rows.statuses) + corpus.rows.skipped
        found = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        raise PagekinError("no usable pages in the input" + (f" ({found})" if found else ""))
