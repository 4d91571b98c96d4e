"""MHTML, as browsers save a page with its assets. The page is the root part."""

import email
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect
from functools import partial

from pagekin.engine.readers.batching import Batch, Body, Opened, Task
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.records.reader import pick_fields
from pagekin.engine.readers.statuses import BAD_RECORD, NO_BODY, NOT_HTML, TRUNCATED


def read(file: Opened) -> Iterator[Task]:
    content = file.request.whole(file.stream)
    yield file.failure(content) if isinstance(content, Fault) else partial(_parse, file, content)


def _parse(file: Opened, content: bytes) -> Iterator[Batch]:
    builder = file.builder()
    try:
        message = email.message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip())
        parts = [part for part in message.walk() if not part.is_multipart()]
    except RecursionError:
        yield from file.failure(Fault(BAD_RECORD, "its parts are nested too deeply"))()
        return
    pages = [part for part in parts if "html" in part.get_content_subtype()]
    start = message.get_param("start")
    root = next(
        (part for part in pages if start and part["Content-ID"] == start), pages[0] if pages else None
    )
    if root is None:
        yield from file.failure(Fault(NO_BODY, "none of its parts is HTML"))()
        return
    payload = root.get_payload(decode=True)
    body: Body = payload if isinstance(payload, bytes) else b""
    if root is parts[-1] and any(
        isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects
    ):
        body = Fault(TRUNCATED, "the file ends within the page")
    builder.rows.skipped.update("frame" if part in pages else NOT_HTML for part in parts if part is not root)
    location = root["Content-Location"] or message["Snapshot-Content-Location"] or ""
    headers = {name: str(value) for name, value in message.items()}
    page_id, url, values = pick_fields(builder, headers, file.prefix, "".join(str(location).split()))
    builder.add("", page_id or file.prefix, url or None, body, str(root["Content-Type"]), values)
    yield from builder.flush()
