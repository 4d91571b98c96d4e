"""Encoded pages in memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from pagekin.engine.pages.batch import OK, Rows, is_error
from pagekin.engine.pages.features import Feature, Ragged, Tokens
from pagekin.engine.pages.hosts import host_of, site_of
from pagekin.engine.pages.packed import PackedFeatures, PackedSets
from pagekin.engine.pages.signs import THIN
from pagekin.engine.settings.errors import UsageError
from pagekin.kernels.arrays import Array, Bools, Int32s, Int64s

DERIVED_FIELDS = ("host", "site")  # Every corpus has these, whatever its records hold.
T = TypeVar("T")


@dataclass(repr=False, eq=False)
class Corpus:
    """One row for each input page, usable or not, with the features that were asked for."""

    rows: Rows
    features: Mapping[str, Feature]

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} pages: {', '.join(self.features)}>"

    @cached_property
    def usable(self) -> Int32s:
        """The rows whose status is ok."""
        return np.flatnonzero([status == OK for status in self.rows.statuses]).astype(np.int32)

    @cached_property
    def error_pages(self) -> Bools:
        """For each row, whether it came with an HTTP status of 400 or more. Such a page may be usable."""
        return np.fromiter(map(is_error, self.rows.http_statuses), np.bool_, len(self))

    @cached_property
    def thin_layouts(self) -> tuple[Int64s, Tokens]:
        """The rows of the pages with next to no content, and their layouts."""
        rows = np.flatnonzero(self.array("signs")[:, 0] & THIN)
        return rows, self.sets("layout").take(rows)

    def field(self, name: str) -> list[Any]:
        """A value for each row. `host` and `site` come from the URL, unless the input has such a field."""
        own: dict[str, list[Any]] = {"id": self.rows.ids, "url": self.rows.urls}
        if name in own:
            return own[name]
        values = self.rows.fields.get(name) or [None] * len(self)
        if name == "host":
            return [value or host_of(url) for value, url in zip(values, self.rows.urls, strict=True)]
        if name == "site":
            hosts = self.rows.fields.get("host") or [None] * len(self)
            rows = zip(values, self.rows.urls, hosts, strict=True)
            return [
                site_of(url, host and str(host)) if value in (None, "") else value
                for value, url, host in rows
            ]
        return values

    def only(self, features: Iterable[str]) -> "Corpus":
        return Corpus(self.rows, {name: self.feature(name) for name in features})

    def sets(self, name: str) -> PackedSets:
        """The same as `tokens`, in a form that a large corpus need not unpack."""
        held = self.features.held.get(name) if isinstance(self.features, PackedFeatures) else None
        return held if isinstance(held, PackedSets) else PackedSets.of(self.tokens(name))

    def tokens(self, name: str) -> Tokens:
        return self._shaped(name, Tokens)

    def ragged(self, name: str) -> Ragged:
        return self._shaped(name, Ragged)

    def array(self, name: str) -> Array:
        return self._shaped(name, np.ndarray)

    def feature(self, name: str) -> Feature:
        if name not in self.features:
            raise UsageError(f"this corpus holds {', '.join(self.features)}, but not {name}")
        return self.features[name]

    def _shaped(self, name: str, shape: type[T]) -> T:
        feature = self.feature(name)
        if not isinstance(feature, shape):
            raise UsageError(f"the feature {name} is not of the type {shape.__name__}")
        return feature
