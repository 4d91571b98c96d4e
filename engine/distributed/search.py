"""DBSCAN's three passes on workers. Each worker has all the pages, and takes a share of the pairs.

A task depends only on the pages, which the scheduler keeps, so any worker can redo a lost one.
"""

import secrets
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.distributed.workers import Workers, worker_threads
from pagekin.engine.encoding.table import with_summaries
from pagekin.engine.measures.distinct import Distinct, features_of, make_scorer
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.search.joined_sets import JoinedSets
from pagekin.engine.search.passes import WHOLE, Search, Share
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s

# A run frees its scorers when it ends. This bounds what runs that were killed can leave on a worker.
SCORERS_KEPT = 2


class Crew(NamedTuple):
    """The workers that search: those with a GPU if there are any, as the others would hold them up."""

    addresses: list[str]
    options: Options
    description: str


def choose_crew(workers: Workers, options: Options) -> Crew:
    addresses = sorted(workers.alive()) or [""]  # With none left, the task waits for one.
    offers = set(workers.run([partial(_offer, options)] * len(addresses), places=addresses))
    if not any(offer.backend for offer in offers):
        raise PagekinError(f"on the Dask workers, {min(offers).description}")
    backend = "cuda" if any(offer.backend == "cuda" for offer in offers) else "cpu"
    chosen = sorted(offer for offer in offers if offer.backend == backend)
    kinds = Counter(offer.description for offer in chosen)
    description = "; ".join(f"{count} x {kind}" for kind, count in kinds.items())
    options = options.replace(backend="cpu") if backend == "cpu" else options
    return Crew([offer.address for offer in chosen], options, f"Dask workers: {description}")


@contextmanager
def spread(workers: Workers, crew: Crew, corpus: Corpus, distinct: Distinct) -> Iterator[Distinct]:
    """`distinct`, with a scorer whose searches run on the crew."""
    features = corpus.only(with_summaries(features_of(crew.options))).features
    pages = _Pages(secrets.token_hex(16), Corpus(replace(corpus.rows, fields={}), features), distinct.rows)
    try:
        yield distinct._replace(scorer=_SpreadScorer(distinct.scorer, workers, crew, workers.hold(pages)))
    finally:
        workers.everywhere(partial(_forget, pages.key))


class _SpreadScorer(Scorer):
    def __init__(self, own: Scorer, workers: Workers, crew: Crew, pages: Any) -> None:
        super().__init__(own.size, own.jobs, own.memory)
        self.own, self.workers, self.crew, self.held = own, workers, crew, pages
        self.work, self.pages = own.work, own.pages

    def pairs(self, left: Int32s, right: Int32s, cutoff: float = 0.0) -> Floats:
        return self.own.pairs(left, right, cutoff)

    def search(self, threshold: float, partition: Int32s) -> Search:
        return _SpreadSearch(self, threshold, self.workers.hold(partition))


class _SpreadSearch:
    """Arrays reach the workers as futures, so that the scheduler gets each once and not once a task."""

    def __init__(self, scorer: _SpreadScorer, threshold: float, partition: Any) -> None:
        self.scorer, self.threshold, self.partition = scorer, threshold, partition
        self.parts = len(scorer.crew.addresses)

    def count(self, rows: Int32s, weights: Int64s, enough: int) -> Int64s:
        return self._by_rows("count", np.empty(len(rows), np.int64), rows, weights, enough)

    def reach(self, rows: Int32s, cores: Int32s, labels: Int32s) -> Int32s:
        return self._by_rows("reach", np.empty(len(rows), np.int32), rows, cores, labels)

    def join(self, rows: Int32s, share: Share = WHOLE) -> Int32s:
        shares = [Share(share.part * self.parts + i, share.parts * self.parts) for i in range(self.parts)]
        options = self.scorer.crew.options
        found, backends = self._run("join", shares, options, rows)
        if (
            len(backends) > 1
        ):  # A task moved to a worker with no GPU, and back ends cut their shares differently.
            found, _ = self._run("join", shares, options.replace(backend="cpu", devices=None), rows)
        sets = JoinedSets(self.scorer.size)
        for names in found:
            sets.join(rows, names)
        return sets.roots[rows]

    def _by_rows(self, step: str, results: Array, *arguments: Any) -> Array:
        parts = min(self.parts, len(results))
        found, _ = self._run(
            step, [Share(i, parts) for i in range(parts)], self.scorer.crew.options, *arguments
        )
        for part, values in enumerate(found):
            results[part::parts] = values
        return results

    def _run(
        self, step: str, shares: Sequence[Share], options: Options, *arguments: Any
    ) -> tuple[list[Array], set[str]]:
        scorer = self.scorer
        tasks = [partial(_search, options, self.threshold, step, share) for share in shares]
        held = scorer.held, self.partition, scorer.workers.hold(arguments)
        answers = list(scorer.workers.run(tasks, *held, places=scorer.crew.addresses))
        for answer in answers:
            scorer.work.update(answer.work)
        return [answer.values for answer in answers], {answer.backend for answer in answers}


