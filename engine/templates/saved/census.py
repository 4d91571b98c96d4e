"""What a template's pages were like: how many held each part, and where they were."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import orjson
from isal import isal_zlib

from pagekin.engine.encoding.scanner.class_shapes import shapes_of
from pagekin.engine.encoding.versions import versions_of
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.hosts import site_of
from pagekin.engine.pages.subset import take_spans
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.notes import spaced, title_of
from pagekin.engine.templates.url_patterns import path_and_query
from pagekin.kernels.arrays import Array

FEATURES = ("layout", "classes")
PAGES_COUNTED, ADDRESSES_KEPT = 100, 32
TEMPLATES_AT_ONCE = 64
RARE = 0.1  # A part that no more than this share of the pages hold is left out, unless they are few.

T = TypeVar("T")
Address = tuple[str, str]  # A site, and a path with its query.


class Census(NamedTuple):
    pages: int
    parts: dict[str, dict[str, int]]  # By feature and version, such as "classes 1": each part's holders.
    addresses: list[Address]
    of_exemplars: bool = False  # Which are chosen for being odd, and so say less of what is usual.
    title: str = ""  # Of one of the pages, to know the template by once it is gone.

    def packed(self) -> bytes:
        return isal_zlib.compress(orjson.dumps(tuple(self)), 1)

    @classmethod
    def unpacked(cls, packed: bytes) -> "Census":
        pages, parts, addresses, of_exemplars, *title = orjson.loads(isal_zlib.decompress(packed))
        counts = [count for holders in parts.values() for count in holders.values()]
        if not all(type(count) is int and 0 < count <= pages < 1 << 31 for count in (pages, *counts)):
            raise ValueError("its counts of pages do not fit together")
        addresses = [(str(site), str(path)) for site, path in addresses]
        return cls(pages, parts, addresses, bool(of_exemplars), "".join(map(str, title)))

    def plus(self, other: "Census") -> "Census":
        shared = self.parts.keys() & other.parts.keys()
        parts = {
            kind: dict(Counter(self.parts[kind]) + Counter(other.parts[kind])) for kind in sorted(shared)
        }
        # Each side keeps its half, so adding the same pages again changes nothing.
        earlier = [address for address in self.addresses if address not in other.addresses]
        later = _some(other.addresses, max(ADDRESSES_KEPT // 2, ADDRESSES_KEPT - len(earlier)))
        addresses = _some(earlier, ADDRESSES_KEPT - len(later)) + later
        of_exemplars = self.of_exemplars or other.of_exemplars
        return Census(self.pages + other.pages, parts, addresses, of_exemplars, self.title or other.title)


class CensusTaker:
    """Counts whichever of `FEATURES` the corpus has."""

    def __init__(self, corpus: Corpus, options: Options) -> None:
        self._corpus = corpus
        self._versions = versions_of([name for name in FEATURES if name in corpus.features], options)
        # Classes go by their shapes, so that neither a page's own number nor a new build makes a new part.
        self._shapes = shapes_of(corpus.tokens("classes")) if "classes" in self._versions else None
        self._names: dict[str, tuple[Array, Array]] = {}  # Those decoded so far, and which they are.

    def of(self, rows: Array) -> Census:
        return next(self.of_each([rows]))

    def of_each(self, templates: Sequence[Array]) -> Iterator[Census]:
        """Given each one's rows. Several are counted at once, as a NumPy call costs more than a page."""
        for start in range(0, len(templates), TEMPLATES_AT_ONCE):
            samples = [spaced(rows, PAGES_COUNTED) for rows in templates[start : start + TEMPLATES_AT_ONCE]]
            holders = {
                f"{name} {each}": self._holders(name, samples) for name, each in self._versions.items()
            }
            for rows in samples:
                parts = {kind: next(counts) for kind, counts in holders.items()}
                title = _as_text(title_of(self._corpus, rows[0])) if rows else ""
                yield Census(len(rows), parts, self._addresses(rows), title=title)

    def _addresses(self, rows: list[int]) -> list[Address]:
        urls = (self._corpus.rows.cited(row)[1] for row in _some(rows))
        return _thinned(
            [
                (_as_text(site), _as_text(path_and_query(url)))
                for url in urls
                if url and (site := site_of(url))
            ]
        )

    def _holders(self, feature: str, samples: list[list[int]]) -> Iterator[dict[str, int]]:
        tokens, rows = self._corpus.tokens(feature), np.fromiter(chain.from_iterable(samples), np.int64)
        lengths, sizes = tokens.offsets[rows + 1] - tokens.offsets[rows], np.array(list(map(len, samples)))
        values = take_spans(tokens.values, tokens.offsets[rows], lengths).values.astype(np.int64)
        pages = np.repeat(np.arange(len(rows)), lengths)
        if feature == "classes":
            assert self._shapes
            pages, values, _ = _distinct_pairs(pages, self._shapes[0][values])
        owners, parts, counts = _distinct_pairs(np.repeat(np.arange(len(sizes)), sizes)[pages], values)
        kept = counts > RARE * sizes[owners]
        if feature == "layout":
            kept &= tokens.name_offsets[parts + 1] > tokens.name_offsets[parts]
        names, numbers = self._names_of(feature, parts[kept]), counts[kept].tolist()
        for start, stop in pairwise(np.searchsorted(owners[kept], np.arange(len(sizes) + 1)).tolist()):
            yield dict(zip(names[start:stop], numbers[start:stop], strict=True))

    def _names_of(self, feature: str, parts: Array) -> list[str]:
        tokens = self._corpus.tokens(feature)
        if feature not in self._names:
            self._names[feature] = np.empty(len(tokens.hashes), object), np.zeros(len(tokens.hashes), bool)
        names, known = self._names[feature]
        new = np.unique(parts[~known[parts]])
        if feature == "classes":
            assert self._shapes
            names[new] = ["." + self._shapes[1][shape] for shape in new.tolist()]
        else:
            starts = tokens.name_offsets[new]
            offsets, letters = take_spans(tokens.name_bytes, starts, tokens.name_offsets[new + 1] - starts)
            text = letters.tobytes()
            names[new] = [text[a:b].decode(errors="replace") for a, b in pairwise(offsets.tolist())]
        known[new] = True
        return list(names[parts].tolist())


def _distinct_pairs(owners: Array, values: Array) -> tuple[Array, Array, Array]:
    """In order, with how often each occurs."""
    pairs, counts = np.unique(owners << 32 | values, return_counts=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts


def _thinned(addresses: list[Address]) -> list[Address]:
    return _some(list(dict.fromkeys(addresses)))


def _some(items: list[T], most: int = ADDRESSES_KEPT) -> list[T]:
    count = min(most, len(items))
    return [items[place * len(items) // count] for place in range(count)]


def _as_text(text: str) -> str:
    return text[:500].encode(errors="backslashreplace").decode()
