"""Bodies as they were sent or stored: chunked, compressed, or only said to be."""

import io
import re

from pagekin.engine.readers.batching import Request
from pagekin.engine.readers.decoding.compression import codec_of, decompressed
from pagekin.engine.readers.decoding.streams import STEP, Fault, Stream
from pagekin.engine.readers.statuses import BAD_ENCODING, TRUNCATED

_CHUNK_SIZE = re.compile(rb"[ \t]*([0-9a-fA-F]{1,12})[ \t]*(?:;[^\n]{0,1024})?\r?\n")
_LINE_END = re.compile(rb"\r?\n")
_ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_PLAIN_TEXT = re.compile(rb"(?:\xef\xbb\xbf)?[^\0-\x08\x0e-\x1a]*")
_ALIASES = {"x-gzip": "gzip", "x-deflate": "deflate", "zlib": "deflate", "brotli": "br"}
_BARE_GZIP_HEADER = b"\x1f\x8b\x08\0"
_MOST_LAYERS = 4
_MOST_MEMBERS = 4096


def dechunk(body: bytes) -> bytes | Fault:
    """Many crawlers store the joined body and keep the header, so one not in chunks stays as it is."""
    chunks: list[bytes] = []
    at = 0
    while match := _CHUNK_SIZE.match(body, at):
        size, start = int(match[1], 16), match.end()
        if size == 0:
            return b"".join(chunks)
        chunks.append(body[start : start + size])
        at = start + size
        if line_end := _LINE_END.match(body, at):
            at = line_end.end()
        elif at > len(body):
            return Fault(TRUNCATED, "the body ends within a chunk")
        elif body[at:].strip():
            return body if len(chunks) == 1 else Fault(BAD_ENCODING, "a chunk is not of the size it states")
    rest = body[at:].strip()
    if not chunks or rest in (b"", b"0"):
        return b"".join(chunks) if chunks else body
    return Fault(TRUNCATED if len(rest) < 32 else BAD_ENCODING, "a chunk has no size")


def unpack(body: bytes, request: Request, codings: str = "") -> bytes | Fault:
    """Undoes the HTTP content codings named, and any compression that the bytes themselves announce."""
    claims = [_ALIASES.get(name, name) for name in re.findall(r"[\w-]+", codings.lower())]
    claims = [name for name in claims if name in ("gzip", "deflate", "br", "zstd", "compress")]
    for _ in range(_MOST_LAYERS):
        claim = claims.pop() if claims else None
        announced = codec_of(body) or ("deflate" if body.startswith(_ZLIB_HEADERS) else None)
        if not body or not (coding := announced or claim):
            break
        result = _decode(body, coding, request)
        if not isinstance(result, Fault):
            body = result
        elif result == request.too_large() or not _PLAIN_TEXT.fullmatch(body[:512]) or b"<" not in body[:512]:
            return result
    return body


def _decode(body: bytes, coding: str, request: Request) -> bytes | Fault:
    limit = request.options.max_page_size
    try:
        if coding == "br":
            data, whole = _unbrotli(body, limit)
        elif coding in ("gzip", "deflate"):
            data, whole = _inflate(body, coding, limit)
        elif codec_of(body) == coding:
            stream = decompressed(Stream(io.BytesIO(body)), coding, request.zstd_contexts)
            data, whole = stream.read(limit + 1), stream.fault is None
            if stream.fault and stream.fault.status != TRUNCATED:
                raise ValueError(stream.fault.detail)
        else:
            raise ValueError("it cannot be decoded")
    except MemoryError:
        raise
    except Exception as error:  # Each codec has errors of its own.
        return Fault(BAD_ENCODING, f"the body is not valid {coding}: {error}")
    if len(data) > limit:
        return request.too_large()
    return data if whole else Fault(TRUNCATED, f"the {coding} body ends early")


def _inflate(body: bytes, coding: str, limit: int) -> tuple[bytes, bool]:
    from isal import isal_zlib

    has_header = len(body) > 1 and body[0] & 15 == 8 and int.from_bytes(body[:2]) % 31 == 0
    parts, room = [], limit + 1
    while True:
        inflater = isal_zlib.decompressobj(31 if coding == "gzip" else 15 if has_header else -15)
        parts.append(inflater.decompress(body, room))
        room -= len(parts[-1])
        if not inflater.eof and room > 0 and coding == "gzip" and body.startswith(_BARE_GZIP_HEADER):
            # Browsers accept a body that lacks only its checksum.
            return b"".join(parts), _inflate(body[10:], "deflate", room + len(parts[-1]))[1]
        body = inflater.unused_data
        if room <= 0 or not inflater.eof or codec_of(body) != "gzip" or len(parts) > _MOST_MEMBERS:
            return b"".join(parts), inflater.eof and codec_of(body) != "gzip"


def _unbrotli(body: bytes, limit: int) -> tuple[bytes, bool]:
    import brotli

    decoder = brotli.Decompressor()
    parts = [decoder.process(body, output_buffer_limit=STEP)]
    size = len(parts[0])
    while parts[-1] and size <= limit and not decoder.is_finished():
        parts.append(decoder.process(b"", output_buffer_limit=STEP))
        size += len(parts[-1])
    return b"".join(parts), decoder.is_finished()
