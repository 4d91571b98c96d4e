"""Reads any mix of inputs on all cores."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from pagekin.engine.pages.batch import OK
from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Batch, Request, Task
from pagekin.engine.readers.format_table import may_hold_warc, names_container
from pagekin.engine.readers.formats.pages import read_small_files
from pagekin.engine.readers.formats.warc.revisits import Originals
from pagekin.engine.readers.opening import read_source
from pagekin.engine.readers.records.memory import read_table, read_values, size_of
from pagekin.engine.readers.records.reader import list_fields, no_markup
from pagekin.engine.readers.sources import InMemory, Source, expand_inputs, is_remote, is_table, list_sources
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import Advance, stage
from pagekin.kernels.threads import Job, run_in_order

__all__ = ["Source", "list_sources", "originals_among", "read_inputs"]

T = TypeVar("T")

MOST_WARNINGS = 20
_SMALL_PAGE = 1 << 20
_SMALL_CONTAINER = 128 << 10  # Compressed, so it may hold a good deal more.
_ALWAYS_KNOWN = ("id", "url", "host", "site")  # The corpus has these whatever the records hold.
_log = logging.getLogger("pagekin")


def read_inputs(
    inputs: Any,
    options: Options,
    work: Callable[[Batch], T],
    fields: Sequence[str] = (),
    *,
    require_fields: bool = True,
    originals: Originals | None = None,
    quiet: bool = False,
) -> Iterator[T]:
    """Calls `work` on batches of pages from several threads, and yields its results in input order.

    A batch has no rows when it only counts skipped records. `work` may change statuses, and may keep the
    batch. `fields` go into `rows.fields`; one that no record has is an error at the end, unless the caller
    reads only a part of the input and turns `require_fields` off. Such a caller gives the `originals_among`
    the whole input too, for WARC revisits. A second reading is `quiet`, as the first gave the warnings.
    """
    if isinstance(inputs, Iterator):
        # Archives refer to one another, so they are listed first. Any other iterator is left to stream.
        head = list(islice(inputs, 1))
        is_archive = (
            head and isinstance(head[0], str | os.PathLike) and may_hold_warc(str(head[0])[-99:], False)
        )
        inputs = [*head, *inputs] if is_archive else chain(head, inputs)
    originals = originals or originals_among(() if isinstance(inputs, Iterator) else inputs, options)
    request = Request(options, tuple(dict.fromkeys(fields)), originals.find)
    review = _Review(options, MOST_WARNINGS + 1 if quiet else 0)
    return _read(expand_inputs(inputs), request, work, review, require_fields)


def originals_among(inputs: Any, options: Options, is_whole: bool = True) -> Originals:
    return Originals(options, partial(_read_archives, inputs), is_whole)


def _read_archives(inputs: Any, request: Request) -> Iterator[Batch]:
    """Those that can be read again, with no word of their faults."""
    files = (item for item in expand_inputs(inputs) if isinstance(item, Source) and item.size >= 0)
    plan = _plan((file for file in files if may_hold_warc(file.path, file.named)), request)
    return run_in_order((Job(tasks, heavy) for tasks, heavy in plan), request.options.threads)


def _read(
    items: Iterable[Source | InMemory],
    request: Request,
    work: Callable[[Batch], T],
    review: "_Review",
    require_fields: bool,
) -> Iterator[T]:
    with stage("read and encode") as advance:
        run = partial(_run, work, advance)
        jobs = (Job((partial(run, task) for task in tasks), heavy) for tasks, heavy in _plan(items, request))
        try:
            with closing(run_in_order(jobs, request.options.threads)) as results:
                for findings, result in results:
                    review.take(findings)
                    yield result
        finally:
            for pool in (
                request.zstd_contexts,
                request.buffers.free,
                request.scraps.free,
                request.workspace.free,
            ):
                pool.clear()
    if require_fields:
        review.check_fields(request.fields)


def _plan(items: Iterable[Source | InMemory], request: Request) -> Iterator[tuple[Iterator[Task], bool]]:
    """Each job's tasks, and whether it is heavy. Small files, and values in memory, share jobs."""
    group: list[Any] = []
    reader: Any = None
    total = 0
    for item in items:
        joins: Any = None
        if isinstance(item, InMemory):
            joins, size = (None, 0) if is_table(item.value) else (read_values, size_of(item.value))
        elif _is_small(item):
            joins, size = read_small_files, item.size
        if group and (joins is not reader or total >= BATCH_BYTES or len(group) >= BATCH_PAGES):
            yield iter([partial(reader, group, request)]), False
            group, total = [], 0
        if joins:
            group.append(item)
            reader, total = joins, total + size
        elif isinstance(item, InMemory):
            yield read_table(item.value, request), False
        else:
            yield read_source(item, request), _has_large_window(item)
    if group:
        yield iter([partial(reader, group, request)]), False


