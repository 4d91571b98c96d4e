"""Scrapy's HTTP cache: a folder for each response. Its pickles are never loaded, as they could run code."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pagekin.engine.readers.batching import Opened, Task
from pagekin.engine.readers.decoding.compression import decompressed
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.payloads import unpack
from pagekin.engine.readers.records.fields import as_http_status
from pagekin.engine.readers.records.responses import read_exchange

_LONGEST_META = 1 << 16


def read(file: Opened) -> Iterator[Task]:
    """`file` is the `response_body`, as it is stored."""
    request, stored_headers = file.request, file.beside("response_headers")
    meta, headers = _meta(file), _unpacked(file, stored_headers)
    is_packed = headers and headers != stored_headers  # HTTPCACHE_GZIP packs every file.
    body = request.whole(decompressed(file.stream, "gzip") if is_packed else file.stream)
    builder, status = file.builder(), as_http_status(meta.get("status"))
    url = str(meta.get("response_url") or meta.get("url") or "") or None
    if isinstance(body, Fault):
        builder.add("", file.prefix, url, body, http_status=status)
    else:
        head = b"\r\n".join([b"HTTP/1.1 %d" % (status or 200), *headers.splitlines(), b"", b""])
        content = read_exchange(head + body, request)
        builder.add("", file.prefix, url, content.body, content.content_type, meta, status)
    yield builder.flush


def _unpacked(file: Opened, stored: object) -> bytes:
    content = unpack(stored, file.request) if isinstance(stored, bytes) else b""
    return content if isinstance(content, bytes) else b""


def _meta(file: Opened) -> dict[str, Any]:
    with suppress(ValueError, SyntaxError, TypeError, RecursionError):
        return dict(ast.literal_eval(_unpacked(file, file.beside("meta"))[:_LONGEST_META].decode()))
    return {}
