"""From framed WARC and ARC records to pages."""

from collections.abc import Iterator, Mapping

from pagekin.engine.pages.batch import WHOLE_RECORD
from pagekin.engine.readers.batching import DECODED, Batch, BatchBuilder, Body, Opened
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.format_table import is_asset_type, says_html
from pagekin.engine.readers.formats.warc.framing import ENDS_WITHIN, Block, Frame
from pagekin.engine.readers.records.reader import pick_fields
from pagekin.engine.readers.records.responses import Headers, Response
from pagekin.engine.readers.statuses import BAD_RECORD, NO_BODY, TRUNCATED

_OTHER_TYPES = ("warcinfo", "request", "metadata", "revisit", "conversion", "continuation")


def read_block(file: Opened, block: Block, members: Mapping[int, int] | None) -> Iterator[Batch]:
    """`members` maps places in the stream to places in the file; None if they are the same."""
    builder, view = file.builder("byte", block.data), block.data.data
    for frame in block.frames:
        read_frame(file, builder, view, frame, members)
        if builder.full:
            yield from builder.flush()
    yield from builder.flush()


def read_frame(
    file: Opened, builder: BatchBuilder, view: memoryview, frame: Frame, members: Mapping[int, int] | None
) -> None:
    if b"\nwarc-type: request\r" in frame.lowered and not frame.fault:  # Half of a crawl's records.
        builder.rows.skipped["request"] += 1
        return
    warc = Headers(frame.header, frame.lowered)
    record_type = warc.get(b"warc-type").lower()
    if record_type in ("response", "resource", "revisit") or frame.fault:
        response = Response(view, frame.start, frame.end)
        _add(file, builder, frame, warc, response, members, record_type == "revisit" and not frame.fault)
    else:
        builder.rows.skipped[record_type if record_type in _OTHER_TYPES else "unknown_type"] += 1


def _add(
    file: Opened,
    builder: BatchBuilder,
    frame: Frame,
    warc: Headers,
    response: Response,
    members: Mapping[int, int] | None,
    is_revisit: bool,
) -> None:
    http, status = response.headers, response.status
    if frame.fault is ENDS_WITHIN:
        # A record whose line ends were converted is shorter than it says, and its page is whole all the same.
        size = response.end - response.start
        if size and http.get(b"content-length") in (str(size), str(size - 1)):
            frame = frame._replace(fault=None)
    content_type = declared = (http if status else warc).get(b"content-type")
    url = bare(warc.get(b"warc-target-uri"))
    if is_revisit:
        body, declared = _revisited(builder, warc, url, status, content_type), DECODED
        if body is None:
            builder.rows.skipped["revisit"] += 1
            return
    elif frame.fault:
        body, status = frame.fault, None if status and status // 100 == 3 else status  # Damage has a row.
    else:
        body = _body(builder, frame, response, content_type)
    if body is None:
        return builder.skip(status)
    offset, length = _extent(frame, members)
    position, record_id, values = (
        frame.offset if offset is None else offset,
        warc.get(b"warc-record-id"),
        None,
    )
    if builder.request.wants_fields:
        record = {"offset": offset, "length": length, "http_status": status, "content_type": content_type}
        fields = {
            "date": warc.get(b"warc-date"),
            "url": url,
            **warc.fields(),
            **http.fields("http."),
            **record,
        }
        record_id, url, values = pick_fields(builder, fields, record_id, url)
        if WHOLE_RECORD in builder.request.fields and not is_revisit:
            values[WHOLE_RECORD] = frame.header, bytes(response.view[frame.start : frame.end])
    builder.add(
        position, record_id or f"{file.prefix}:{position}", url or None, body, declared, values, status
    )


def bare(url: str) -> str:
    return url[1:-1] if url[:1] == "<" and url[-1:] == ">" else url  # As wget and WARC 1.0's grammar have it.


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


def _body(builder: BatchBuilder, frame: Frame, response: Response, content_type: str) -> Body | None:
    """None for what is not a page."""
    lacks_http = content_type.startswith("application/http")  # That is the record's type, not the body's.
    body = response.body(builder.request, "" if lacks_http else content_type)
    if body is None:
        is_bad = lacks_http and frame.end > frame.start
        return Fault(BAD_RECORD, "the response has no HTTP status line") if is_bad else None
    if frame.oversized:
        return builder.request.too_large()
    if b"\nwarc-truncated:" in frame.lowered or b"\nwarc-segment-number:" in frame.lowered:
        return Fault(TRUNCATED, "the record holds only a part of the page")
    return body


def _revisited(builder: BatchBuilder, warc: Headers, url: str, status: int | None, media: str) -> Body | None:
    """The markup of a page that equals one at another URL. None for any other revisit."""
    referred = bare(warc.get(b"warc-refers-to-target-uri"))
    if referred == url or (status and (status // 100 == 3 or is_asset_type(media))):
        return None
    capture = f"{referred} {warc.get(b'warc-refers-to-date')}"
    original = builder.request.find_original(
        (warc.get(b"warc-refers-to"), warc.get(b"warc-payload-digest"), capture)
    )
    if isinstance(original, Fault):
        return original if says_html(media) else None
    if original:
        return original[1] if original[0] != url else None
    if referred and says_html(media):
        return Fault(NO_BODY, f"it repeats {referred}, which is not in the files that are read with it")
    return None
