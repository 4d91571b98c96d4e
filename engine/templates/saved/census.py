"""What a template's pages were like: how many held each part, and where they were."""

import zlib
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
import orjson

from pagekin.engine.encoding.scanner.class_shapes import shapes_of
from pagekin.engine.encoding.versions import versions_of
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.hosts import site_of
from pagekin.engine.pages.subset import take_spans
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.notes import spaced
from pagekin.engine.templates.url_patterns import path_and_query
from pagekin.kernels.arrays import Array

FEATURES = ("layout", "classes")
PAGES_COUNTED, ADDRESSES_KEPT = 100, 32
RARE = 0.1  # A part that no more than this share of the pages hold is left out, unless they are few.

Address = tuple[str, str]  # A site, and a path with its query.


class Census(NamedTuple):
    pages: int
    parts: dict[
        str, dict[str, int]
    ]  # For a feature and its version, such as "classes 1", each part's holders.
    addresses: list[Address]
    of_exemplars: bool = False  # Which are chosen for being odd, and so say less of what is usual.

    def packed(self) -> bytes:
        return zlib.compress(orjson.dumps(tuple(self)), 1)

    @classmethod
    def unpacked(cls, packed: bytes) -> "Census":
        pages, parts, addresses, of_exemplars = orjson.loads(zlib.decompress(packed))
        return cls(pages, parts, list(map(tuple, addresses)), of_exemplars)

    def plus(self, other: "Census") -> "Census":
        shared = self.parts.keys() & other.parts.keys()
        parts = {
            kind: dict(Counter(self.parts[kind]) + Counter(other.parts[kind])) for kind in sorted(shared)
        }
        addresses = _thinned(self.addresses + other.addresses)
        return Census(self.pages + other.pages, parts, addresses, self.of_exemplars or other.of_exemplars)


class CensusTaker:
    """Counts whichever of `FEATURES` the corpus has."""

    def __init__(self, corpus: Corpus, options: Options) -> None:
        self._corpus = corpus
        self._versions = versions_of([name for name in FEATURES if name in corpus.features], options)
        self._layout_name = cache(corpus.tokens("layout").name) if "layout" in self._versions else None
        # Classes go by their shapes, so that neither a page's own number nor a new build makes a new part.
        self._shapes = shapes_of(corpus.tokens("classes")) if "classes" in self._versions else None

    def of(self, rows: Array) -> Census:
        rows = np.array(spaced(rows, PAGES_COUNTED), np.int64)
        parts = {f"{name} {version}": self._holders(name, rows) for name, version in self._versions.items()}
        urls = [self._corpus.rows.urls[row] for row in spaced(rows, ADDRESSES_KEPT)]
        addresses = [(site, _as_text(path_and_query(url))) for url in urls if url and (site := site_of(url))]
        return Census(len(rows), parts, _thinned([(_as_text(site), path) for site, path in addresses]))

    def _holders(self, feature: str, rows: Array) -> dict[str, int]:
        tokens = self._corpus.tokens(feature)
        lengths = tokens.offsets[rows + 1] - tokens.offsets[rows]
        values = take_spans(tokens.values, tokens.offsets[rows], lengths).values.astype(np.int64)
        if feature == "classes":
            assert self._shapes
            shapes, names = self._shapes
            values = np.unique(shapes[values] * len(rows) + np.repeat(np.arange(len(rows)), lengths)) // len(
                rows
            )
        else:
            values = values[tokens.name_offsets[values + 1] > tokens.name_offsets[values]]
        found, counts = np.unique(values, return_counts=True)
        common = counts > RARE * len(rows)
        name_of = (lambda shape: "." + names[shape]) if feature == "classes" else self._layout_name
        assert name_of
        return dict(sorted(zip(map(name_of, found[common].tolist()), counts[common].tolist(), strict=True)))


def _thinned(addresses: list[Address]) -> list[Address]:
    distinct = list(dict.fromkeys(addresses))
    return [distinct[place] for place in spaced(np.arange(len(distinct)), ADDRESSES_KEPT)]


def _as_text(text: str) -> str:
    return text[:500].encode(errors="backslashreplace").decode()
