"""HAR, as browsers' developer tools and proxies save it."""

import binascii
from collections.abc import Iterator, Mapping
from typing import Any

from pagekin.engine.readers.batching import DECODED, Batch, Body
from pagekin.engine.readers.decoding.payloads import unpack
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.formats.json.records import ElementReader
from pagekin.engine.readers.formats.table import is_asset_type, is_page
from pagekin.engine.readers.records.reader import paths_of, pick_fields, value_at
from pagekin.engine.readers.statuses import BAD_ENCODING, BAD_RECORD, NO_BODY, NOT_HTML, REDIRECT


class HarReader(ElementReader):
    unit = "entry"

    def add_alike(self, first: int) -> int:
        return 0

    def add(self, record: Any, position: int, extent: Mapping[str, Any] | None = None) -> None:
        response = record.get("response") if isinstance(record, dict) else None
        if not isinstance(response, dict):
            return self.fail(position, Fault(BAD_RECORD, "the entry has no response"), extent)
        content = response["content"] if isinstance(response.get("content"), dict) else {}
        status, content_type = response.get("status"), self._header(response, "content-type")
        media_type = str(self.restore(content.get("mimeType")) or content_type)
        skipped = self.builder.rows.skipped
        if status in (300, 301, 302, 303, 307, 308):
            skipped[REDIRECT] += 1
            return
        if is_asset_type(media_type):
            skipped[NOT_HTML] += 1
            return
        body, head = self._content(content, self._header(response, "content-encoding"))
        if not is_page(media_type, head):
            skipped[NOT_HTML] += 1
            return
        codec = DECODED
        if content.get("encoding") == "base64":
            codec = f"{content_type}; {media_type}"
        page_id, url, values = "", self._text(value_at(record, ("request", "url"))) or "", None
        if self.builder.request.wants_fields:
            own = {".".join(path): value_at(record, path) for path in paths_of(record)}
            usual = {"http_status": status, "content_type": media_type, "date": record.get("startedDateTime")}
            fields = {**(extent or {}), **usual, **own}
            page_id, url, values = pick_fields(self.builder, fields, "", url, self.restore)
        page_id = page_id or f"{self.prefix}{position}"
        self.builder.add(position, page_id, url or None, body, codec or None, values)

    def _header(self, response: dict[str, Any], name: str) -> str:
        headers = response.get("headers")
        for header in headers if isinstance(headers, list) else ():
            if isinstance(header, dict) and str(header.get("name")).lower() == name:
                return str(self.restore(header.get("value")))
        return ""

    def _content(self, content: dict[str, Any], codings: str) -> tuple[Body, bytes]:
        """The body, and its first bytes."""
        text = self.restore(content.get("text"))
        if not isinstance(text, str) or not text:
            return Fault(NO_BODY, "the entry was saved without its content"), b""
        if content.get("encoding") != "base64":
            return text, text[:1024].encode(errors="replace")
        try:
            body = unpack(binascii.a2b_base64(text), self.builder.request, codings)
        except ValueError as error:
            body = Fault(BAD_ENCODING, f"the content is not base64: {error}")
        return body, body[:1024] if isinstance(body, bytes) else b""

    def flush(self, layout: Any = None) -> Iterator[Batch]:
        self.has_markup = True
        return super().flush()
