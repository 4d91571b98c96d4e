"""Writing replies as WARC records."""

import gzip
import hashlib
import io
from collections.abc import Iterable
from typing import Any, BinaryIO

from fastwarc.warc import WarcRecord, WarcRecordType

from pagekin.engine.fetch.client import Reply
from pagekin.engine.fetch.limits import USER_AGENT

SUFFIXES = (".warc", ".warc.gz")

# Bodies are stored decoded, so that every reader gets markup. What described them on the wire is renamed.
_WIRE_HEADERS = (b"content-encoding", b"transfer-encoding", b"content-length")


class WarcFile:
    """A `warcinfo` record, then a `response` and its `request` for each page."""

    def __init__(self, file: BinaryIO, compressed: bool) -> None:
        self._file = file
        self._compressed = compressed
        about = f"software: {USER_AGENT}\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
        record = _record(WarcRecordType.warcinfo, "application/warc-fields", about.encode())
        self._info_id = record.record_id
        self._write(record)

    def add(self, reply: Reply) -> None:
        answer = reply.response
        headers = [(b"X-Crawler-" * (k.lower() in _WIRE_HEADERS) + k, v) for k, v in answer.headers.raw]
        headers.append((b"Content-Length", b"%d" % len(reply.body)))
        status = f"{answer.http_version} {answer.status_code} {answer.reason_phrase}".encode()
        received = _head(status, headers) + reply.body
        sent = _head(b"GET %s HTTP/1.1" % reply.url.raw_path, answer.request.headers.raw)

        response = _record(WarcRecordType.response, "application/http; msgtype=response", received)
        request = _record(WarcRecordType.request, "application/http; msgtype=request", sent)
        request.headers["WARC-Concurrent-To"] = response.record_id
        for record, payload in ((response, reply.body), (request, b"")):
            record.record_date = reply.date
            record.headers["WARC-Target-URI"] = str(reply.url)
            record.headers["WARC-Warcinfo-ID"] = self._info_id
            self._write(record, hashlib.sha1(payload, usedforsecurity=False).digest())

    def _write(self, record: Any, payload_digest: bytes | None = None) -> None:
        buffer = io.BytesIO()
        record.write(buffer, checksum_data=True, payload_digest=payload_digest)
        # One gzip member a record is what lets readers seek.
        self._file.write(gzip.compress(buffer.getvalue(), 6) if self._compressed else buffer.getvalue())


def _record(kind: Any, content_type: str, block: bytes) -> Any:
    record = WarcRecord()
    record.init_headers(kind)
    record.headers["Content-Type"] = content_type
    record.set_bytes_payload(block)
    return record


def _head(first_line: bytes, headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"\r\n".join([first_line, *(name + b": " + value for name, value in headers), b"", b""])
