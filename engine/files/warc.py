"""Making WARC records."""

import io
from typing import Any

from fastwarc.warc import WarcRecord


def new_record(kind: Any, content_type: str, block: bytes) -> Any:
    record = WarcRecord()
    record.init_headers(kind)
    record.headers["Content-Type"] = content_type
    record.set_bytes_payload(block)
    return record


def serialised(record: Any, payload_digest: bytes | None = None) -> bytes:
    record.write(buffer := io.BytesIO(), checksum_data=True, payload_digest=payload_digest)
    return buffer.getvalue()
