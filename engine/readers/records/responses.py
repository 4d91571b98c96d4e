"""The one reader of HTTP responses: in WARC records, in files that tools saved, and in records' fields."""

import re
from collections.abc import Callable
from typing import NamedTuple

from pagekin.engine.readers.batching import DECODED, Body, Request
from pagekin.engine.readers.decoding.compression import codec_of
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.format_table import EXCHANGE_START, is_asset_type, is_page, says_html
from pagekin.engine.readers.payloads import dechunk, unpack
from pagekin.engine.readers.statuses import NO_BODY, TRUNCATED

LONGEST_HEADER = 256 << 10
EXCHANGE = re.compile(EXCHANGE_START)
_USUAL_HEADER = 2048
_STATUS_LINE = re.compile(rb"\s*HTTP/[\d.]+ +(\d{3})", re.IGNORECASE)
_LATER_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +\d{3}\b")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_FIELD = re.compile(r"\n([^\s:]+):[ \t]*(.*(?:\n[ \t].*)*)")
_FOLD, _LAST_LINE = re.compile(rb"\r?\n"), re.compile(rb"\n(?![ \t])")  # A value may go on in indented lines.
_WHOLE_RANGE = re.compile(r"bytes 0-(\d{1,18})/(\d{1,18})")
_CLOSING_URL = re.compile(rb"(?:\n\n\n|\r\n\r\n\r\n)(https?://\S+)\s*\Z")  # As httpx ends its files.
_OPENS_DOCUMENT = re.compile(rb"(?is).{0,2048}?<(?:html|!doctype)")
_CLOSES_DOCUMENT = re.compile(rb"(?i)</html")


class Headers(NamedTuple):
    """Named fields, as HTTP and WARC write them. Each follows a line break."""

    raw: bytes
    lowered: bytes

    def get(self, name: bytes) -> str:
        raw, lowered = self
        if (at := lowered.find(b"\n" + name + b":")) < 0:
            return ""
        at += len(name) + 2
        end = raw.find(b"\n", at)
        if end > 0 and raw[end + 1 : end + 2] not in (b" ", b"\t"):
            return raw[at:end].decode("utf-8", "backslashreplace").strip()
        return _FOLD.sub(b"", _LAST_LINE.split(raw[at:], 1)[0]).decode("utf-8", "backslashreplace").strip()

    def fields(self, prefix: str = "") -> dict[str, str]:
        found = _FIELD.findall(self.raw.decode(errors="backslashreplace"))
        return {prefix + name: value.strip() for name, value in reversed(found)}


def header_end(data: bytes) -> int:
    """The index after the blank line that ends WARC or HTTP headers, or 0."""
    usual = data.find(b"\r\n\r\n")
    if usual >= 0 and data.count(b"\n", 0, usual) == data.count(b"\r\n", 0, usual):
        return usual + 4
    match = _BLANK_LINE.search(data)
    return match.end() if match else 0


class Response:
    """The response in `view[start:end]`. With no status line it is all body, and its status is None."""

    def __init__(self, view: memoryview, start: int, end: int) -> None:
        for wanted in (_USUAL_HEADER, LONGEST_HEADER):
            head = bytes(view[start : min(end, start + wanted)])
            first, size, status = 0, 0, 100
            while status < 200 and (line := _STATUS_LINE.match(head, size)):  # Past any `100 Continue`.
                found = header_end(head[line.end() :])
                first, size, status = size, line.end() + found if found else len(head), int(line[1])
            if size < wanted:
                break
        self.view, self.start, self.end = view, start + size, end
        self.status = status if size else None
        self.headers = Headers(raw := head[first:size], raw.lower())

    def body(self, request: Request, content_type: str, is_text: bool = False) -> Body | None:
        """The page, as a span of the view if it needs no decoding. None for what is not a page."""
        if is_asset_type(content_type):
            return None
        sent, headers, is_html = self.view[self.start : self.end], self.headers, says_html(content_type)
        body: Body = self.start, self.end
        head, codings, transfer = bytes(sent[:1024]), "", ""
        if b"-encoding:" in headers.lowered:
            codings, transfer = headers.get(b"content-encoding"), headers.get(b"transfer-encoding").lower()
        if transfer or codings or codec_of(head):
            body = dechunk(bytes(sent)) if "chunked" in transfer else bytes(sent)
            # A download such as a .tar.gz is not a page in disguise.
            if isinstance(body, bytes) and (codings or "gzip" in transfer or is_html):
                body = unpack(body, request, f"{codings} {transfer}")
            head = body[:1024] if isinstance(body, bytes) else b""
        if not is_html and not is_page(content_type, head):
            return body if isinstance(body, Fault) and not content_type else None
        if not sent:
            return Fault(NO_BODY, "the response has no body")
        rewritten = is_text or b"\r" not in headers.raw  # Lone line feeds show a file that was converted.
        return (
            body if isinstance(body, Fault) else shortfall(self.status, headers.get, sent, rewritten) or body
        )


