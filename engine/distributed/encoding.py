"""Encoding on workers. A task is one large file or a run of small ones, which the worker reads itself."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from pagekin.engine.distributed.workers import Workers, worker_threads
from pagekin.engine.encoding.fields import fields_found, require_fields
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.run import encode_batch, encode_inputs
from pagekin.engine.pages.batch import PageBatch
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.readers.pipeline import originals_among, read_inputs
from pagekin.engine.readers.sources import UNKNOWN_SIZE, Source, is_remote
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.store.folder import LOCK, Folder
from pagekin.engine.store.manifest import Part, Recipe
from pagekin.engine.store.planning import divide, files_of, part_size
from pagekin.engine.store.shard import Shard
from pagekin.engine.store.writing import encode_part

if TYPE_CHECKING:
    from pagekin.engine.store.reading import Store

T = TypeVar("T")

SHARD_PAGES, SHARD_MARKUP = 16_384, 64 << 20
MOST_TASKS = 1024  # Roughly. Past that, tasks grow in size and not in number.
_log = logging.getLogger("pagekin")


def encode_on_workers(
    workers: Workers,
    inputs: Any,
    features: tuple[str, ...],
    options: Options,
    fields: tuple[str, ...],
    work: Callable[[Corpus], T],
    whole: bool,
    *,
    shard_pages: int = SHARD_PAGES,
) -> Iterator[T]:
    """As `encode_inputs`. `work` runs on the workers too, on shards of about `shard_pages`."""
    if (sources := files_of(inputs)) is None:
        _log.warning("pages in memory or from a pipe are encoded here, not on the Dask workers")
        batches = encode_inputs(inputs, features, options, fields, lambda batch: batch, whole)
        yield from map(work, _in_shards(batches, shard_pages))
        return
    size = max(part_size(sources, workers.threads), sum(source.size for source in sources) // MOST_TASKS)
    runs = list(divide(sources, size))
    errand = _Errand(workers, len(runs), options)
    tasks = [partial(errand.encode, run, features, fields, work, shard_pages) for run in runs]
    found: dict[str, None] = {}
    with stage("read and encode") as advance:
        for results, names in workers.run(tasks):
            found |= dict.fromkeys(names)
            for pages, result in results:
                advance(pages)
                yield result
    if whole and found:
        require_fields(found, fields, options)


def open_on_workers(
    workers: Workers,
    store: "Store",
    features: tuple[str, ...],
    fields: tuple[str, ...],
    strict: bool,
    work: Callable[[Corpus], T],
    *,
    shard_pages: int = SHARD_PAGES,
) -> Iterator[T]:
    """As `Store.shards`. A task takes a run of shards, and joins those that are small."""

    def read(shards: list[Shard], store: "Store") -> list[T]:
        if not store.folder.has(shards[0].file):
            raise unseen(store.name)
        stored = (store.read(shard, features, fields, strict) for shard in shards)
        return list(map(work, _in_shards(stored, shard_pages)))

    shards = store.manifest.shards
    step = len(shards) // MOST_TASKS + 1
    tasks = [partial(read, shards[start : start + step]) for start in range(0, len(shards), step)]
    with stage("open", len(tasks)) as advance:
        for results in workers.run(tasks, workers.hold(store)):
            advance(1)
            yield from results


def _in_shards(batches: Iterator[Corpus], pages: int) -> Iterator[Corpus]:
    def filling(first: Corpus) -> Iterator[Corpus]:
        yield first
        held, markup = len(first), _markup_bytes(first)
        while held < pages and markup < SHARD_MARKUP and (batch := next(batches, None)) is not None:
            held, markup = held + len(batch), markup + _markup_bytes(batch)
            yield batch

    return (merge_corpora(filling(first)) for first in batches)


def _markup_bytes(pages: Corpus) -> int:
    return int(np.ptp(pages.ragged("html").offsets)) if "html" in pages.features else 0


def unseen(name: str) -> PagekinError:
    return PagekinError(
        f"a Dask worker cannot see {name}; use a path that every worker has, or an fsspec URL"
    )


def store_parts(
    workers: Workers,
    folder: Folder,
    recipe: Recipe,
    plan: Sequence[tuple[Part, list[Source]]],
    options: Options,
) -> list[Part]:
    """Workers write their shards into the folder themselves."""
    errand, parts = _Errand(workers, len(plan), options), []
    with stage("read and encode") as advance:
        for part in workers.run([partial(errand.store, folder, recipe, *job) for job in plan]):
            advance(part.pages)
            parts.append(part)
    return parts


class _Errand:
    """What the tasks of one run share. It is made by the client, and its methods run on workers."""

    def __init__(self, workers: Workers, tasks: int, options: Options) -> None:
        self._options = options
        self._threads = max(1, workers.threads // max(1, tasks))  # Dask runs a task on each of its threads.
        # The dot marks the paths that were relative.
        self._base = os.path.join(os.getcwd(), ".", "")

    def encode(
        self,
        sources: list[Source],
        features: tuple[str, ...],
        fields: tuple[str, ...],
        work: Callable[[Corpus], T],
        shard_pages: int,
    ) -> tuple[list[tuple[int, T]], list[str]]:
        """Each shard's pages and its `work`, and the names of the fields that the records have."""
        options, found = self._own_options(), dict[str, None]()

        def encode(batch: PageBatch) -> Corpus:
            found.update(dict.fromkeys(fields_found(batch, fields, options)))
            return encode_batch(batch, features, options)

        shards = _in_shards(self._read(sources, options, encode, fields, False), shard_pages)
        return [(len(shard), work(shard)) for shard in shards], list(found)

    def store(self, folder: Folder, recipe: Recipe, part: Part, sources: list[Source]) -> Part:
        if not folder.has(LOCK):
            raise unseen(folder.name)
        return encode_part(folder, part, recipe, sources, self._own_options(), self._read)

    def _own_options(self) -> Options:
        return self._options.replace(jobs=self._options.jobs or min(self._threads, worker_threads()))

    def _read(
        self,
        sources: list[Source],
        options: Options,
        work: Callable[[PageBatch], T],
        fields: Sequence[str],
        require_fields: bool,
    ) -> Iterator[T]:
        """`read_inputs`, giving the rows that it would give in the client's current folder."""
        placed = [
            s if is_remote(s.path) else replace(s, path=os.path.join(self._base, s.path)) for s in sources
        ]
        _check_visible(placed)
        # A path that the user typed names no host, whatever its first folder looks like.
        typed = {s.prefix for s in sources if s.prefix == s.path and not s.root}

        def as_typed(batch: PageBatch) -> T:
            rows, batch.source = batch.rows, batch.source.removeprefix(self._base)
            if batch.positions and isinstance(batch.positions[0], str):
                batch.positions = [str(place).removeprefix(self._base) for place in batch.positions]
            if files := rows.fields.get("file"):
                files[:] = [
                    file.removeprefix(self._base) if isinstance(file, str) else file for file in files
                ]
            if hosts := rows.fields.get("host"):
                hosts[:] = [
                    None if page in typed else host for page, host in zip(rows.ids, hosts, strict=True)
                ]
            return work(batch)

        originals = originals_among(placed, options, is_whole=False)
        return read_inputs(
            placed, options, as_typed, fields, require_fields=require_fields, originals=originals
        )


def _check_visible(sources: list[Source]) -> None:
    """Otherwise a missing mount would only show as rows that are unreadable."""
    local = (source for source in sources if source.size != UNKNOWN_SIZE and not is_remote(source.path))
    missing = next((source.path for source in local if not os.path.exists(source.path)), None)
    if remote := next((source.path for source in sources if is_remote(source.path)), None):
        import fsspec

        system, path = fsspec.core.url_to_fs(remote)
        missing = missing or (None if system.exists(path) else remote)
    if missing:
        raise unseen(missing)
