"""Files that are one page each. Small ones are read many to a batch."""

import io
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.readers.batching import (
    HEAD_BYTES,
    Batch,
    BatchBuilder,
    Body,
    Locator,
    Opened,
    Request,
    Task,
)
from pagekin.engine.readers.decoding.compression import codec_of
from pagekin.engine.readers.decoding.streams import Contents, Fault, Stream, no_contents, within
from pagekin.engine.readers.format_table import PAGE, foreign_kind, format_of, suffix_of
from pagekin.engine.readers.opening import SCRAPY_BODY, files_beside, read_opened, read_source
from pagekin.engine.readers.origins import Origin
from pagekin.engine.readers.payloads import unpack
from pagekin.engine.readers.sources import Source
from pagekin.engine.readers.statuses import NOT_HTML, REDIRECT, UNKNOWN_FORMAT
from pagekin.kernels.arrays import Bools, Bytes, Int64s, offsets_of

_SAVED_FROM = re.compile(
    rb"<!-- saved from url=\(\d{4}\)(https?://\S+)"  # Browsers.
    rb"|<!-- Mirrored from (\S+) by HTTrack"
    rb"|Page saved with SingleFileZ?\s+url: (\S+)"
    rb"|<!-- Saved from (https?://\S+) at \S+ using monolith"
    rb'|<html[^>]* data-scrapbook-source="([^"]+)"'
)
_MIRRORED_REDIRECT = re.compile(rb'<HTML>\s*<!-- Created by HTTrack(?s:.*)HTTP-EQUIV="Refresh"')
_BODY_START = re.compile(rb"<(?:title|body)[\s>]", re.IGNORECASE)
_HOST_FOLDER = re.compile(r"((?:[a-z0-9-]+\.)+[a-z][a-z0-9-]+)(?::\d+)?/", re.IGNORECASE)
_MANY_FILES = 8  # For fewer, loading the kernel takes longer than it saves.
_OF_SOURCES = "path", "prefix", "root", "size"
SMALL_MEMBER = 1 << 20


class Member(NamedTuple):
    """A small file, read whole."""

    name: str
    prefix: str
    content: bytes
    fault: Fault | None = None
    root: int = 0  # As `Source.root`.
    beside: Contents = no_contents


def member_of(
    archive: Opened, path: str, stream: Stream, contents: Contents, reopen: Callable[[], Any] | None = None
) -> Opened:
    (name, prefix), beside = _named(archive, path), _beside(path, contents)
    reopen = None if stream.fault else reopen
    return Opened(
        archive.request,
        stream,
        name,
        prefix,
        False,
        archive.depth + 1,
        reopen,
        root=archive.root,
        beside=beside,
    )


def _named(archive: Opened, path: str) -> tuple[str, str]:
    """An archive that the user named stands for a folder; one found in a folder, for a subfolder."""
    path = path.removeprefix("./").lstrip("/")
    return (
        f"{archive.name}/{path}",
        path if archive.named and not archive.root else f"{archive.prefix}/{path}",
    )


def _beside(path: str, contents: Contents) -> Contents:
    return partial(within, posixpath.dirname(path), contents)


def read(file: Opened) -> Iterator[Task]:
    markup = file.stream.read(file.request.options.max_page_size + 1)
    builder = BatchBuilder(file.request, "")
    _add(builder, file, file.stream.fault or markup, markup[:HEAD_BYTES])
    yield builder.flush


def _add(builder: BatchBuilder, file: Opened | Member, body: Body, head: bytes) -> None:
    if _MIRRORED_REDIRECT.match(head):
        builder.rows.skipped[REDIRECT] += 1
        return
    if kind := foreign_kind(head, file.name):
        body = Fault(UNKNOWN_FORMAT, f"it is {kind}, which is neither a page nor a crawl that pagekin reads")
    url = _saved_from(head)
    values = {"file": file.name, "host": None if url else host_folder(file.name, file.prefix[file.root :])}
    builder.add(file.name, file.prefix, url, body, "", values)


def _saved_from(head: bytes) -> str | None:
    match = _SAVED_FROM.search(_BODY_START.split(head, 1)[0])
    if not match or not match.lastindex:
        return None
    url = match[match.lastindex].decode(errors="replace")
    return url if re.match(r"\w+:(?!\d)", url) else f"https://{url}"  # HTTrack leaves the scheme out.


def host_folder(name: str, prefix: str) -> str | None:
    """wget names the top folder after the host."""
    match = _HOST_FOLDER.match(prefix) if prefix != name else None
    return match[1].lower() if match else None


class Loaded(NamedTuple):
    """Small files that lie end to end in one buffer."""

    buffer: Bytes
    offsets: Int64s
    whole: Bools  # Whether each was read, and has the size that it was listed with.
    names: list[str]
    prefixes: list[str]
    roots: Sequence[int]  # As `Source.root`.


