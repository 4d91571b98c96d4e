"""`pagekin.cluster_groups`: clustering a crawl that no one process can hold.

Workers encode the input and shuffle it by group, and then cluster it a bucket at a time. The client only
numbers the clusters, for which it needs a label for each row.
"""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar, Unpack

import numpy as np

from pagekin.engine.api.cluster import OPTIONS
from pagekin.engine.api.result import Clustering, Summary
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.distributed.dataset import (
    check_dataset,
    folder_beside,
    names_dataset,
    new_dataset,
    write_part,
)
from pagekin.engine.distributed.encoding import MOST_TASKS, SHARD_PAGES, encode_on_workers, open_on_workers
from pagekin.engine.distributed.search import Crew, choose_crew
from pagekin.engine.distributed.shuffle import GROUP, Sheet, Shuffle
from pagekin.engine.distributed.workers import Workers, connected, worker_threads
from pagekin.engine.files.output import PathLike, as_path, check_output
from pagekin.engine.files.tables import arrow_table, common_schema, with_schema, write_chunks
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.measures.distinct import distinct_pages, features_of
from pagekin.engine.pages.batch import OK
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import ClusterOptions
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage, timed_stages
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.settings.tally import Tally, count_elsewhere
from pagekin.engine.store.folder import Folder
from pagekin.engine.store.inputs import listed
from pagekin.engine.store.loading import Inputs, no_pages
from pagekin.engine.store.planning import PARTS_A_THREAD
from pagekin.engine.templates.grouping import group_pages, method_features
from pagekin.engine.templates.page_table import page_columns
from pagekin.kernels.arrays import Array, Int32s, Int64s, offsets_of

BYTES_A_BUCKET = 32 << 20  # Of input files. Well-compressed pages take about as much once encoded.
LEAST_BUCKETS = 16
PAGES_A_BLOCK = 64  # A sheet grows with the buckets, as a block of fewer pages is mostly overhead.
CLUSTERS_DESCRIBED = 100

T = TypeVar("T")
gpu_turn = threading.Lock()


@dataclass(eq=False, repr=False)
class GroupClustering:
    """What is known of a clustering whose rows are in the output. The names are those of `Clustering`."""

    labels: Int32s
    sizes: Int64s
    threshold: float | None
    backend: str
    solver: str
    work: Counter[str]
    _summary: Summary
    seconds: Mapping[str, float] = field(default_factory=dict)

    def summary(self) -> Summary:
        """Its `notes` and `examples` are of the 100 largest clusters."""
        return self._summary

    def __repr__(self) -> str:
        return f"<GroupClustering: {len(self.labels):,} pages, {len(self.sizes):,} templates>"


@with_options
def cluster_groups(
    inputs: Any, output: PathLike, *, replace: bool = False, **options: Unpack[ClusterOptions]
) -> GroupClustering:
    """Cluster each group on one Dask worker, and write the rows of `cluster(...).pages` to `output`.

    No process holds the whole crawl. It needs `group_by` and `scheduler`.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        output: A table's file, which this process writes, or a folder, in which the workers write a Parquet
            dataset. Either way the workers must be able to write beside it.
        replace: Allows `output` to replace an input, or another file that holds pages.
    """
    settings, output = Options.of(options, OPTIONS), as_path(output)
    if settings.group_by is None or settings.scheduler is None:
        raise UsageError("cluster_groups needs group_by and scheduler")
    if settings.threshold == "auto":
        raise UsageError("threshold 'auto' needs all pages in one process; give a number from 0 to 1")
    place, is_dataset = workplace(output, inputs, replace=replace), names_dataset(output)
    with timed_stages() as seconds, connected(settings.scheduler) as workers:
        assert workers
        pages, settings = listed(inputs), settings.replace(scheduler=None)
        crew, buckets = choose_crew(workers, settings), count_buckets(pages, workers)
        with place as folder:
            shuffle = Shuffle(folder, str(settings.group_by), buckets)
            shuffle.check_shared(workers, output)
            features, note = (*features_of(settings), *method_features(settings)), partial(_schema, settings)
            sheets, schemas = shuffle_pages(workers, shuffle, pages, features, settings, note)
            schema = common_schema(schemas)
            result, representatives = _cluster(workers, crew, shuffle, sheets)
            parts = _parts(sheets, result, representatives)
            with stage("write", len(parts)) as advance:
                if is_dataset:
                    for _ in workers.run(
                        [partial(_write, shuffle, settings, schema, part) for part in parts]
                    ):
                        advance(1)
                else:
                    write_chunks((_columns(shuffle, settings, part) for part in parts), output)
    result.seconds = seconds
    return result


