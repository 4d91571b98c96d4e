"""A crawl whose pages can be had again after they were clustered.

A temporary file has each page, or only a reference to it if a plain file has it too.
"""

import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import zstandard

from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.run import encode_batch
from pagekin.engine.pages.batch import OK
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.readers.batching import Batch
from pagekin.engine.readers.origins import Origin, read_again, reference_to
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import Inputs
from pagekin.kernels.arrays import Array, Int64s, offsets_of

UNCOMPRESSED_BYTES = 1 << 30  # Compressing takes longer than extracting, so only a large crawl pays for it.
BATCH_BYTES, BATCH_PAGES = 2 << 20, 256
SAMPLE_BYTES, LEAST_SAMPLE = 16 << 20, 4
# A feature: for each page, its offset in the file, its size there, its own size, and how it is stored.
_PLACES = "spooled"
_AS_IT_IS, _COMPRESSED, _REFERRED_TO = range(3)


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
                whole = self._without_markup(inputs)
            else:
                inputs, wanted = inputs.encoded_by(self._encode), (*self._features, "html")
                whole = merge_corpora(inputs.each_shard(wanted, options, (), self._without_markup))
        except BaseException:
            self.close()
            raise
        features = dict(whole.features)
        self._places = np.asarray(features.pop(_PLACES, np.zeros((0, 4), np.int64)))
        self.corpus, self.sizes = Corpus(whole.rows, features), self._places[:, 2]

    def close(self) -> None:
        self._file.close()

    def _encode(self, batch: Batch, features: Iterable[str], options: Options) -> Corpus:
        shard = encode_batch(batch, (name for name in features if name in self._features), options)
        ends = np.where([status == OK for status in batch.rows.statuses], batch.ends, batch.starts)
        pages = [batch.data.data[start:end] for start, end in zip(batch.starts, ends, strict=True)]
        places = self._spool(pages, list(map(batch.origin, range(len(pages)))))
        return Corpus(shard.rows, {**shard.features, _PLACES: places})

    def _without_markup(self, shard: Corpus) -> Corpus:
        if _PLACES in shard.features:
            return shard
        markup = shard.ragged("html")
        places = self._spool([markup.row(row).data for row in range(len(shard))], [None] * len(shard))
        kept = {
            name: each for name, each in shard.features.items() if name != "html" or name in self._features
        }
        return Corpus(shard.rows, {**kept, _PLACES: places})

    def _spool(self, pages: Sequence[memoryview], origins: Sequence[Origin | None]) -> Int64s:
        compressor = zstandard.ZstdCompressor(level=1) if self._length > UNCOMPRESSED_BYTES else None
        stored: list[bytes | memoryview] = []
        places = np.zeros((len(pages), 4), np.int64)
        for place, page, origin in zip(places, pages, origins, strict=True):
            if origin and page:
                way = _REFERRED_TO
                stored.append(reference_to(origin, page))
            else:
                way = _COMPRESSED if compressor else _AS_IT_IS
                stored.append(compressor.compress(page) if compressor else page)
            place[1:] = len(stored[-1]), len(page), way
        offsets = offsets_of(places[:, 1])
        with self._lock:
            places[:, 0] = self._length + offsets[:-1]
            self._length += int(offsets[-1])
            try:
                self._file.writelines(stored)
                self._file.flush()
            except OSError as error:
                raise PagekinError(
                    f"cannot keep the pages in {tempfile.gettempdir()}: {error.strerror}; "
                    "set TMPDIR to a folder with more room"
                ) from error
        return places

    def pages(self, rows: Array) -> list[bytes]:
        pages, places = [], self._places[rows].tolist()
        with self._lock:
            for start, stored_size, _, _ in places:
                self._file.seek(start)
                pages.append(self._file.read(stored_size))
        ways = [place[3] for place in places]
        found = iter(read_again(page for page, way in zip(pages, ways, strict=True) if way == _REFERRED_TO))
        return [
            next(found) if way == _REFERRED_TO else zstandard.decompress(page) if way == _COMPRESSED else page
            for page, way in zip(pages, ways, strict=True)
        ]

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
