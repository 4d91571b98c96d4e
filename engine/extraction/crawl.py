"""A crawl that is read once, as a pipe must be, and whose markup then waits in a temporary file."""

import tempfile
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import zstandard

from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import Inputs
from pagekin.kernels.arrays import Array, Int64s, offsets_of

UNCOMPRESSED_BYTES = 1 << 30  # Compressing takes longer than extracting, so only a large crawl pays for it.
BATCH_BYTES, BATCH_PAGES = 2 << 20, 256
SAMPLE_BYTES, LEAST_SAMPLE = 16 << 20, 4
_PLACES = "spooled"  # A feature: for each page, its offset in the file, its size there, and its own size.


def has_markup(inputs: Corpus | Inputs) -> bool:
    if isinstance(inputs, Corpus):
        return "html" in inputs.features
    return all("html" in store.recipe.features for store in inputs.stores)


class Crawl:
    def __init__(self, inputs: Corpus | Inputs, features: Iterable[str], options: Options) -> None:
        """`corpus` holds the `features`, for clustering."""
        self._file, self._lock, self._length = tempfile.TemporaryFile(prefix="pagekin-"), threading.Lock(), 0  # noqa: SIM115
        self._features = tuple(features)
        try:
            if isinstance(inputs, Corpus):
                whole = self._spool(inputs)
            else:
                whole = merge_corpora(inputs.each_shard((*self._features, "html"), options, (), self._spool))
        except BaseException:
            self.close()
            raise
        features = dict(whole.features)
        self._places = np.asarray(features.pop(_PLACES, np.zeros((0, 3), np.int64)))
        self.corpus, self.sizes = Corpus(whole.rows, features), self._places[:, 2]

    def close(self) -> None:
        self._file.close()

    def _spool(self, shard: Corpus) -> Corpus:
        markup = shard.ragged("html")
        sizes = stored_sizes = np.diff(markup.offsets)
        stored: Any = markup.values[markup.offsets[0] : markup.offsets[-1]]
        if self._length > UNCOMPRESSED_BYTES:
            compress = zstandard.ZstdCompressor(level=1).compress
            # A page whose stored size is its own is read back as it is.
            pages = [
                min(page, compress(page), key=len)
                for page in (markup.row(i).tobytes() for i in range(len(shard)))
            ]
            stored, stored_sizes = b"".join(pages), np.array(list(map(len, pages)), np.int64)
        with self._lock:
            start, self._length = self._length, self._length + len(stored)
            try:
                self._file.write(stored)
                self._file.flush()
            except OSError as error:
                raise PagekinError(
                    f"cannot keep the pages in {tempfile.gettempdir()}: {error.strerror}; "
                    "set TMPDIR to a folder with more room"
                ) from error
        places = np.column_stack([start + offsets_of(stored_sizes)[:-1], stored_sizes, sizes])
        kept = {
            name: each for name, each in shard.features.items() if name != "html" or name in self._features
        }
        return Corpus(shard.rows, {**kept, _PLACES: places})

    def pages(self, rows: Array) -> list[bytes]:
        pages = []
        for start, stored_size, size in self._places[rows].tolist():
            with self._lock:
                self._file.seek(start)
                stored = self._file.read(stored_size)
            pages.append(stored if stored_size == size else zstandard.decompress(stored))
        return pages

    def documents(self, rows: Array) -> list[Document]:
        urls = self.corpus.rows.urls
        return [Document(page, urls[row]) for page, row in zip(self.pages(rows), rows.tolist(), strict=True)]

    def sample(self, rows: Array, count: int) -> Int64s:
        """Up to `count` of the rows, from the smallest page to the largest, whatever the input's order.

        Pages of one size are often copies, and a copy would make content look like a part of the template.
        """
        sizes, firsts = np.unique(self.sizes[rows], return_index=True)
        if len(firsts) < min(len(rows), LEAST_SAMPLE):
            firsts = np.argsort(self.sizes[rows], kind="stable")
        count = min(count, len(firsts), max(LEAST_SAMPLE, int(SAMPLE_BYTES / max(1, sizes.mean()))))
        return rows[firsts[(2 * np.arange(count) + 1) * len(firsts) // (2 * count)]]

    def batches(self) -> Iterator[Int64s]:
        """All the rows, in order, a few megabytes at a time."""
        start = 0
        while start < len(self.sizes):
            count = 1 + int(
                np.searchsorted(np.cumsum(self.sizes[start : start + BATCH_PAGES - 1]), BATCH_BYTES)
            )
            yield np.arange(start, min(start + count, len(self.sizes)))
            start += count
