"""From a file's bytes to the tasks of its format."""

import io
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

from pagekin.engine.pages.batch import OK
from pagekin.engine.readers.batching import HEAD_BYTES, Opened, Request, Task
from pagekin.engine.readers.decoding.compression import codec_of, decompressed
from pagekin.engine.readers.decoding.streams import Contents, Fault, Stream, fault_of
from pagekin.engine.readers.format_table import (
    ASSET_SUFFIXES,
    PAGE,
    SCRAPY_CACHE,
    Format,
    format_of,
    looks_like_markup,
    suffix_of,
)
from pagekin.engine.readers.remote import file_name, open_remote, url_near
from pagekin.engine.readers.sources import STDIN, UNKNOWN_SIZE, Source, is_remote
from pagekin.engine.readers.statuses import NOT_A_TABLE, NOT_HTML, TOO_LARGE, UNREADABLE
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options

DEEPEST_NESTING = 6
SCRAPY_BODY = "response_body"
_MAY_HOLD_TABLES = ("parquet", "json.shapes", "delimited", "zips", "tars")


def open_path(path: str) -> Any:
    if is_remote(path):
        return open_remote(path)
    return open(path, "rb", buffering=0)


def files_beside(path: str, request: Request) -> Contents:
    def content(name: str) -> bytes | Fault | None:
        other = url_near(path, 1, name) if is_remote(path) else os.path.join(os.path.dirname(path), name)
        if path == STDIN or not (is_remote(other) or os.path.isfile(other)):
            return None
        try:
            with open_path(other) as file:
                return request.whole(Stream(file))
        except OSError as error:
            return fault_of(error)

    return content


def read_source(source: Source, request: Request) -> Generator[Task, None, None]:
    name = "standard input" if source.path == STDIN else source.path
    name = file_name(name) if is_remote(name) else name
    file = Opened(request, Stream(io.BytesIO()), name, source.prefix, source.named, root=source.root)
    with ExitStack() as stack:
        try:
            raw = _standard_input() if source.path == STDIN else stack.enter_context(open_path(source.path))
        except OSError as error:
            is_asset = not source.named and suffix_of(name) in ASSET_SUFFIXES
            yield (
                file.skipping(NOT_HTML)
                if is_asset
                else file.failure(Fault(UNREADABLE, fault_of(error).detail))
            )
            return
        reopen = None if source.size == UNKNOWN_SIZE else partial(open_path, source.path)
        path = None if not reopen or is_remote(source.path) else source.path
        beside = files_beside(source.path, request)
        yield from read_opened(replace(file, stream=Stream(raw), reopen=reopen, beside=beside, path=path))


def gives_pages(path: str) -> bool:
    """Whether the file would give a page if it were found in a folder."""
    source = Source(path, path, os.path.getsize(path), named=False)
    with closing(read_source(source, Request(Options(jobs=1)))) as tasks:
        return any({OK, TOO_LARGE} & set(batch.rows.statuses) for task in tasks for batch in task())


def _standard_input() -> Any:
    if sys.stdin is None:
        raise UsageError("cannot read standard input: it is closed")
    # Unbuffered, since a thread that waits inside the buffered one would hold its lock at exit.
    return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)


def read_opened(file: Opened) -> Iterator[Task]:
    if file.depth > DEEPEST_NESTING:
        yield file.failure(Fault(UNREADABLE, f"it is packed more than {DEEPEST_NESTING} levels deep"))
        return
    head = file.stream.peek(HEAD_BYTES)
    if file.name.endswith(SCRAPY_BODY) and isinstance(file.beside("response_headers"), bytes):
        yield from _read_as(SCRAPY_CACHE, file)
    elif codec := codec_of(head):
        stream = decompressed(file.stream, codec, file.request.zstd_contexts)
        reopen = None if file.codec else file.reopen
        yield from read_opened(replace(file, stream=stream, codec=codec, reopen=reopen, depth=file.depth + 1))
    elif kind := format_of(head, file.name, file.named) or (PAGE if file.stream.fault and not head else None):
        yield from _read_as(kind, file)
    else:
        yield file.skipping(NOT_HTML)


def _read_as(kind: Format, file: Opened) -> Iterator[Task]:
    module = kind.module
    if file.request.options.holds_text and module not in _MAY_HOLD_TABLES:
        if not file.named:
            yield file.skipping(NOT_A_TABLE)
            return
        if kind is not PAGE or looks_like_markup(file.stream.peek(HEAD_BYTES)):
            raise UsageError(f"{file.name} is not a table; leave out --text-field to extract its pages' text")
        module = "delimited"  # With no name to go by, CSV is otherwise known by its column of markup.
    yield from import_module(f"pagekin.engine.readers.formats.{module}").read(file)
