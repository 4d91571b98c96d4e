"""A trained model. Either method comes down to a weight for each feature and class."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.urls.settings import Settings
from pagekin.engine.urls.text import UrlText
from pagekin.kernels import ngrams
from pagekin.kernels.arrays import Array, Bools, Floats, Int32s, Int64s, UInt32s, UInt64s, offsets_of
from pagekin.kernels.threads import run_each

_PIECE_URLS = 512  # Their features stay in the processor's cache.


class Packed(NamedTuple):
    text: UInt32s
    bounds: Int64s

    @classmethod
    def of(cls, urls: Sequence[UrlText]) -> "Packed":
        runs = list(itertools.chain.from_iterable(urls))
        text = np.frombuffer("".join(runs).encode("utf-32-le", "surrogatepass"), "<u4")
        return cls(text, offsets_of(np.fromiter(map(len, runs), np.int64, len(runs))))

    def piece(self, start: int, stop: int) -> "Packed":
        return Packed(self.text, self.bounds[3 * start : 3 * stop + 1])


class Features(NamedTuple):
    keys: UInt64s
    values: Floats
    offsets: Int64s


def features_of(urls: Packed, settings: Settings, training: bool = False) -> Features:
    count = len(urls.bounds) // 3
    room = ngrams.MOST_A_CHARACTER * int(urls.bounds[-1] - urls.bounds[0]) + ngrams.MOST_BESIDES * count
    keys, values, offsets = np.empty(room, np.uint64), np.empty(room), np.zeros(count + 1, np.int64)
    if settings.method == "ngram":
        ngrams.ngram_features(*urls, keys, values, offsets, settings.n, settings.path_weight, training)
    else:
        ngrams.linear_features(*urls, keys, values, offsets)
    return Features(keys[: offsets[-1]], values[: offsets[-1]], offsets)


class Verdicts(NamedTuple):
    chances: Floats  # A row for each URL and a column for each class.
    winners: Int64s
    unknown: Bools  # The URL is unlike those that its best class was learnt from.


@dataclass(frozen=True)
class Model:
    settings: Settings
    classes: list[Any]
    keys: UInt64s
    weights: Array  # float32, a row for each key and a column for each class.
    biases: Floats
    sharpness: float = 1.0  # Scales the sums so that their softmax is a fair probability.
    least_evidence: float = -math.inf  # A URL with less is unknown.
    hosts: frozenset[str] = frozenset()  # Those that it was trained on.
    elsewhere: "Model | None" = None  # Judges the URLs of any other host.

    @cached_property
    def _slots(self) -> Int32s:
        slots = np.full(1 << (3 * len(self.keys)).bit_length(), -1, np.int32)
        ngrams.index_keys(self.keys, slots)
        return slots

    def sums(self, urls: Sequence[UrlText], jobs: int = 1) -> Floats:
        """A row for each URL and a column for each class. The highest wins."""
        packed, slots, sums = Packed.of(urls), self._slots, np.tile(self.biases, (len(urls), 1))

        def add(piece: int) -> None:
            start, stop = piece * _PIECE_URLS, (piece + 1) * _PIECE_URLS
            features = features_of(packed.piece(start, stop), self.settings)
            ngrams.add_weights(*features, self.keys, slots, self.weights, sums[start:stop])

        run_each(add, -(-len(urls) // _PIECE_URLS), jobs)
        return sums

    def evidence(self, urls: Sequence[UrlText], sums: Floats, jobs: int = 1) -> Floats:
        """For the best class: the SVM's margin, or the language model's gain a character. 0 is none."""
        if self.settings.method != "ngram":
            return np.asarray(sums.max(axis=1))
        # Of the path alone, as a known host would vouch for any path.
        of_paths = self.sums([UrlText("", url.path, "") for url in urls], jobs) - self.biases
        return np.asarray(
            of_paths[np.arange(len(urls)), sums.argmax(axis=1)] / [len(url.path) for url in urls]
        )

    def judge(self, urls: Sequence[UrlText], jobs: int = 1) -> Verdicts:
        if self.elsewhere is None:
            return self._judge_alone(urls, jobs)
        known = np.fromiter((url.host in self.hosts for url in urls), bool, len(urls))
        here = self._judge_alone(list(itertools.compress(urls, known.tolist())), jobs)
        there = self.elsewhere.judge(list(itertools.compress(urls, (~known).tolist())), jobs)
        order = np.argsort(np.argsort(~known, kind="stable"))
        return Verdicts(*(np.concatenate(parts)[order] for parts in zip(here, there, strict=True)))

    def _judge_alone(self, urls: Sequence[UrlText], jobs: int) -> Verdicts:
        sums = self.sums(urls, jobs)
        chances = np.exp((sums - sums.max(axis=1, keepdims=True)) * self.sharpness)
        chances /= chances.sum(axis=1, keepdims=True)
        return Verdicts(chances, sums.argmax(axis=1), self.evidence(urls, sums, jobs) < self.least_evidence)