def workplace(output: str, *inputs: object, replace: bool) -> AbstractContextManager[Folder]:
    """Checks the output at once. Entering the result gives the folder in which the workers write."""
    if names_dataset(output):
        check_dataset(output)
        return new_dataset(output)
    check_output(output)
    guard_output(output, *inputs, replace=replace)
    return folder_beside(output)


def count_buckets(pages: Any, workers: Workers) -> int:
    least = max(LEAST_BUCKETS, PARTS_A_THREAD * workers.threads)
    size = Inputs(pages).size() if isinstance(pages, list) else 0  # Looking at a stream would use it up.
    return min(MOST_TASKS, max(least, size // BYTES_A_BUCKET))


def _schema(options: Options, shard: Corpus) -> Any:
    nothing, labels = np.zeros(0, np.int64), np.full(len(shard), -1, np.int32)
    return arrow_table(page_columns(shard, labels, nothing, nothing, options.keep)).schema


def shuffle_pages(
    workers: Workers,
    shuffle: Shuffle,
    pages: Any,
    features: Sequence[str],
    options: Options,
    note: Callable[[Corpus], T],
    names: Callable[[Corpus], list[str]] | None = None,
) -> tuple[list[Sheet], list[T]]:
    """The sheets, and the `note` of each. `names` gives the pages' groups, if no field does."""

    def write(shard: Corpus) -> tuple[Sheet, Tally, T]:
        return *shuffle.write(shard, names(shard) if names else None), note(shard)

    size = max(SHARD_PAGES, PAGES_A_BLOCK * shuffle.buckets)
    readers = (partial(read, workers, shard_pages=size) for read in (encode_on_workers, open_on_workers))
    sheets, notes, reasons, usable = [], [], Counter[str](), 0
    for sheet, tally, noted in Inputs(pages, *readers).each_shard(features, options, (), write):
        count_elsewhere(tally)
        reasons += tally.statuses + tally.skipped
        usable += tally.statuses[OK]
        if sheet.size:
            sheets.append(sheet)
            notes.append(noted)
    if not usable:
        raise no_pages(reasons)
    return sheets, notes


class _Bucket(NamedTuple):
    """A bucket's clustering. Rows are those of the whole input."""

    result: GroupClustering
    rows: Int64s
    firsts: Int64s  # The first row of each cluster.
    representatives: Int64s


def _cluster(
    workers: Workers, crew: Crew, shuffle: Shuffle, sheets: Sequence[Sheet]
) -> tuple[GroupClustering, Int64s]:
    """The whole result, and the rows of its representatives, ascending."""
    tasks = [partial(_cluster_bucket, shuffle, crew.options, bucket) for bucket in range(shuffle.buckets)]
    labels = np.full(sum(sheet.size for sheet in sheets), -1, np.int32)
    buckets, clusters = [], 0
    places = crew.addresses if len(crew.addresses) < len(workers.alive()) else ()
    with stage("cluster", len(tasks)) as advance:
        for bucket in workers.run(tasks, workers.hold(sheets), places=places):
            advance(1)
            if bucket:
                own, bucket.result.labels = bucket.result.labels, labels[:0]
                labels[bucket.rows] = np.where(own < 0, -1, own + clusters)
                clusters += len(bucket.firsts)
                buckets.append(bucket._replace(rows=bucket.rows[:0].copy()))
    results = [bucket.result for bucket in buckets]
    sizes = np.concatenate([result.sizes for result in results])
    order = np.lexsort((np.concatenate([bucket.firsts for bucket in buckets]), -sizes))
    whole = GroupClustering(
        np.append(np.argsort(order), -1).astype(np.int32)[labels],
        sizes[order],
        results[0].threshold,
        crew.description,
        results[0].solver,
        sum((result.work for result in results), Counter()),
        _summary(results, order, len(labels)),
    )
    return whole, np.sort(np.concatenate([bucket.representatives for bucket in buckets]))


def _cluster_bucket(
    shuffle: Shuffle, options: Options, bucket: int, sheets: Sequence[Sheet]
) -> _Bucket | None:
    corpus, rows = shuffle.read_bucket(sheets, bucket)
    if not len(corpus.usable):
        return None
    options = options.replace(group_by=GROUP, jobs=options.jobs or worker_threads())
    backend = choose_backend(options)
    with gpu_turn if backend.name == "cuda" else nullcontext():
        grouping, solver = group_pages(corpus, distinct_pages(corpus, options, backend), options, backend)
    found = Clustering(grouping, backend, solver, {})
    summary = found.summary()
    summary = summary._replace(
        notes=summary.notes[:CLUSTERS_DESCRIBED], examples=summary.examples[:CLUSTERS_DESCRIBED]
    )
    result = GroupClustering(found.labels, found.sizes, found.threshold, "", solver, found.work, summary)
    firsts = grouping.rows.pages[grouping.rows.offsets[:-1]]
    return _Bucket(result, rows, rows[firsts], rows[found.representatives])


def _summary(results: Sequence[GroupClustering], order: Array, pages: int) -> Summary:
    """`order` counts through the clusters of all buckets. The largest are also the largest of their own."""
    parts, starts = (
        [result.summary() for result in results],
        offsets_of(np.array([len(r.sizes) for r in results])),
    )
    doubtful = [
        start + each for start, part in zip(starts[:-1], parts, strict=True) for each in part.doubtful
    ]
    largest = order[:CLUSTERS_DESCRIBED]
    buckets = np.searchsorted(starts, largest, "right") - 1
    places = list(zip(buckets.tolist(), (largest - starts[buckets]).tolist(), strict=True))
    return Summary(
        pages,
        sum(part.distinct for part in parts),
        sum(part.unclustered for part in parts),
        sum(part.families for part in parts),
        sum((part.noted for part in parts), Counter()),
        [parts[bucket].notes[cluster] for bucket, cluster in places],
        [parts[bucket].examples[cluster] for bucket, cluster in places],
        parts[0].method,
        np.flatnonzero(np.isin(order, doubtful)).tolist(),
    )


class _Part(NamedTuple):
    """What a sheet's rows need to become a part of the output."""

    number: int
    sheet: Sheet
    labels: Int32s
    sizes: Int64s  # Of the clusters among `labels`, by ascending label.
    representatives: Int64s  # Rows of the sheet.


def _parts(sheets: Sequence[Sheet], result: GroupClustering, representatives: Int64s) -> list[_Part]:
    starts = offsets_of(np.array([sheet.size for sheet in sheets]))
    labels = np.split(result.labels, starts[1:-1])
    chosen = np.split(representatives, np.searchsorted(representatives, starts[1:-1]))
    return [
        _Part(
            number,
            sheets[number],
            own,
            result.sizes[np.unique(own[own >= 0])],
            chosen[number] - starts[number],
        )
        for number, own in enumerate(labels)
    ]


def _columns(shuffle: Shuffle, options: Options, part: _Part) -> dict[str, Any]:
    labels = part.labels
    places = np.where(labels < 0, -1, np.searchsorted(np.unique(labels[labels >= 0]), labels))
    pages = Corpus(shuffle.read_rows(part.sheet), {})
    return page_columns(pages, places, part.sizes, part.representatives, options.keep) | {"cluster": labels}


def _write(shuffle: Shuffle, options: Options, schema: Any, part: _Part) -> None:
    write_part(
        shuffle.folder, part.number, with_schema(arrow_table(_columns(shuffle, options, part)), schema)
    )
