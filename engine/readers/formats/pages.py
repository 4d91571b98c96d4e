"""Files that are one page each. Small ones are read many to a batch."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.readers.batching import HEAD_BYTES, Batch, BatchBuilder, Body, Opened, Request, Task
from pagekin.engine.readers.decoding.compression import codec_of
from pagekin.engine.readers.decoding.payloads import unpack
from pagekin.engine.readers.decoding.streams import Fault, Stream
from pagekin.engine.readers.formats.table import PAGE, format_of, suffix_of
from pagekin.engine.readers.opening import read_opened, read_source
from pagekin.engine.readers.sources import Source
from pagekin.engine.readers.statuses import NOT_HTML
from pagekin.kernels.arrays import Bytes, Int64s, offsets_of

# A document with no note of where it was saved from, which would come before `html`.
_USUAL_START = re.compile(rb"\s*+(?:<!doctype html[^>]*+>\s*+)?<html[\s>]", re.IGNORECASE)
_SAVED_FROM = re.compile(rb"<!-- saved from url=\(\d{4}\)(https?://\S+)")
_HOST_FOLDER = re.compile(r"((?:[a-z0-9-]+\.)+[a-z][a-z0-9-]+)(?::\d+)?/", re.IGNORECASE)
_FIRST_BYTES = 512
_MANY_FILES = 8  # For fewer, loading the kernel takes longer than it saves.
SMALL_MEMBER = 1 << 20


class Member(NamedTuple):
    """A small file, read whole."""

    name: str
    prefix: str
    content: bytes
    fault: Fault | None = None
    skipped: str | None = None  # Why it was not read.
    root: int = 0  # As `Source.root`.


def member_of(archive: Opened, path: str, stream: Stream, reopen: Callable[[], Any] | None = None) -> Opened:
    """An archive that the user named stands for a folder; one found in a folder, for a subfolder."""
    path = path.removeprefix("./").lstrip("/")
    prefix = path if archive.named and not archive.root else f"{archive.prefix}/{path}"
    name = f"{archive.name}/{path}"
    return Opened(archive.request, stream, name, prefix, False, archive.depth + 1, reopen, root=archive.root)


def read(file: Opened) -> Iterator[Task]:
    markup = file.stream.read(file.request.options.max_page_size + 1)
    builder = BatchBuilder(file.request, "")
    _add(builder, file, file.stream.fault or markup, markup[:_FIRST_BYTES])
    yield builder.flush


def _add(builder: BatchBuilder, file: Opened | Member, body: Body, head: bytes) -> None:
    url = _saved_from(head)
    values = {"file": file.name, "host": None if url else _host_folder(file.name, file.prefix[file.root :])}
    builder.add(file.name, file.prefix, url, body, None, values)


def _saved_from(head: bytes) -> str | None:
    match = _SAVED_FROM.search(head.partition(b"<html")[0])
    return match[1].decode(errors="replace") if match else None


def _host_folder(name: str, prefix: str) -> str | None:
    """wget names the top folder after the host."""
    match = _HOST_FOLDER.match(prefix) if prefix != name else None
    return match[1].lower() if match else None


def read_small_files(sources: Sequence[Source], request: Request) -> Iterator[Batch]:
    """Reads local files straight into one buffer."""
    offsets = offsets_of(np.array([source.size for source in sources]))
    buffer = request.buffers.take(int(offsets[-1]) + 1)
    builder, view = BatchBuilder(request, "", buffer=buffer), buffer.data
    whole = _fill([source.path for source in sources], offsets, buffer)
    spans = list(pairwise(offsets.tolist()))
    start, limit = 0, builder.limit
    for index, (source, span) in enumerate(zip(sources, spans, strict=True)):
        if whole[index] and source.size <= limit and _USUAL_START.match(view, *span):
            continue
        _add_usual(builder, sources[start:index], spans[start:index])
        start = index + 1
        if whole[index]:
            member = Member(source.path, source.prefix, bytes(view[span[0] : span[1]]), root=source.root)
            yield from _add_member(builder, member, source.named, 0, span)
        else:
            yield from _nested(builder, read_source(source, request))
    _add_usual(builder, sources[start:], spans[start:])
    yield from builder.flush()


def _add_usual(builder: BatchBuilder, sources: Sequence[Source], spans: list[tuple[int, int]]) -> None:
    paths, ids = [source.path for source in sources], [source.prefix for source in sources]
    columns: dict[str, list[Any]] = {"file": paths}
    if "host" in builder.request.fields:
        columns["host"] = [_host_folder(source.path, source.prefix[source.root :]) for source in sources]
    builder.add_all(paths, ids, [None] * len(ids), spans, None, columns)


def _fill(paths: list[str], offsets: Int64s, buffer: Bytes) -> list[bool]:
    """Whether each file was read, and still has the size that it was listed with."""
    if os.name == "posix" and len(paths) >= _MANY_FILES:
        from pagekin.engine.readers.file_reads import read_files

        whole = np.empty(len(paths), np.bool_)
        read_files(np.frombuffer(os.fsencode("\0".join(paths) + "\0"), np.uint8), offsets, buffer, whole)
        return list(whole.tolist())
    spans = pairwise(offsets.tolist())
    return [
        _read_into(path, buffer.data[a : b + 1]) == b - a for path, (a, b) in zip(paths, spans, strict=True)
    ]


def _read_into(path: str, buffer: memoryview) -> int:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readinto(buffer) or 0
    except OSError:
        return -1


def read_members(members: Iterable[Member], archive: Opened) -> Iterator[Batch]:
    builder = BatchBuilder(archive.request, "")
    for member in members:
        if member.skipped:
            builder.rows.skipped[member.skipped] += 1
        elif member.fault:
            _add(builder, member, member.fault, b"")
        else:
            yield from _add_member(builder, member, False, archive.depth + 1, member.content)
    yield from builder.flush()


def _add_member(
    builder: BatchBuilder, member: Member, named: bool, depth: int, body: Body
) -> Iterator[Batch]:
    name, prefix, content = member[:3]
    if codec_of(content) and suffix_of(name) in PAGE.suffixes:
        body = unpack(content, builder.request)
        content = body if isinstance(body, bytes) else b""
    head = content[:HEAD_BYTES]
    kind = None if codec_of(head) else format_of(head, name, named)
    if kind is PAGE:
        _add(builder, member, body, head[:_FIRST_BYTES])
        if builder.full:
            yield from builder.flush()
    elif kind is None and not codec_of(head):
        builder.rows.skipped[NOT_HTML] += 1
    else:
        reopen = partial(io.BytesIO, content)
        file = Opened(builder.request, Stream(reopen()), name, prefix, named, depth, reopen, root=member.root)
        yield from _nested(builder, read_opened(file))


def _nested(builder: BatchBuilder, tasks: Iterable[Task]) -> Iterator[Batch]:
    """The batches of a file among small ones that turns out to hold records, after the pages before it."""
    for task in tasks:
        for batch in task():
            if int(batch.ends.max(initial=0) - batch.starts.min(initial=0)) > SMALL_MEMBER:
                yield from builder.flush()
                yield batch
            else:  # A folder may hold a file for each record, and a batch for each would be slow.
                builder.absorb(batch)
                if builder.full:
                    yield from builder.flush()