def read_small_files(sources: Sequence[Source], request: Request) -> Iterator[Batch]:
    """Reads local files straight into one buffer."""
    paths, prefixes, roots, sizes = (list(map(attrgetter(name), sources)) for name in _OF_SOURCES)
    offsets = offsets_of(np.array(sizes))
    buffer = request.buffers.take(int(offsets[-1]) + 1)
    whole = _fill(paths, offsets, buffer)

    def add_other(builder: BatchBuilder, index: int, span: tuple[int, int]) -> Iterator[Batch]:
        source = sources[index]
        if not whole[index]:
            return _nested(builder, read_source(source, request))
        content, beside = buffer[span[0] : span[1]].tobytes(), files_beside(source.path, request)
        member = Member(source.path, source.prefix, content, None, source.root, beside)
        return _add_member(builder, member, source.named, 0, span)

    def locate(position: str, start: int, end: int) -> Origin | None:
        index = min(int(offsets.searchsorted(start, "right")), len(paths)) - 1
        is_inside = end <= offsets.item(index + 1)
        return Origin(paths[index], start - offsets.item(index), end - start) if is_inside else None

    return _read_loaded(request, Loaded(buffer, offsets, whole, paths, prefixes, roots), add_other, locate)


def read_members(
    archive: Opened,
    paths: list[str],
    buffer: Bytes,
    offsets: Int64s,
    contents: Contents,
    faults: Mapping[int, Fault],
) -> Iterator[Batch]:
    """The members of an archive that lie end to end in `buffer`. Those with `faults` could not be read."""
    names, prefixes = (list(each) for each in zip(*(_named(archive, path) for path in paths), strict=True))
    whole = np.ones(len(paths), np.bool_)
    whole[list(faults)] = False

    def add_other(builder: BatchBuilder, index: int, span: tuple[int, int]) -> Iterator[Batch]:
        content, beside = buffer[span[0] : span[1]].tobytes(), _beside(paths[index], contents)
        member = Member(names[index], prefixes[index], content, faults.get(index), archive.root, beside)
        if member.fault:
            _add(builder, member, member.fault, b"")
            return iter(())
        return _add_member(builder, member, False, archive.depth + 1, span)

    loaded = Loaded(buffer, offsets, whole, names, prefixes, [archive.root] * len(paths))
    return _read_loaded(archive.request, loaded, add_other)


def _read_loaded(
    request: Request,
    files: Loaded,
    add_other: Callable[[BatchBuilder, int, tuple[int, int]], Iterator[Batch]],
    locate: Locator | None = None,
) -> Iterator[Batch]:
    """Adds the usual pages in bulk, and leaves each other file to `add_other`."""
    builder, names = BatchBuilder(request, "", buffer=files.buffer), files.names
    builder.locate = locate
    usual = files.whole & (np.diff(files.offsets) <= builder.limit) & (len(names) >= _MANY_FILES)
    usual &= not request.options.holds_text
    if usual.any():
        from pagekin.kernels.cpu.page_starts import keep_usual

        keep_usual(files.buffer, files.offsets, usual)
        if SCRAPY_BODY in "".join(names):
            usual &= [not name.endswith(SCRAPY_BODY) for name in names]
    spans, start = list(pairwise(files.offsets.tolist())), 0
    for stop in [*np.flatnonzero(~usual).tolist(), len(names)]:
        if count := len(paths := names[start:stop]):
            columns: dict[str, list[Any]] = {"file": paths}
            if "host" in request.fields:
                columns["host"] = [
                    host_folder(names[at], files.prefixes[at][files.roots[at] :]) for at in range(start, stop)
                ]
            builder.add_all(
                paths, files.prefixes[start:stop], [None] * count, spans[start:stop], [""] * count, columns
            )
        if stop < len(names):
            yield from add_other(builder, stop, spans[stop])
        start = stop + 1
    yield from builder.flush()


def _fill(paths: list[str], offsets: Int64s, buffer: Bytes) -> Bools:
    """Whether each file was read, and still has the size that it was listed with."""
    if os.name == "posix" and len(paths) >= _MANY_FILES:
        from pagekin.engine.readers.file_reads import read_files

        whole = np.empty(len(paths), np.bool_)
        read_files(np.frombuffer(os.fsencode("\0".join(paths) + "\0"), np.uint8), offsets, buffer, whole)
        return whole
    spans = pairwise(offsets.tolist())
    return np.array(
        [_read_into(path, buffer.data[a : b + 1]) == b - a for path, (a, b) in zip(paths, spans, strict=True)]
    )


def _read_into(path: str, buffer: memoryview) -> int:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readinto(buffer) or 0
    except OSError:
        return -1


def _add_member(
    builder: BatchBuilder, member: Member, named: bool, depth: int, body: Body
) -> Iterator[Batch]:
    name, prefix, content = member[:3]
    if codec_of(content) and suffix_of(name) in PAGE.suffixes:
        body = unpack(content, builder.request)
        content = body if isinstance(body, bytes) else b""
    head = content[:HEAD_BYTES]
    is_packed = codec_of(head) or name.endswith(SCRAPY_BODY) or builder.request.options.holds_text
    kind = None if is_packed else format_of(head, name, named)
    if kind is PAGE:
        _add(builder, member, body, head)
        if builder.full:
            yield from builder.flush()
    elif kind is None and not is_packed:
        builder.rows.skipped[NOT_HTML] += 1
    else:
        reopen = partial(io.BytesIO, content)
        file = Opened(
            builder.request,
            Stream(reopen()),
            name,
            prefix,
            named,
            depth,
            reopen,
            None,
            member.root,
            member.beside,
        )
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
