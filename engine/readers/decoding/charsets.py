"""Turning bytes into text as browsers do. w3lib and frostwork, its decoder, make every decision."""

from functools import lru_cache

from frostwork.encoding import autodetect_encoding, codec_name, decode
from w3lib.encoding import html_to_unicode, http_content_type_encoding, read_bom


def to_utf8(markup: bytes, content_type: str = "") -> bytes:
    """A page, in the HTML standard's order: byte order mark, header, `meta`, and then detection."""
    return html_to_unicode(content_type, markup)[1].encode()


def decode_text(raw: bytes) -> str:
    """Text that is not a page, so that a `meta` tag within it has no say."""
    return decode(raw, autodetect_encoding(raw))


def marked_codec(head: bytes) -> str | None:
    """The Python codec that reads a file with this byte order mark, and drops the mark."""
    codec, mark = read_bom(head)
    return ("utf-8-sig" if codec == "utf-8" else "utf-16") if mark else None


def text_codec(sample: bytes) -> str:
    """The Python codec for a file of text that starts so, for reading it as a stream."""
    return marked_codec(sample) or str(codec_name(autodetect_encoding(sample)))


@lru_cache(maxsize=256)
def allows_utf8(content_type: str) -> bool:
    """Whether the header names no other charset."""
    return http_content_type_encoding(content_type) in (None, "utf-8")


def encode_text(text: str) -> bytes:
    """UTF-8, with U+FFFD for a lone surrogate."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
