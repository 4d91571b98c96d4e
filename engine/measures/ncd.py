"""The normalised compression distance (Cilibrasi and Vitányi), and the score `1 - NCD`."""

import hashlib
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pagekin.engine.measures.compressors import COMPRESSORS
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options, format_size
from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s
from pagekin.kernels.threads import run_each

if TYPE_CHECKING:
    from pagekin.engine.backends.base import Backend
    from pagekin.engine.pages.corpus import Corpus

_log = logging.getLogger("pagekin")


def features(options: Options) -> tuple[str, ...]:
    return (options.content,)


def build(corpus: "Corpus", rows: Int32s, options: Options, backend: "Backend") -> Scorer:
    contents = corpus.ragged(options.content)
    return NcdScorer([contents.row(row) for row in rows], [corpus.rows.ids[row] for row in rows], options)


def distance(first: Any, second: Any, joined: Any) -> Floats:
    """NCD from compressed sizes: of each input, and of both, averaged over the two orders."""
    share: Floats = (joined - np.minimum(first, second)) / np.maximum(first, second)
    return share.clip(0.0, 1.0)


def threads_for(length: int, what: str, options: Options) -> int:
    """How many inputs of this length can be compressed at once in the memory allowed."""
    needed, limit = length * COMPRESSORS[options.compressor].memory, options.memory_limit
    if needed > limit:
        raise PagekinError(
            f"compressing {what} with {options.compressor} takes about {format_size(needed)}, "
            f"and the memory limit is {format_size(limit)}"
        )
    return min(options.threads, limit // max(needed, 1))


def warn_of_short_window(lengths: Array, compressor: str, noun: str) -> None:
    """Warns when the compressor cannot see two of these inputs at once."""
    window = COMPRESSORS[compressor].window
    if too_long := int(np.count_nonzero(lengths > window // 2)):
        advice = "compare less of each" if compressor == "zstd" else "use zstd"
        _log.warning(
            "the window of %s is %s, too short to span a pair: %s of %s %s fill more than half of it "
            "(the largest has %s), so their distances come out too high; %s",
            *(compressor, format_size(window), f"{too_long:,}", f"{len(lengths):,}", noun),
            *(format_size(int(lengths.max())), advice),
        )


class NcdScorer(Scorer):
    """No cheap figure bounds a compressed size, so every pair asked for is compressed.

    Equal contents share their work, and so do the two orders of a pair within one call.
    """

    def __init__(
        self, contents: Sequence[bytes | Array], names: Sequence[str], options: Options, noun: str = "pages"
    ) -> None:
        self._contents: Sequence[Any] = contents
        self._size_of = COMPRESSORS[options.compressor].size
        self._lengths = lengths = np.fromiter(map(len, contents), np.int64, len(contents))
        jobs = options.threads
        if len(contents):
            jobs = threads_for(2 * int(lengths.max()), f"a pair with {names[int(lengths.argmax())]}", options)
        super().__init__(len(contents), jobs, options.memory_limit)
        warn_of_short_window(lengths, options.compressor, noun)

        first_with: dict[bytes, int] = {}
        buffers: Sequence[Any] = contents
        digests = (hashlib.sha256(content).digest() for content in buffers)
        self._original = np.array([first_with.setdefault(d, i) for i, d in enumerate(digests)], np.int64)
        originals = np.array(list(first_with.values()), np.int64)
        self.sizes = self.joined_sizes(originals)[np.searchsorted(originals, self._original)]

    def pairs(self, left: Int32s, right: Int32s, cutoff: float = 0.0) -> Floats:
        return 1.0 - self.distances(left, right)

    def distances(self, left: Array, right: Array) -> Floats:
        first, second = self._original[left], self._original[right]
        both_orders = np.concatenate([first * self.size + second, second * self.size + first])
        distinct, places = np.unique(both_orders, return_inverse=True)
        joined = self.joined_sizes(*np.divmod(distinct, max(self.size, 1)))[places]
        self.work["scored"] += len(left)
        return distance(self.sizes[left], self.sizes[right], joined.reshape(2, -1).mean(axis=0))

    def joined_sizes(self, *columns: Array) -> Int64s:
        """For each `i`, the compressed size of the contents `column[i]` of each column, end to end."""
        sizes = np.empty(len(columns[0]), np.int64)

        def compress(i: int) -> None:
            sizes[i] = self._size_of(b"".join([self._contents[column[i]] for column in columns]))

        # Longest first, so that no core is left waiting for another at the end.
        order = np.argsort(-np.sum([self._lengths[column] for column in columns], axis=0))
        run_each(lambda turn: compress(order[turn]), len(sizes), self.jobs)
        return sizes
