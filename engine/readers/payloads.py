"""Bodies as they were sent or stored: chunked, compressed, or only said to be."""

import io
import re
from types import SimpleNamespace
from typing import Any

from pagekin.engine.readers.batching import Request
from pagekin.engine.readers.decoding.compression import DECOMPRESSORS, ZstdMembers, codec_of
from pagekin.engine.readers.decoding.streams import Fault, Stream, StreamError, fault_of
from pagekin.engine.readers.statuses import BAD_ENCODING, TRUNCATED

_CHUNK_SIZE = re.compile(rb"[ \t]*[0-9a-fA-F]{1,12}[ \t]*(?:;[^\n]{0,1024})?\r\n")
_CODINGS = re.compile(r"gzip|deflate|zlib|br|zstd|compress")
_ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_PLAIN_TEXT = re.compile(rb"(?:\xef\xbb\xbf)?[^\0-\x08\x0e-\x1a]*")
_BARE_GZIP = b"\x1f\x8b\x08\0"  # A header of ten bytes.
_MOST_LAYERS = 4
_MOST_MEMBERS = 4096


def dechunk(body: bytes) -> bytes | Fault:
    """Many crawlers store the joined body and keep the header, so one not in chunks stays as it is."""
    if not _CHUNK_SIZE.match(body):
        return body
    from http.client import HTTPException, HTTPResponse

    connection: Any = SimpleNamespace(makefile=lambda mode: io.BytesIO(body))
    response = HTTPResponse(connection)
    response.chunked, response.chunk_left = True, None
    try:
        return response.read()
    except (HTTPException, OverflowError):
        return Fault(TRUNCATED, "the body's chunks end before the last one")


def unpack(body: bytes, request: Request, codings: str = "") -> bytes | Fault:
    """Undoes the HTTP content codings named, and any compression that the bytes themselves announce."""
    claims = _CODINGS.findall(codings.lower())
    for _ in range(_MOST_LAYERS):
        claim = claims.pop() if claims else None
        has_zlib_header = (
            claim == "deflate" and body and body[0] & 15 == 8 and not int.from_bytes(body[:2]) % 31
        )
        announced = codec_of(body) or ("zlib" if has_zlib_header or body.startswith(_ZLIB_HEADERS) else None)
        if not body or not (coding := announced or claim):
            break
        result = _decode(body, coding, request)
        if not isinstance(result, Fault):
            body = result
        elif result == request.too_large() or not _PLAIN_TEXT.fullmatch(body[:512]) or b"<" not in body[:512]:
            return result
    return body


def _decode(body: bytes, coding: str, request: Request) -> bytes | Fault:
    room = request.options.max_page_size + 1
    try:
        if coding == "zstd":
            data, whole = _unzstd(body, room, request.zstd_contexts)
        else:
            data, whole = _unbrotli(body, room) if coding == "br" else _decompress(body, coding, room)
    except Exception as error:  # Each codec has errors of its own.
        return Fault(BAD_ENCODING, f"the body is not valid {coding}: {fault_of(error).detail}")
    if len(data) >= room:
        return request.too_large()
    return data if whole else Fault(TRUNCATED, f"the {coding} body ends early")


def _decompress(body: bytes, coding: str, room: int) -> tuple[bytes, bool]:
    """Up to `room` bytes, and whether they are all. Browsers ignore what follows the last member."""
    parts = []
    for _ in range(_MOST_MEMBERS):
        member = DECOMPRESSORS[coding]()
        parts.append(member.decompress(body, room))
        if coding == "gzip" and not member.eof and len(parts[-1]) < room and body.startswith(_BARE_GZIP):
            return b"".join(parts), _decompress(body[10:], "deflate", room)[
                1
            ]  # It may lack only its checksum.
        body, room = member.unused_data, room - len(parts[-1])
        if not member.eof or room <= 0 or codec_of(body) != coding:
            return b"".join(parts), member.eof
    raise ValueError("it has too many members")


def _unzstd(body: bytes, room: int, contexts: list[Any]) -> tuple[bytes, bool]:
    stream = Stream(frames := ZstdMembers(Stream(io.BytesIO(body)), contexts))
    data = stream.read(room)
    if not stream.fault or (frames.boundary and codec_of(body[frames.boundary :]) != "zstd"):
        return data, True
    if stream.fault.status == TRUNCATED:
        return data, False
    raise StreamError(stream.fault)


def _unbrotli(body: bytes, room: int) -> tuple[bytes, bool]:
    import brotli

    decoder = brotli.Decompressor()
    return decoder.process(body, output_buffer_limit=room), decoder.is_finished()
