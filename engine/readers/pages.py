"""Files that are one page each. Small ones are read many to a batch."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from pagekin.engine.readers.batching import HEAD_BYTES, Batch, BatchBuilder, Body, Opened, Request, Task
from pagekin.engine.readers.compression import codec_of
from pagekin.engine.readers.opening import read_opened, read_source
from pagekin.engine.readers.payloads import unpack
from pagekin.engine.readers.sources import Source
from pagekin.engine.readers.statuses import NOT_HTML
from pagekin.engine.readers.streams import Fault, Stream
from pagekin.engine.readers.table import PAGE, format_of, suffix_of

_USUAL_START = re.compile(rb"\s*<(?:!doctype html|html)[\s>]", re.IGNORECASE)
_SAVED_FROM = re.compile(rb"<!-- saved from url=\(\d{4}\)(https?://\S+)")
_HOST_FOLDER = re.compile(r"((?:[a-z0-9-]+\.)+[a-z][a-z0-9-]+)(?::\d+)?/", re.IGNORECASE)
_FIRST_BYTES = 512
SMALL_MEMBER = 1 << 20


class Member(NamedTuple):
    """A small file, read whole."""

    name: str
    prefix: str
    content: bytes
    fault: Fault | None = None
    skipped: str | None = None  # Why it was not read.


def member_of(archive: Opened, path: str, stream: Stream, reopen: Callable[[], Any] | None = None) -> Opened:
    """An archive that the user named stands for a folder; one found in a folder, for a subfolder."""
    path = path.removeprefix("./").lstrip("/")
    prefix = path if archive.named else f"{archive.prefix}/{path}"
    return Opened(archive.request, stream, f"{archive.name}/{path}", prefix, False, archive.depth + 1, reopen)


def read(file: Opened) -> Iterator[Task]:
    markup = file.stream.read(file.request.options.max_page_size + 1)
    builder = BatchBuilder(file.request, "")
    _add(builder, file.name, file.prefix, file.stream.fault or markup, markup[:_FIRST_BYTES])
    yield builder.flush


def _add(builder: BatchBuilder, name: str, prefix: str, body: Body, head: bytes) -> None:
    saved_from = _SAVED_FROM.search(head)
    values = None
    if builder.request.fields:
        values = {"file": name}
        # wget names the top folder after the host.
        if not saved_from and prefix != name and (folder := _HOST_FOLDER.match(prefix)):
            values["host"] = folder[1].lower()
    builder.add(
        name, prefix, saved_from[1].decode(errors="replace") if saved_from else None, body, None, values
    )


def read_small_files(sources: Sequence[Source], request: Request) -> Iterator[Batch]:
    """Reads local files straight into one buffer."""
    buffer = request.buffers.take(sum(source.size for source in sources) + 1)
    builder, view, start = BatchBuilder(request, "", buffer=buffer), buffer.data, 0
    for source in sources:
        end = start + source.size
        # One byte more is asked for, to notice a file that has grown since it was listed.
        whole = _read_into(source.path, view[start : end + 1]) == source.size
        head = bytes(view[start : min(end, start + _FIRST_BYTES)])
        if whole and _USUAL_START.match(head):
            _add(builder, source.path, source.prefix, (start, end), head)
        elif whole:
            member = Member(source.path, source.prefix, bytes(view[start:end]))
            yield from _add_member(builder, member, source.named, 0, (start, end))
        else:
            yield from _nested(builder, read_source(source, request))
        start = end
    yield from builder.flush()


def _read_into(path: str, buffer: memoryview) -> int:
    try:
        if not hasattr(os, "readv"):
            with open(path, "rb", buffering=0) as file:
                return file.readinto(buffer) or 0
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.readv(descriptor, [buffer])
        finally:
            os.close(descriptor)
    except OSError:
        return -1


def read_members(members: Iterable[Member], archive: Opened) -> Iterator[Batch]:
    builder = BatchBuilder(archive.request, "")
    for member in members:
        if member.skipped:
            builder.rows.skipped[member.skipped] += 1
        elif member.fault:
            _add(builder, member.name, member.prefix, member.fault, b"")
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
        _add(builder, name, prefix, body, head[:_FIRST_BYTES])
        if builder.full:
            yield from builder.flush()
    elif kind is None and not codec_of(head):
        builder.rows.skipped[NOT_HTML] += 1
    else:
        reopen = partial(io.BytesIO, content)
        file = Opened(builder.request, Stream(reopen()), name, prefix, named, depth, reopen)
        yield from _nested(builder, read_opened(file))


def _nested(builder: BatchBuilder, tasks: Iterable[Task]) -> Iterator[Batch]:
    """The batches of a file among small ones that turns out to hold records, after the pages before it."""
    for task in tasks:
        for batch in task():
            if batch.rows:
                yield from builder.flush()
                yield batch
            else:
                builder.rows.skipped += batch.rows.skipped
                builder.notes += batch.notes
