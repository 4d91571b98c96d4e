"""Whether a file holds pages. Only what pagekin writes, or what shows no trace of a page, is said not to."""

import binascii
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from pagekin.engine.guard.results import PARQUET, is_result

_CHUNK_BYTES, _OVERLAP = 1 << 20, 256
# Bytes that show little of what is in them. No result starts like these.
_PACKED = re.compile(
    rb"PK\x03\x04|(?s:.{257})ustar|\s*WARC/\d|filedesc://"
    rb'|pagekin shard\n|\{\s*"format": "pagekin (?:corpus|templates|extractors)"'
)
_CONTROL = re.compile(
    rb"[\x01-\x08\x0e-\x1a]"
)  # Not text. Some compressions, such as Brotli, have no signature.
_TAG = re.compile(rb"(?:<|\\u003[cC])(?:!(?i:doctype)|[a-zA-Z][\w-]{0,40}(?:[\s>/]|\\))")
_BASE64_CELL = re.compile(rb"[\"',;|\t\n]([A-Za-z0-9+/]{4}){5,32}")
_ZLIB_STARTS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")


def holds_pages(path: str) -> bool:
    """Markup counts wherever it lies in the file, as `--html-field` can name any field."""
    if is_result(path):
        return False
    with open(path, "rb") as file:
        head = file.read(512)
        if not head:
            return False
        if _PACKED.match(head) or _is_compressed(head):
            return True
        if _CONTROL.search(head) and not head.startswith(PARQUET):
            return True
        file.seek(0)
        if (
            _parquet_shows_markup(file)
            if head.startswith(PARQUET)
            else any(map(_shows_markup, _chunks(file)))
        ):
            return True
    return _readers_find_pages(path)


def _is_compressed(head: bytes) -> bool:
    from pagekin.engine.readers.decoding.compression import codec_of

    return bool(codec_of(head))


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    before = b""
    for chunk in iter(partial(file.read, _CHUNK_BYTES), b""):
        yield (before + chunk).replace(b"\0", b"")  # Which leaves the tags of UTF-16 in ASCII.
        before = chunk[-_OVERLAP:]


def _shows_markup(text: bytes) -> bool:
    if _TAG.search(text):
        return True
    decoded = (binascii.a2b_base64(cell[0][1:]) for cell in _BASE64_CELL.finditer(text))
    return any(
        start.startswith((*_ZLIB_STARTS, b"HTTP/"))
        or _is_compressed(start)
        or (start.removeprefix(b"\xef\xbb\xbf").isascii() and _TAG.search(start))
        for start in decoded
    )


def _parquet_shows_markup(file: BinaryIO) -> bool:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file)
        if any("binary" in str(kind) for kind in table.schema_arrow.types):  # Perhaps compressed pages.
            return True
        rows = (repr(batch.to_pydict()) for batch in table.iter_batches(256))
        return any(_shows_markup(text.encode()) for text in rows)
    except (pa.ArrowException, ValueError):  # A damaged crawl may still be rescued.
        return True


def _readers_find_pages(path: str) -> bool:
    from pagekin.engine.readers.opening import gives_pages

    return gives_pages(path)
