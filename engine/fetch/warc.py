"""Replies as WARC records, and back."""

import hashlib
import io
from collections.abc import Iterable, Iterator

from fastwarc.warc import ArchiveIterator, WarcRecordType
from httpx import URL, Response

from pagekin.engine.fetch.client import Reply
from pagekin.engine.fetch.limits import USER_AGENT
from pagekin.engine.files.warc import new_record, serialised

SUFFIXES = (".warc", ".warc.gz")

# Bodies are stored decoded, so that every reader gets markup. What described them on the wire is renamed.
_WIRE_HEADERS = (b"content-encoding", b"transfer-encoding", b"content-length")
_CREDENTIALS = (b"cookie", b"authorization", b"proxy-authorization")


def info_record() -> tuple[str, bytes]:
    """What each run writes first, and its id."""
    about = f"software: {USER_AGENT}\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
    record = new_record(WarcRecordType.warcinfo, "application/warc-fields", about.encode())
    return record.record_id, serialised(record)


def is_our_info(record: bytes) -> bool:
    return record.partition(b"\r\n\r\n")[2].startswith(b"software: pagekin/")


def page_records(reply: Reply, info_id: str) -> Iterator[bytes]:
    """A `response`, and its `request`."""
    answer = reply.response
    headers = [(b"X-Crawler-" * (k.lower() in _WIRE_HEADERS) + k, v) for k, v in answer.headers.raw]
    headers.append((b"Content-Length", b"%d" % len(reply.body)))
    status = f"{answer.http_version} {answer.status_code} {answer.reason_phrase}".encode()
    received = _head(status, headers) + reply.body
    asked = [(name, value) for name, value in answer.request.headers.raw if name.lower() not in _CREDENTIALS]
    sent = _head(b"GET %s HTTP/1.1" % reply.url.raw_path, asked)

    response = new_record(WarcRecordType.response, "application/http; msgtype=response", received)
    request = new_record(WarcRecordType.request, "application/http; msgtype=request", sent)
    request.headers["WARC-Concurrent-To"] = response.record_id
    for record, payload in ((response, reply.body), (request, b"")):
        record.record_date = reply.date
        record.headers["WARC-Target-URI"] = str(reply.url)
        record.headers["WARC-Warcinfo-ID"] = info_id
        yield serialised(record, hashlib.sha1(payload, usedforsecurity=False).digest())


def page_url(data: bytes) -> str | None:
    """Of a `response` record."""
    record = next(
        ArchiveIterator(io.BytesIO(data), record_types=WarcRecordType.response, parse_http=False), None
    )
    return None if record is None else record.headers.get("WARC-Target-URI")


def reply_in(data: bytes) -> Reply:
    """What `page_records` made this `response` from."""
    record = next(ArchiveIterator(io.BytesIO(data), parse_http=False))
    head, _, body = record.reader.read().partition(b"\r\n\r\n")
    headers = [line.partition(b": ")[::2] for line in head.split(b"\r\n")[1:]]
    url = URL(record.headers["WARC-Target-URI"])
    return Reply(url, Response(200, headers=headers), body, False, record.record_date)


def _head(first_line: bytes, headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"\r\n".join([first_line, *(name + b": " + value for name, value in headers), b"", b""])
