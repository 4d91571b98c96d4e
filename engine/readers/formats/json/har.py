"""HAR, as browsers' developer tools, proxies and Playwright save it."""

import binascii
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pagekin.engine.readers.batching import DECODED, Batch
from pagekin.engine.readers.decoding.charsets import encode_text
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.format_table import is_asset_type, is_page
from pagekin.engine.readers.formats.json.records import ElementReader
from pagekin.engine.readers.payloads import unpack
from pagekin.engine.readers.records.fields import as_http_status, paths_of, value_at
from pagekin.engine.readers.records.reader import from_base64, pick_fields
from pagekin.engine.readers.records.responses import shortfall
from pagekin.engine.readers.statuses import BAD_ENCODING, BAD_RECORD, NO_BODY

_FILE_BESIDE = re.compile(r"(?:\w[\w.-]*/)*\w[\w.-]*")  # Never one above the HAR's own folder.


class HarReader(ElementReader):
    unit = "entry"

    def add_alike(self, first: int) -> int:
        return 0

    def add(self, record: Any, position: int, extent: Mapping[str, Any] | None = None) -> None:
        response = record.get("response") if isinstance(record, dict) else None
        if not isinstance(response, dict):
            return self.fail(position, Fault(BAD_RECORD, "the entry has no response"), extent)
        content = response["content"] if isinstance(response.get("content"), dict) else {}
        status, headers = as_http_status(response.get("status")), self._headers(response)
        content_type = headers.get(b"content-type", "")
        media_type = str(self.restore(content.get("mimeType")) or content_type)
        if is_asset_type(media_type):
            return self.builder.skip(status)
        body, is_text = self._stored(content, headers.get(b"content-encoding", ""))
        if isinstance(body, bytes):
            # Browsers cut long bodies off, and `size` is that of the whole one, decoded.
            stated = {b"content-length": str(content.get("size"))}
            body = (
                shortfall(status, lambda name: headers.get(name, ""), body, True)
                or shortfall(None, lambda name: stated.get(name, ""), body, True)
                or body
            )
        if not is_page(media_type, body[:1024] if isinstance(body, bytes) else b""):
            return self.builder.skip(status)
        page_id, url, values = "", self._text(value_at(record, ("request", "url"))) or "", None
        if self.builder.request.wants_fields:
            own = {".".join(path): value_at(record, path) for path in paths_of(record)}
            usual = {"http_status": status, "content_type": media_type, "date": record.get("startedDateTime")}
            fields = {**(extent or {}), **usual, **own}
            page_id, url, values = pick_fields(self.builder, fields, "", url, self.restore)
        declared = DECODED if is_text else f"{content_type}; {media_type}"
        self.builder.add(
            position, page_id or f"{self.prefix}{position}", url or None, body, declared, values, status
        )

    def _headers(self, response: dict[str, Any]) -> dict[bytes, str]:
        listed = response["headers"] if isinstance(response.get("headers"), list) else []
        pairs = ((each.get("name"), each.get("value")) for each in reversed(listed) if isinstance(each, dict))
        return {encode_text(str(name)).lower(): str(self.restore(value)) for name, value in pairs}

    def _stored(self, content: dict[str, Any], codings: str) -> tuple[bytes | Fault, bool]:
        """The body, and whether it was text."""
        text, attached = self.restore(content.get("text")), str(content.get("_file") or "")
        if not isinstance(text, str) or not text:
            stored = self.file.beside(attached) if _FILE_BESIDE.fullmatch(attached) else None
            return stored or Fault(NO_BODY, "the entry was saved without its content"), False
        if content.get("encoding") != "base64":
            unmarked = from_base64(text, self.builder.request)
            return unmarked or encode_text(text), unmarked is None
        try:
            return unpack(binascii.a2b_base64(text), self.builder.request, codings), False
        except ValueError as error:
            return Fault(BAD_ENCODING, f"the content is not base64: {error}"), False

    def flush(self, layout: Any = None) -> Iterator[Batch]:
        self.has_markup = True
        return super().flush()
