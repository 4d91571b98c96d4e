"""The formats, and how a file is told to be one: by its first bytes, then by its name."""

import re
from functools import lru_cache
from typing import NamedTuple

from pagekin.engine.readers.decoding.charsets import marked_codec
from pagekin.engine.readers.decoding.compression import SUFFIXES as COMPRESSION_SUFFIXES


class Format(NamedTuple):
    module: str  # In formats/. It has `read(file: Opened) -> Iterator[Task]`, and is imported on use.
    suffixes: tuple[str, ...]
    signature: bytes  # A pattern for the start of the file.
    certain: bool = True  # Whether the signature outranks the name of another format.


_MIME_HEADERS = rb"(?i:(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,30}?content-type:\s*multipart/related)"
_JSON_START = rb'\s*(?:(?:\[\s*)+[{"\]]|\{\s*["}])|[^<]{0,1000}?\n\{"'  # The first line may be a bad one.
_MARKUP_COLUMN = rb'(?i:[^<]{0,2000}?(?:^|[,;\t|\n])"?(?:\w*html\w*|body|content)"?[,;\t|\r\n])'
_PROLOGUE = rb"(?:\s++|<!--.*?-->|<\?xml[^>]*+>)*+"
_XML_PROLOGUE = rb"(?s:%s(?:<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>%s)?)" % (_PROLOGUE, _PROLOGUE)
_SINGLE_FILE = rb"(?i:\s*+(?:<!doctype[^>]*+>\s*+)?<html data-sfz\b)"
ZAP_RULE = rb"==== \d+ ==========[ \t\r]*\n"  # Between the messages that it exports.
EXCHANGE_START = (
    rb"\s*+(?:(?P<url>https?://\S++)\s++)?"
    rb"(?:[A-Z]{3,7} (?P<target>\S++) HTTP/[\d.]++[ \t\r]*+\n|(?=HTTP/[\d.]++ ++\d{3}\b))"
)

FORMATS = (
    Format("warc.ranges", (".warc", ".arc"), rb"\s*WARC/\d|filedesc://"),
    Format("parquet", (".parquet", ".pq"), rb"PAR1"),
    Format("zips", (".zip", ".wacz"), rb"PK\x03\x04|PK\x05\x06|" + _SINGLE_FILE),
    Format("tars", (".tar", ".tgz", ".tbz2", ".txz", ".tzst"), rb"(?s:.{257})ustar[\0 ]"),
    Format("mhtml", (".mhtml", ".mht"), _MIME_HEADERS),
    Format("webarchive", (".webarchive",), rb"(?s:(?:bplist00|<\?xml.{0,400}<plist).{0,400}WebMainResource)"),
    Format("exchanges", (), ZAP_RULE + b"|" + EXCHANGE_START),
    Format("xml_items", (), _XML_PROLOGUE + rb"<items[\s>]"),
    Format("json.shapes", (".jsonl", ".ndjson", ".jl", ".json", ".har"), _JSON_START, False),
    Format("delimited", (".csv", ".tsv", ".tab"), _MARKUP_COLUMN, False),
)
PAGE = Format("pages", (".html", ".htm", ".xhtml", ".shtml", ".xht"), b"")
SCRAPY_CACHE = Format("scrapy_cache", (), b"")  # Known only by the names of its files.

