"""Sending each group's pages to one worker, through files in a folder that all of them can see.

A *sheet* is some consecutive rows of the input, and a *bucket* is all the groups whose names hash to it. Each
sheet is one file, with a block for each bucket and a last one for its rows. The files outlive any worker, so
a death costs only the tasks that were running.
"""

import hashlib
import hmac
import pickle
import secrets
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import zstandard

from pagekin.engine.distributed.encoding import unseen
from pagekin.engine.distributed.workers import Workers
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.measures.distinct import group_names
from pagekin.engine.pages.batch import Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.subset import take_feature
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.tally import Tally, tallied
from pagekin.engine.store.folder import Folder
from pagekin.kernels.arrays import Array, Int64s, offsets_of

GROUP = "group"  # The only field of a bucket's pages.
SUFFIX = ".shuffle"
FAN_OUT = 32  # Taking rows costs a pass over their table of names, so many buckets are cut in steps.
_SEAL_BYTES = hashlib.sha256().digest_size


class UnsharedError(PagekinError):
    """A worker cannot write in the folder."""


class Sheet(NamedTuple):
    file: str
    offsets: Int64s  # Of its blocks.
    size: int

    def has(self, block: int) -> bool:
        return bool(self.offsets[block + 1] > self.offsets[block])


class Shuffle:
    """It is made by the client, and its methods run anywhere."""

    def __init__(self, folder: Folder, field: str | None, buckets: int, has_markup: bool = False) -> None:
        """With `has_markup` the blocks are compressed, and the buckets get only the usable pages."""
        self.folder, self.field, self.buckets, self._has_markup = folder, field, buckets, has_markup
        self._key = secrets.token_bytes(32)

    def check_shared(self, workers: Workers, name: str) -> None:
        self.folder.write(probe := _new_name(), [b"pagekin"])

        def can_share() -> bool:
            try:
                seen = self.folder.has(probe)
                if seen:
                    self.folder.write(_new_name(), [b"pagekin"])
            except (OSError, PagekinError):
                return False
            return seen

        addresses = sorted(workers.alive()) or [""]
        if not all(workers.run([can_share] * len(addresses), places=addresses)):
            raise UnsharedError(str(unseen(name)))

    def buckets_of(self, names: Sequence[str]) -> Int64s:
        return np.frombuffer(_stable_hashes(names), np.int64) % self.buckets

    def write(self, shard: Corpus, names: Sequence[str] | None = None) -> tuple[Sheet, Tally]:
        """`names` are the pages' groups, if no field has them."""
        names = group_names(shard, str(self.field)) if names is None else list(names)
        buckets = self.buckets_of(names)
        if self._has_markup:
            buckets[np.setdiff1d(np.arange(len(shard)), shard.usable)] = -1
        rows = shard.rows
        pages = Corpus(Rows(rows.ids, rows.urls, rows.statuses, {GROUP: names}), shard.features)
        pages.rows.http_statuses = rows.http_statuses
        pieces = _split(pages, np.arange(len(shard)), buckets, range(self.buckets))
        sheet = self.write_blocks(chain(pieces, [(rows,)]))._replace(size=len(shard))
        with tallied() as tally:
            rows.tally()
        tally.ids, tally.urls = _stable_hashes(rows.ids), _stable_hashes(filter(None, rows.urls))
        return sheet, tally

    def write_blocks(self, values: Iterable[object]) -> Sheet:
        """One at a time. An empty value takes no room, and cannot be read."""
        lengths = []

        def blocks() -> Iterator[bytes]:
            for value in values:
                lengths.append(len(block := self._sealed(value) if value else b""))
                yield block

        self.folder.write(file := _new_name(), blocks())
        return Sheet(file, offsets_of(np.array(lengths)), 0)

    def pieces(
        self, sheets: Sequence[Sheet], buckets: Sequence[int], groups: Collection[str] | None = None
    ) -> Iterator[tuple[Corpus, Int64s]]:
        """The pages of these buckets, or of some groups in them, in input order, and their rows in it."""
        start = 0
        for sheet in sheets:
            found = [self.read(sheet, bucket) for bucket in buckets if sheet.has(bucket)]
            if len(found) > 1 or (found and groups is not None):
                pages, rows = (
                    merge_corpora(each for each, _ in found),
                    np.concatenate([at for _, at in found]),
                )
                wanted = np.array([groups is None or name in groups for name in pages.rows.fields[GROUP]])
                order = (order := np.argsort(rows))[wanted[order]]
                found = [(_take(pages, order), rows[order])] if len(order) else []
            yield from ((piece, start + rows) for piece, rows in found)
            start += sheet.size

    def read_bucket(self, sheets: Sequence[Sheet], bucket: int) -> tuple[Corpus, Int64s]:
        """Its pages in input order, and the row of each in the whole input."""
        places = [np.zeros(0, np.int64)]

        def pieces() -> Iterator[Corpus]:
            for piece, rows in self.pieces(sheets, [bucket]):
                places.append(rows)
                yield piece

        return merge_corpora(pieces(), packed=True), np.concatenate(places)

    def read_rows(self, sheet: Sheet) -> Rows:
        rows: Rows = self.read(sheet, self.buckets)[0]
        return rows

    def _sealed(self, value: object) -> bytes:
        """Unpickling can run code, so a block is trusted only if this run wrote it."""
        data = pickle.dumps(value, 4)  # A later protocol would keep read-only arrays so.
        data = zstandard.compress(data, 1) if self._has_markup else data
        return hmac.digest(self._key, data, "sha256") + data

    def read(self, sheet: Sheet, block: int) -> Any:
        start, stop = sheet.offsets[block : block + 2].tolist()
        (stored,) = self.folder.ranges(sheet.file, [(start, stop)])
        if not hmac.compare_digest(
            stored[:_SEAL_BYTES], hmac.digest(self._key, stored[_SEAL_BYTES:], "sha256")
        ):
            raise PagekinError(f"{sheet.file} in {self.folder.name} changed while the run was using it")
        data = stored[_SEAL_BYTES:]
        return pickle.loads(zstandard.decompress(data) if self._has_markup else data)


def _new_name() -> str:
    """Readers of a Parquet dataset pass over a name that starts with an underscore."""
    return f"_{secrets.token_hex(16)}{SUFFIX}"


def _stable_hashes(texts: Iterable[str]) -> "array[int]":
    """Python's own `hash` differs from one process to the next."""
    digests = (hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8) for text in texts)
    return array("q", b"".join(digest.digest() for digest in digests))


def _split(
    pages: Corpus, places: Array, buckets: Array, span: range
) -> Iterator[tuple[Corpus, Array] | None]:
    """For each bucket in `span`, its pages and their `places`, or None if it has none."""
    if not len(places):
        yield from [None] * len(span)
    elif len(span) == 1:
        yield pages, places
    else:
        step = -(-len(span) // FAN_OUT)
        for inner in (span[start : start + step] for start in range(0, len(span), step)):
            chosen = np.flatnonzero((buckets >= inner.start) & (buckets < inner.stop))
            yield from _split(_take(pages, chosen), places[chosen], buckets[chosen], inner)


def _take(pages: Corpus, chosen: Array) -> Corpus:
    rows, at = pages.rows, chosen.tolist()
    columns: list[list[Any]] = [rows.ids, rows.urls, rows.statuses, rows.fields[GROUP], rows.http_statuses]
    ids, urls, statuses, groups, codes = ([column[row] for row in at] for column in columns)
    features = {name: take_feature(feature, chosen) for name, feature in pages.features.items() if at}
    return Corpus(Rows(ids, urls, statuses, {GROUP: groups}, http_statuses=codes), features)
