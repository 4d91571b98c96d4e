"""`pagekin.compare`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Unpack

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.run import encode_batch
from pagekin.engine.measures.distinct import features_of, make_scorer
from pagekin.engine.pages.addresses import without_credentials
from pagekin.engine.pages.batch import OK, PageBatch, Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.keywords import CompareOptions, names_of
from pagekin.engine.settings.measures import MEASURES
from pagekin.engine.settings.options import READERS, Options
from pagekin.engine.settings.signatures import with_options
from pagekin.kernels.arrays import Array, offsets_of

OPTIONS = names_of(CompareOptions)
PARTS = ("layout", "classes", "tags")


class Parts(NamedTuple):
    """Names, in the order in which the pages have them, with how often each occurs."""

    shared: dict[str, int]
    only_a: dict[str, int]
    only_b: dict[str, int]


@dataclass(frozen=True)
class Comparison:
    """Two pages' scores, and the reasons for them."""

    ids: tuple[str, str]
    scores: dict[str, float]  #: By measure.
    unscored: dict[str, str]  #: Why a measure has no score, such as trees too large for the memory limit.
    layout: Parts
    classes: Parts
    tags: Parts
    vectors: Array | None  #: The PageToVec arrays, if `vector` is among the measures.

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `compare --json` prints them."""
        return {
            "ids": list(self.ids),
            "scores": self.scores,
            "unscored": self.unscored,
            **{name: getattr(self, name)._asdict() for name in PARTS},
            "vectors": None if self.vectors is None else self.vectors.tolist(),
        }

    def __repr__(self) -> str:
        return f"<Comparison: {', '.join(f'{name} {score:.3f}' for name, score in self.scores.items())}>"


@with_options
def compare(
    a: Any, b: Any, *, measure: str | Sequence[str] | None = None, **options: Unpack[CompareOptions]
) -> Comparison:
    """Score two pages, and list what they share and what they do not.

    Args:
        a: A page, as a path or markup.
        b: The other page.
        measure: The measure, or the measures, to score by. By default it is all of them.
    """
    names = list(MEASURES) if measure is None else [measure] if isinstance(measure, str) else list(measure)
    settings = _settings_for(names, options)
    both = _as_one_batch([_single_page(page, next(iter(settings.values()))) for page in (a, b)])
    corpus = _encode(both, PARTS, Options())
    # One pair is no work for a GPU, so it is used only on request.
    backends = {
        name: choose_backend(each if options.get("backend") or each.devices else each.replace(backend="cpu"))
        for name, each in settings.items()
    }
    scores, unscored, vectors = {}, {}, None
    for name, each in settings.items():
        try:
            encoded = (
                corpus if set(features_of(each)) <= set(PARTS) else _encode(both, features_of(each), each)
            )
            scorer = make_scorer(encoded, encoded.usable, each, backends[name])
            scores[name] = float(scorer.pairs(np.array([0], np.int32), np.array([1], np.int32))[0])
            vectors = encoded.features.get("vector", vectors)
        except PagekinError as error:
            if measure is not None:
                raise
            unscored[name] = str(error)
    first, second = map(without_credentials, corpus.rows.ids)
    layout, classes, tags = (_parts(corpus, name) for name in PARTS)
    return Comparison(
        (first, second),
        scores,
        unscored,
        layout,
        classes,
        tags,
        None if vectors is None else np.asarray(vectors),
    )


def _settings_for(names: list[str], options: Mapping[str, Any]) -> dict[str, Options]:
    """An option of one measure goes to that measure alone, and is refused if none of `names` takes it."""
    if not names:
        raise UsageError("name at least one measure")
    takers = {
        key: [name for name in names if name in readers]
        for key, (kind, readers) in READERS.items()
        if kind == "measure"
    }
    takers["devices"] = [name for name in names if name in MEASURES and MEASURES[name].on_gpu]
    takers["backend"] = takers["devices"] if options.get("backend") == "cuda" else names
    return {
        name: Options.of(
            {key: value for key, value in options.items() if name in (takers.get(key) or names)}
            | {"measure": name},
            (*OPTIONS, "measure"),
        )
        for name in names
    }


def _single_page(page: Any, options: Options) -> tuple[str, bytes]:
    def first_two(batch: PageBatch) -> list[tuple[str, str, bytes]]:
        rows = encode_batch(batch, (), options).rows
        return [(rows.ids[i], rows.statuses[i], batch.markup(i)) for i in range(min(2, len(rows)))]

    found: list[tuple[str, str, bytes]] = []
    name = "the markup" if isinstance(page, bytes) or "<" in str(page) else str(page)
    for pages in read_inputs([page], options, first_two):
        found += pages
        if len(found) > 1:
            raise UsageError(f"{name} holds several pages, and compare takes one; try matrix or neighbors")
    if not found or found[0][1] != OK:
        raise PagekinError(f"{name} is not a usable page" + (f": {found[0][1]}" if found else ""))
    return found[0][0], found[0][2]


def _as_one_batch(pages: list[tuple[str, bytes]]) -> PageBatch:
    offsets = offsets_of(np.array([len(markup) for _, markup in pages]))
    data = np.frombuffer(b"".join(markup for _, markup in pages), np.uint8)
    rows = Rows([name for name, _ in pages], [None, None], [OK, OK])
    return PageBatch(rows, data, offsets[:-1], offsets[1:], "compare", [0, 1])


def _encode(both: PageBatch, features: Sequence[str], options: Options) -> Corpus:
    """A page that one encoder refuses stays usable for the others."""
    corpus = encode_batch(replace(both, rows=replace(both.rows, statuses=[OK, OK])), features, options)
    for name, status in zip(corpus.rows.ids, corpus.rows.statuses, strict=True):
        if status != OK:
            raise PagekinError(f"{name} cannot be encoded for this measure: {status}")
    return merge_corpora([corpus])


def _parts(corpus: Corpus, feature: str) -> Parts:
    tokens = corpus.tokens(feature)
    sides = [Counter(tokens.names(page)) for page in (0, 1)]
    return Parts(dict(sides[0] & sides[1]), dict(sides[0] - sides[1]), dict(sides[1] - sides[0]))