def shortfall(
    status: int | None, header: Callable[[bytes], str], body: bytes | memoryview, rewritten: bool
) -> Fault | None:
    """Why HTTP shows a body to be incomplete (RFC 9110, 15.3.7, and RFC 9112, 8), if it does.

    Text that was `rewritten`, by decoding or by a browser, is short only if its document is left open too.
    """
    if status == 206:
        extent = _WHOLE_RANGE.fullmatch(header(b"content-range"))
        if not extent or int(extent[1]) + 1 < int(extent[2]):
            return Fault(TRUNCATED, "the response is a range of the page (HTTP 206)")
    stated = header(b"content-length").partition(",")[0]
    if not (stated.isdecimal() and len(stated) < 19 and len(body) < int(stated)):
        return None
    # A coding shows its own end, and crawlers that undo one often keep the length.
    if header(b"transfer-encoding") or _is_coded(header(b"content-encoding")):
        return None
    if rewritten and (_CLOSES_DOCUMENT.search(body) or not _OPENS_DOCUMENT.match(body)):
        return None
    return Fault(TRUNCATED, f"the body has {len(body):,} of its {int(stated):,} bytes")


def _is_coded(codings: str) -> bool:
    return codings.lower() not in ("", "identity", "none", "utf-8")


class Content(NamedTuple):
    """What a record or a file holds."""

    body: Body | None  # None if it is no page.
    content_type: str = ""  # Or DECODED.
    status: int | None = None
    url: str | None = None


def read_exchange(data: bytes, request: Request, is_text: bool = False) -> Content:
    """A response, perhaps after its URL and its request. Of a chain, as `curl -iL` saves, the last."""
    url, at, end = None, 0, len(data)
    if closing := _CLOSING_URL.search(data, max(0, end - 8192)):
        url, end = closing[1], closing.start()
    view, response = memoryview(data), None
    while (start := EXCHANGE.match(data, at, end)) and (
        line := _LATER_STATUS_LINE.search(data, start.end(), end)
    ):
        url = url or start["url"] or _requested(start["target"], data[start.end() - 1 : line.start()])
        response = Response(view, line.start(), end)
        at = response.start
    if response is None:
        return Content(None)
    content_type = response.headers.get(b"content-type")
    body = response.body(request, content_type, is_text)
    if body == (at, end):
        body = data[at:end]
    address = url.decode(errors="backslashreplace") if url else None
    return Content(body, DECODED if is_text else content_type, response.status, address)


def _requested(target: bytes | None, headers: bytes) -> bytes | None:
    """A request does not say its scheme, so that is taken to be https unless the port is 80 or 8080."""
    if not target or not target.startswith(b"/"):
        return target if target and b"://" in target else None
    host = Headers(headers, headers.lower()).get(b"host").encode()
    return (
        b"http%s://%s%s" % (b"" if host.endswith((b":80", b":8080")) else b"s", host, target)
        if host
        else None
    )
