"""From framed WARC and ARC records to pages."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from pagekin.engine.readers.batching import Batch, BatchBuilder, Body, Opened
from pagekin.engine.readers.decoding.compression import codec_of
from pagekin.engine.readers.decoding.payloads import dechunk, unpack
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.formats.table import is_asset_type, is_page
from pagekin.engine.readers.formats.warc.framing import ENDS_WITHIN, LONGEST_HEADER, Block, Frame, header_end
from pagekin.engine.readers.records.reader import pick_fields
from pagekin.engine.readers.statuses import BAD_RECORD, NO_BODY, NOT_HTML, REDIRECT, TRUNCATED

_USUAL_HTTP_HEADER = 2048
_OTHER_TYPES = ("warcinfo", "request", "metadata", "revisit", "conversion", "continuation")
_STATUS_LINE = re.compile(rb"\s*HTTP/[\d.]+ +(\d{3})", re.IGNORECASE)
_FIELD = re.compile(r"\n([^\s:]+):[ \t]*(.*(?:\n[ \t].*)*)")
_VALUE = re.compile(rb"[ \t]*+(.*+(?:\n[ \t].*+)*+)")


def read_block(file: Opened, block: Block, members: Mapping[int, int] | None) -> Iterator[Batch]:
    """`members` maps places in the stream to places in the file; None if they are the same."""
    builder, view = file.builder("byte", block.data), block.data.data
    skipped = builder.rows.skipped
    for frame in block.frames:
        record_type = _value(frame.header, frame.lowered, b"\nwarc-type:").lower()
        if record_type in ("response", "resource") or frame.fault:
            _add(file, builder, view, frame, members)
        else:
            skipped[record_type if record_type in _OTHER_TYPES else "unknown_type"] += 1
        if builder.full:
            yield from builder.flush()
            skipped = builder.rows.skipped
    yield from builder.flush()


def _value(header: bytes, lowered: bytes, name: bytes) -> str:
    at = lowered.find(name)
    match = _VALUE.match(header, at + len(name)) if at >= 0 else None
    return match[1].replace(b"\r\n", b"").decode(errors="backslashreplace").strip() if match else ""


def _add(
    file: Opened, builder: BatchBuilder, view: memoryview, frame: Frame, members: Mapping[int, int] | None
) -> None:
    header, lowered = frame.header, frame.lowered
    http, status = _http_header(view, frame)
    http_lowered = http.lower()
    if frame.fault is ENDS_WITHIN:
        # A record whose line ends were converted is shorter than it says, and its page is whole all the same.
        size, stated = frame.end - frame.start - len(http), _value(http, http_lowered, b"\ncontent-length:")
        frame = frame._replace(fault=None) if size and stated in (str(size), str(size - 1)) else frame
    content_type = _value(*((http, http_lowered) if http else (header, lowered)), b"\ncontent-type:")
    if status // 100 == 3 and not frame.fault:
        builder.rows.skipped["not_modified" if status == 304 else REDIRECT] += 1
        return
    body = frame.fault or _body(builder, view, frame, http, http_lowered, content_type)
    if body is None:
        builder.rows.skipped[NOT_HTML] += 1
        return
    offset, length = _extent(frame, members)
    position = frame.offset if offset is None else offset
    record_id = _value(header, lowered, b"\nwarc-record-id:")
    url = _value(header, lowered, b"\nwarc-target-uri:")
    url = url[1:-1] if url[:1] == "<" and url[-1:] == ">" else url  # As wget and WARC 1.0's grammar have it.
    values = None
    if builder.request.wants_fields:
        record = {"offset": offset, "length": length, "http_status": status or None}
        fields = {**_fields(header, ""), **_fields(http, "http."), **record, "content_type": content_type}
        fields = {"date": _value(header, lowered, b"\nwarc-date:"), "url": url, **fields}
        record_id, url, values = pick_fields(builder, fields, record_id, url)
    page_id = record_id or f"{file.prefix}:{position}"
    builder.add(position, page_id, url or None, body, content_type, values, status or None)


def _extent(frame: Frame, members: Mapping[int, int] | None) -> tuple[int | None, int | None]:
    """The bytes of the file that hold the record and no other, if there are such."""
    if members is None:
        return frame.offset, None if frame.fault else frame.length
    start, end = members.get(frame.offset), frame.offset + frame.length
    if start is None or frame.fault:
        return start, None
    # The member also holds the line ends after the record.
    ends = (members[place] for place in (end + 4, end + 1, end + 2, end, end + 3) if place in members)
    return start, next((place - start for place in ends), None)


def _http_header(view: memoryview, frame: Frame) -> tuple[bytes, int]:
    """Empty if the content is not an HTTP response. Any `100 Continue` before it is included."""
    for wanted in (_USUAL_HTTP_HEADER, LONGEST_HEADER):
        head = bytes(view[frame.start : min(frame.end, frame.start + wanted)])
        size, status = 0, 100
        while status < 200 and (line := _STATUS_LINE.match(head, size)):
            found = header_end(head[line.end() :])
            size, status = line.end() + found if found else len(head), int(line[1])
        if size < wanted:
            break
    return head[:size], status if size else 0


def _body(
    builder: BatchBuilder, view: memoryview, frame: Frame, http: bytes, lowered: bytes, content_type: str
) -> Body | None:
    """None for what is not a page."""
    lacks_http = content_type.startswith("application/http")  # That is the record's type, not the body's.
    if is_asset_type(content_type) and not lacks_http:
        return None
    start, end = frame.start + len(http), frame.end
    head = bytes(view[start : min(end, start + 1024)])
    body: Body = start, end
    chunked = b"chunked" in lowered
    codings = _value(http, lowered, b"\ncontent-encoding:")
    if not frame.oversized and (chunked or codings or codec_of(head)):
        body = bytes(view[start:end])
        transfer = _value(http, lowered, b"\ntransfer-encoding:").lower()
        body = dechunk(body) if "chunked" in transfer else body
        # A download such as a .tar.gz is not a page in disguise.
        if isinstance(body, bytes) and (codings or "gzip" in transfer or _says_html(content_type)):
            body = unpack(body, builder.request, f"{codings} {transfer}")
        head = body[:1024] if isinstance(body, bytes) else b""
    if not _says_html(content_type) and not is_page("" if lacks_http else content_type, head):
        if lacks_http and end > start:
            return Fault(BAD_RECORD, "the response has no HTTP status line")
        return body if isinstance(body, Fault) and not content_type else None
    if frame.oversized:
        return builder.request.too_large()
    if b"\nwarc-truncated:" in frame.lowered or b"\nwarc-segment-number:" in frame.lowered:
        return Fault(TRUNCATED, "the record holds only a part of the page")
    return body if end > start else Fault(NO_BODY, "the response has no body")


@lru_cache(maxsize=1024)
def _says_html(content_type: str) -> bool:
    return is_page(content_type, b"")


def _fields(header: bytes, prefix: str) -> dict[str, Any]:
    found = _FIELD.findall(header.decode(errors="backslashreplace"))
    return {prefix + name: value.strip() for name, value in reversed(found)}