# The rest runs on the workers.


class _Offer(NamedTuple):
    address: str
    backend: str  # Empty if the one that was asked for cannot run there.
    description: str


class _Answer(NamedTuple):
    values: Array
    backend: str
    work: Counter[str]


@dataclass
class _Pages:
    key: str
    corpus: Corpus
    rows: Int32s


@dataclass
class _Kept:
    scorer: Scorer
    backend: str
    searches: dict[float, Search]  # The last threshold's.


_kept: dict[tuple[str, str], _Kept] = {}
_one_at_a_time = threading.Lock()  # A search uses all of the worker's threads.


def _offer(options: Options) -> _Offer:
    from distributed import get_worker

    if options.backend == "auto" and options.devices is None:  # Workers must all cut their shares alike.
        options = options.replace(backend="cpu")
    try:
        backend = choose_backend(options.replace(jobs=options.jobs or worker_threads()))
    except PagekinError as error:
        return _Offer(get_worker().address, "", str(error))
    return _Offer(get_worker().address, backend.name, backend.description)


def _search(
    options: Options,
    threshold: float,
    step: str,
    share: Share,
    pages: _Pages,
    partition: Int32s,
    arguments: Sequence[Any],
) -> _Answer:
    rows, *others = map(_writable, arguments)
    with _one_at_a_time:
        kept = _scorer_for(pages, options)
        before = kept.scorer.work.copy()
        if threshold not in kept.searches:
            kept.searches = {threshold: kept.scorer.search(threshold, _writable(partition))}
        search = kept.searches[threshold]
        if step == "join":
            values = search.join(rows, share)
        else:
            values = getattr(search, step)(rows[share.part :: share.parts].copy(), *others)
        return _Answer(values, kept.backend, kept.scorer.work - before)


def _scorer_for(pages: _Pages, options: Options) -> _Kept:
    key = pages.key, options.backend
    if key not in _kept:
        for oldest in list(_kept)[: max(0, len(_kept) + 1 - SCORERS_KEPT)]:
            _kept.pop(oldest, None)
        options = options.replace(jobs=options.jobs or worker_threads())
        features = {name: _writable_feature(feature) for name, feature in pages.corpus.features.items()}
        backend = choose_backend(options)
        scorer = make_scorer(Corpus(pages.corpus.rows, features), _writable(pages.rows), options, backend)
        _kept[key] = _Kept(scorer, backend.name, {})
    return _kept[key]


def _forget(run: str) -> None:
    for key in list(_kept):
        if key[0] == run:
            _kept.pop(key, None)


def _writable(value: Any) -> Any:
    """What comes off the wire may be read-only or unaligned, for which Numba would compile again."""
    return np.require(value, requirements=["C", "A", "W"]) if isinstance(value, np.ndarray) else value


def _writable_feature(feature: Any) -> Any:
    return _writable(feature) if isinstance(feature, np.ndarray) else feature._make(map(_writable, feature))