_BY_SUFFIX = {suffix: kind for kind in (*FORMATS, PAGE) for suffix in kind.suffixes}
_CERTAIN = [(re.compile(kind.signature), kind) for kind in FORMATS if kind.certain]
_LIKELY = [(re.compile(kind.signature), kind) for kind in FORMATS if not kind.certain]
_OUTRANKS_NAME = re.compile(_SINGLE_FILE + b"|" + _XML_PROLOGUE + rb"<items[\s>]")
_XML_ROOT = re.compile(_XML_PROLOGUE + rb"<([\w:.-]{1,40})")
_BINARY = re.compile(
    rb"(?P<PDF>%PDF-)|(?P<SQLite>SQLite format 3)|(?P<RAR>Rar!\x1a)|(?P<Arrow>ARROW1)|(?P<Avro>Obj\x01)"
    rb"|(?P<ORC>ORC\n)|(?P<ZIM>ZIM\x04)|(?P<CHM>ITSF)|(?P<plist>bplist0)|(?P<pickle>\x80[\2-\5])"
    rb"|(?P<_7z>7z\xbc\xaf)|(?P<pcap>\xd4\xc3\xb2\xa1|\n\r\r\n)|(?P<RTF>\{\\rtf)|(?P<lz4>\x04\x22\x4d\x18)"
    rb"|(?P<mitmproxy>\d{1,12}:\d{1,3}:\w+[;,])"
)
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
# As one pattern, with no fixed start, these would take ten times as long.
_TRACES_OF_PAGES = [
    re.compile(pattern)
    for pattern in (
        rb"<(?i:!doctype|html|body)\b",
        rb"\\[uU]003[cC](?i:!doctype|html|body)\b",
        rb"P(?:CFkb2N0|CFET0NU|Gh0bW)",
    )
]
_HAR_START = re.compile(rb'\s*\{\s*"log"')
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


def may_hold_warc(name: str, named: bool) -> bool:
    kind = _BY_SUFFIX.get(suffix_of(name))
    return kind.module in ("warc.ranges", "zips", "tars") if kind else named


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
    if not _OUTRANKS_NAME.match(head):
        if by_name is not None and _DOCUMENT.match(head):
            return PAGE
        if not named and suffix in ASSET_SUFFIXES:
            return PAGE if _DOCUMENT.match(head) else None
    for signature, kind in _CERTAIN:
        if signature.match(head):
            return kind
    if by_name is None and foreign_kind(head, name):
        return PAGE if named else None
    if by_name is not None and not (by_name is PAGE and named and b'"html"' in head):
        return by_name
    for signature, kind in _LIKELY:
        if signature.match(head) and (named or holds_pages(head)):
            return kind
    return PAGE if named or looks_like_markup(head) else None


def holds_pages(text: bytes) -> bool:
    """Whether there is a document in it: as it is, escaped, or in Base64."""
    return bool(_HAR_START.match(text)) or any(trace.search(text) for trace in _TRACES_OF_PAGES)


def foreign_kind(head: bytes, name: str) -> str | None:
    """What to call a file that is neither a page nor in a format that is read, if it is plainly such."""
    if binary := _BINARY.match(head):
        return f"in the {str(binary.lastgroup).lstrip('_')} format"
    head = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    root = _XML_ROOT.match(head)
    if not root or _DOCUMENT.match(head) or re.fullmatch(rb"(?i)(?:\w+:)?html", root[1]):
        return None
    is_xml = head.startswith(b"<?xml") or suffix_of(name) in (".xml", ".rss", ".atom", ".svg")
    is_xml = is_xml or b" xmlns" in head[root.end() :].partition(b">")[0]
    if is_xml and not _FRAGMENT.match(b"<%s>" % root[1]):
        return f"XML with the root <{root[1].decode()}>"
    return None


def looks_like_markup(head: bytes) -> bool:
    if codec := marked_codec(head):
        head = head.decode(codec, "ignore").encode()
    return bool(_DOCUMENT.match(head) or _FRAGMENT.match(head))


@lru_cache(maxsize=1024)
def is_asset_type(content_type: str) -> bool:
    """Whether a media type rules a page out."""
    media_type = content_type.partition(";")[0]
    return bool(_OTHER_MEDIA.match(media_type)) and not _VAGUE_MEDIA.search(media_type)


@lru_cache(maxsize=1024)
def says_html(content_type: str) -> bool:
    return "html" in content_type.partition(";")[0].lower()


def is_page(content_type: str, head: bytes) -> bool:
    """Whether a response is a page: by its media type, or by its first bytes where that says little."""
    return says_html(content_type) or (not is_asset_type(content_type) and looks_like_markup(head))