def _is_small(source: Source) -> bool:
    size, path = source.size, source.path
    if size < 0 or is_remote(path):
        return False
    if size <= _SMALL_CONTAINER or (size <= BATCH_BYTES and path.endswith(".html")):
        return True
    return size <= _SMALL_PAGE and not names_container(path)


def _has_large_window(source: Source) -> bool:
    if not source.path.lower().endswith((".zst", ".zstd")) or source.size < 0:
        return False
    import zstandard

    try:
        with open(source.path, "rb") as file:
            return zstandard.get_frame_parameters(file.read(18)).window_size > 16 << 20
    except (OSError, zstandard.ZstdError):
        return False


@dataclass
class _Findings:
    """What is left of a batch for the messages, so that its markup can go as soon as `work` is done."""

    unusable: list[str]
    notes: list[str]
    fields: dict[str, None]
    pages: int
    lacks_markup: bool


def _run(work: Callable[[Batch], T], advance: Advance, task: Task) -> Iterator[tuple[_Findings, T]]:
    for batch in task():
        result = work(batch)
        advance(len(batch.rows))
        found = batch.fields_found, len(batch.rows), batch.lacks_markup
        yield _Findings(_unusable(batch), batch.notes, *found), result


def _unusable(batch: Batch) -> list[str]:
    statuses = batch.rows.statuses
    pages = [] if statuses.count(OK) == len(statuses) else [i for i, s in enumerate(statuses) if s != OK]
    return [
        f"{batch.place(page)}: {statuses[page]}"
        + (f" ({batch.details[page]})" if page in batch.details else "")
        for page in pages[: MOST_WARNINGS + 1]
    ]


@dataclass
class _Review:
    """Warns, and applies `strict`, in input order."""

    options: Options
    warnings: int = 0
    fields: dict[str, None] = field(default_factory=dict)
    pages: int = 0
    has_markup: bool = False

    def take(self, findings: _Findings) -> None:
        self.fields.update(findings.fields)
        self.pages += findings.pages
        self.has_markup |= findings.pages > 0 and not findings.lacks_markup
        if findings.unusable and self.options.strict:
            raise PagekinError(f"{findings.unusable[0]}; --strict allows no unusable page")
        for message in findings.notes + findings.unusable:
            self.warnings += 1
            if self.warnings <= MOST_WARNINGS:
                _log.warning("%s", message)
            elif self.warnings == MOST_WARNINGS + 1:
                _log.warning(
                    "after %d warnings, the rest are only counted; each row has its status", MOST_WARNINGS
                )

    def check_fields(self, asked: Iterable[str]) -> None:
        if not self.pages:
            return
        own = [name for name in self.fields if name != "file"]
        if own and not self.has_markup:
            raise no_markup("the input", self.options, own)
        wanted = [name for name in asked if name not in _ALWAYS_KNOWN]
        for name in (*wanted, self.options.url_field, self.options.id_field):
            if name is not None and name not in self.fields:
                raise UsageError(
                    f"no record has a field {name!r}; the fields are {list_fields([*own, 'file'])}"
                )
