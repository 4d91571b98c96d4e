"""The formats, and how a file is told to be one: by its first bytes, then by its name."""

import re
from functools import lru_cache
from typing import NamedTuple

from pagekin.engine.readers.decoding.charsets import marked_codec
from pagekin.engine.readers.decoding.compression import SUFFIXES as COMPRESSION_SUFFIXES


class Format(NamedTuple):
    module: str  # In this package. It has `read(file: Opened) -> Iterator[Task]`, and is imported on use.
    suffixes: tuple[str, ...]
    signature: bytes  # A pattern for the start of the file.
    certain: bool = True  # Whether the signature outranks the name of another format.


_MIME_HEADERS = rb"(?i:(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,30}?content-type:\s*multipart/related)"
_JSON_START = rb'\s*(?:\[\s*[{"\]]|\{\s*["}])|[^<]{0,1000}?\n\{"'  # The first line may be a bad one.
_MARKUP_COLUMN = rb'(?i:[^<]{0,2000}?(?:^|[,;\t|\n])"?(?:\w*html\w*|body|content)"?[,;\t|\r\n])'

FORMATS = (
    Format("warc.ranges", (".warc", ".arc"), rb"\s*WARC/\d|filedesc://"),
    Format("parquet", (".parquet", ".pq"), rb"PAR1"),
    Format("zips", (".zip", ".wacz"), rb"PK\x03\x04|PK\x05\x06"),
    Format("tars", (".tar", ".tgz", ".tbz2", ".txz", ".tzst"), rb"(?s:.{257})ustar[\0 ]"),
    Format("mhtml", (".mhtml", ".mht"), _MIME_HEADERS),
    Format("json.shapes", (".jsonl", ".ndjson", ".jl", ".json", ".har"), _JSON_START, False),
    Format("delimited", (".csv", ".tsv", ".tab"), _MARKUP_COLUMN, False),
)
PAGE = Format("pages", (".html", ".htm", ".xhtml", ".shtml", ".xht"), b"")

_BY_SUFFIX = {suffix: kind for kind in (*FORMATS, PAGE) for suffix in kind.suffixes}
_CERTAIN = [(re.compile(kind.signature), kind) for kind in FORMATS if kind.certain]
_LIKELY = [(re.compile(kind.signature), kind) for kind in FORMATS if not kind.certain]
_PROLOGUE = rb"(?:\s++|<!--.*?-->|<\?xml[^>]*+>)*+"
_DOCUMENT = re.compile(_PROLOGUE + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE | re.DOTALL)
_FRAGMENT = re.compile(
    _PROLOGUE
    + rb"<(?:!--|(?:a|article|b|base|br|center|div|dl|font|footer|form|frameset|h[1-6]|header|iframe"
    rb"|img|li|link|main|meta|nav|ol|p|pre|script|section|span|style|table|title|ul)[\s/>])"
    rb"|[^\0]{0,1024}?<(?:!doctype\s+html|html|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
ASSET_SUFFIXES = {
    *(".css", ".js", ".mjs", ".cjs", ".map", ".ts", ".jsx", ".tsx", ".vue", ".svg", ".xml", ".xsl", ".rss"),
    *(".atom", ".md", ".rst", ".py", ".log", ".cdx", ".cdxj", ".idx", ".docx", ".xlsx", ".pptx", ".odt"),
    *(".ods", ".odp", ".epub", ".jar", ".apk", ".whl", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico"),
    *(".woff", ".woff2", ".ttf", ".pdf", ".mp3", ".mp4"),
}
# A mirrored site has JSON and styles with no extension. A crawl has whole documents: plain, escaped, in
# base64, or in a HAR.
_HOLDS_PAGES = re.compile(
    rb'(?i:(?:<|\\u003c)(?:!doctype|html|body)\b)|PCFkb2N0|PCFET0NU|PGh0bW|^\s*\{\s*"log"'
)
_APPLE_METADATA = b"\0\5\x16\7"  # The ._page.html that macOS puts beside page.html.
_OTHER_MEDIA = re.compile(r"\s*(?:image|audio|video|font|text|application|model|multipart|message)/", re.I)
_VAGUE_MEDIA = re.compile(r"html|octet-stream|unknown|text/plain|httpd-php", re.IGNORECASE)


def suffix_of(name: str) -> str:
    """In lower case, less any compression's, and before any `?query` that wget kept."""
    name = name[name.rfind("/") + 1 :].lower()
    if name.endswith(COMPRESSION_SUFFIXES):
        name = name[: name.rfind(".")]
    suffix = name[name.rfind(".") :]
    if suffix not in _BY_SUFFIX and "?" in name:
        return suffix_of(name.partition("?")[0])
    return suffix if suffix.startswith(".") else ""


def names_container(name: str) -> bool:
    return name.lower().endswith(COMPRESSION_SUFFIXES) or _BY_SUFFIX.get(suffix_of(name), PAGE) is not PAGE


def format_of(head: bytes, name: str, named: bool) -> Format | None:
    """None for an asset. A file that the user `named` is never one: at worst it is an unusable page."""
    if codec := marked_codec(head):
        head = head.decode(codec, "ignore").encode()
    suffix = suffix_of(name)
    by_name = _BY_SUFFIX.get(suffix)
    if not named and head.startswith(_APPLE_METADATA):
        return None
    if by_name is not None and _DOCUMENT.match(head):
        return PAGE
    if not named and suffix in ASSET_SUFFIXES:
        return PAGE if _DOCUMENT.match(head) else None
    for signature, kind in _CERTAIN:
        if signature.match(head):
            return kind
    if by_name is not None and not (by_name is PAGE and named and b'"html"' in head):
        return by_name
    for signature, kind in _LIKELY:
        if signature.match(head) and (named or _HOLDS_PAGES.search(head)):
            return kind
    return PAGE if named or looks_like_markup(head) else None


def looks_like_markup(head: bytes) -> bool:
    if codec := marked_codec(head):
        head = head.decode(codec, "ignore").encode()
    return bool(_DOCUMENT.match(head) or _FRAGMENT.match(head))


@lru_cache(maxsize=1024)
def is_asset_type(content_type: str) -> bool:
    """Whether a media type rules a page out."""
    media_type = content_type.partition(";")[0]
    return bool(_OTHER_MEDIA.match(media_type)) and not _VAGUE_MEDIA.search(media_type)


def is_page(content_type: str, head: bytes) -> bool:
    """Whether a response is a page: by its media type, or by its first bytes where that says little."""
    if "html" in content_type.partition(";")[0].lower():
        return True
    return not is_asset_type(content_type) and looks_like_markup(head)
